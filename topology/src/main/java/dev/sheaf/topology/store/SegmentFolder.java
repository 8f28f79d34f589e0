package dev.sheaf.topology.store;

import dev.sheaf.engine.column.segment.SegmentFiles;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A copy's segment files, in one folder. No file is held open, so their number is no burden. */
final class SegmentFolder implements SegmentFiles, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SegmentFolder.class);
  private static final Pattern NAME = Pattern.compile("([0-9a-f]{16})\\.segment");

  private final Path folder;

  /**
   * Once the copy is closed, its folder may be deleted or be another copy's, so nothing may be
   * changed there.
   */
  private final ReadWriteLock closing = new ReentrantReadWriteLock();

  private boolean closed;
  private volatile boolean failing;

  SegmentFolder(Path folder) {
    this.folder = folder;
  }

  @Override
  public boolean read(long segment, long offset, byte[] into) {
    try (RandomAccessFile file = new RandomAccessFile(pathOf(segment).toFile(), "r")) {
      if (offset + into.length > file.length()) return false;
      file.seek(offset);
      file.readFully(into);
      return true;
    } catch (IOException goneOrUnreadable) {
      return false;
    }
  }

  @Override
  public boolean write(long segment, long offset, List<byte[]> pieces) {
    return change(
        () -> {
          // Not its parents, or a disk that is gone would seem to be back.
          folder.toFile().mkdir();
          try (RandomAccessFile file = new RandomAccessFile(pathOf(segment).toFile(), "rw")) {
            file.setLength(offset);
            file.seek(offset);
            for (byte[] piece : pieces) file.write(piece);
          }
        });
  }

  @Override
  public void delete(long segment) {
    change(() -> Files.deleteIfExists(pathOf(segment)));
  }

  @Override
  public Set<Long> list() {
    return Stream.ofNullable(folder.toFile().list())
        .flatMap(Arrays::stream)
        .map(NAME::matcher)
        .filter(Matcher::matches)
        .map(name -> HexFormat.fromHexDigitsToLong(name.group(1)))
        .collect(Collectors.toSet());
  }

  @Override
  public void close() {
    closing.writeLock().lock();
    try {
      closed = true;
    } finally {
      closing.writeLock().unlock();
    }
  }

  private interface FileChange {
    void make() throws IOException;
  }

  private boolean change(FileChange change) {
    closing.readLock().lock();
    try {
      if (closed) return false;
      change.make();
      failing = false;
      return true;
    } catch (IOException failure) {
      if (!failing) {
        LOG.warn(
            "Cannot write in {}, so scans are slower until that is mended: {}",
            folder,
            failure.toString());
      }
      failing = true;
      return false;
    } finally {
      closing.readLock().unlock();
    }
  }

  private Path pathOf(long segment) {
    return folder.resolve(HexFormat.of().toHexDigits(segment) + ".segment");
  }
}
