package dev.sheaf.api.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.json.JsonWriter;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;

/**
 * A backup's files. {@code backup.json} describes the collections, and each has a file of pages in
 * gzip, every page after its length. {@code SHA256SUMS} is written last and lists them all, so a
 * backup without it was never finished.
 */
public record BackupFolder(Path folder) {
  private static final String MANIFEST = "backup.json";
  private static final String SUMS = "SHA256SUMS";
  private static final int VERSION = 1;
  private static final int BUFFER_BYTES = 64 << 10;
  private static final Pattern SUM =
      Pattern.compile("([0-9a-f]{64})  (backup\\.json|\\d+\\.pages\\.gz)");

  public interface PageSink {
    void add(byte[] page) throws IOException;
  }

  public interface PageSource {
    void writeTo(PageSink sink) throws IOException;
  }

  /**
   * Makes the folder, which only its owner may read. Refuses one that holds a finished backup, or
   * anything but a backup's files.
   */
  public void prepare() throws IOException {
    boolean isNew = Files.notExists(folder);
    Files.createDirectories(folder);
    if (isNew && folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
      Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
    }
    List<Path> found = files();
    if (!found.stream()
        .allMatch(file -> SUM.matcher("0".repeat(64) + "  " + file.getFileName()).matches())) {
      throw new Refusal(
          ErrorCode.BAD_BACKUP,
          "%s is not empty. Name a new folder, so that nothing is overwritten.".formatted(folder));
    }
    for (Path unfinished : found) Files.delete(unfinished);
  }

  public void writePages(int collection, PageSource pages) throws IOException {
    try (DataOutputStream out =
        new DataOutputStream(
            new GZIPOutputStream(Files.newOutputStream(pagesOf(collection)), BUFFER_BYTES) {
              {
                def.setLevel(Deflater.BEST_SPEED);
              }
            })) {
      pages.writeTo(
          page -> {
            out.writeInt(page.length);
            out.write(page);
          });
    }
  }

  /**
   * Completes the backup. The collections' files have their positions in the list as their numbers.
   */
  public void finish(BsonArray collections) throws IOException {
    Files.write(
        folder.resolve(MANIFEST),
        JsonWriter.bytesOf(
            new BsonDocument("version", new BsonInt32(VERSION))
                .append("collections", collections)));
    StringBuilder sums = new StringBuilder();
    for (Path file : files()) {
      flush(file);
      sums.append(sha256Of(file)).append("  ").append(file.getFileName()).append('\n');
    }
    flush(Files.writeString(folder.resolve(SUMS), sums));
  }

  /** Checks every file, and gives the collections' descriptions. */
  public BsonArray verify() throws IOException {
    if (Files.notExists(folder.resolve(SUMS))) {
      throw damaged("it has no " + SUMS + ", so it is unfinished or no backup at all");
    }
    Set<Path> sound = new HashSet<>();
    for (String line :
        new String(Files.readAllBytes(folder.resolve(SUMS)), UTF_8).lines().toList()) {
      Matcher sum = SUM.matcher(line);
      if (!sum.matches()) throw damaged(SUMS + " is damaged");
      Path file = folder.resolve(sum.group(2));
      if (Files.notExists(file)) throw damaged(sum.group(2) + " is missing");
      if (!sha256Of(file).equals(sum.group(1))) {
        throw damaged(sum.group(2) + " is damaged or cut off");
      }
      sound.add(file);
    }
    if (!sound.contains(folder.resolve(MANIFEST))) throw damaged(SUMS + " is cut off");
    BsonDocument manifest =
        JsonReader.request(Files.readAllBytes(folder.resolve(MANIFEST)), Integer.MAX_VALUE);
    if (!new BsonInt32(VERSION).equals(manifest.get("version"))) {
      throw damaged("a newer release wrote it");
    }
    BsonArray collections = manifest.getArray("collections");
    if (!IntStream.range(0, collections.size()).mapToObj(this::pagesOf).allMatch(sound::contains)) {
      throw damaged(SUMS + " is cut off");
    }
    return collections;
  }

  public void readPages(int collection, PageSink pages) throws IOException {
    try (DataInputStream in =
        new DataInputStream(
            new GZIPInputStream(Files.newInputStream(pagesOf(collection)), BUFFER_BYTES))) {
      for (byte[] length = in.readNBytes(Integer.BYTES);
          length.length > 0;
          length = in.readNBytes(Integer.BYTES)) {
        pages.add(in.readNBytes(ByteBuffer.wrap(length).getInt()));
      }
    }
  }

  private Path pagesOf(int collection) {
    return folder.resolve(collection + ".pages.gz");
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> all = Files.list(folder)) {
      return all.sorted().toList();
    }
  }

  private static void flush(Path file) throws IOException {
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      channel.force(true);
    }
  }

  private static String sha256Of(Path file) throws IOException {
    try (DigestInputStream in =
        new DigestInputStream(Files.newInputStream(file), MessageDigest.getInstance("SHA-256"))) {
      in.transferTo(OutputStream.nullOutputStream());
      return HexFormat.of().formatHex(in.getMessageDigest().digest());
    } catch (NoSuchAlgorithmException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  private Refusal damaged(String cause) {
    return new Refusal(
        ErrorCode.BAD_BACKUP, "Nothing was restored from %s, because %s.".formatted(folder, cause));
  }
}
