package dev.sheaf.engine.column.segment;

import dev.sheaf.engine.vector.ByteSink;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Segment files in memory, for columns that need not last. */
public final class MemorySegmentFiles implements SegmentFiles {
  private final Map<Long, byte[]> files = new ConcurrentHashMap<>();

  @Override
  public boolean read(long segment, long offset, byte[] into) {
    byte[] file = files.get(segment);
    if (file == null || offset + into.length > file.length) return false;
    System.arraycopy(file, (int) offset, into, 0, into.length);
    return true;
  }

  @Override
  public boolean write(long segment, long offset, List<byte[]> pieces) {
    ByteSink file =
        new ByteSink()
            .put(
                Arrays.copyOf(files.getOrDefault(segment, new byte[0]), (int) offset),
                0,
                (int) offset);
    for (byte[] piece : pieces) file.put(piece, 0, piece.length);
    files.put(segment, file.toArray());
    return true;
  }

  @Override
  public void delete(long segment) {
    files.remove(segment);
  }

  @Override
  public Set<Long> list() {
    return Set.copyOf(files.keySet());
  }
}
