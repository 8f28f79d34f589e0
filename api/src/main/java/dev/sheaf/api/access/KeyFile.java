package dev.sheaf.api.access;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Documents;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The keys that clients may use, as their file last gave them. */
public final class KeyFile {
  private static final Logger LOG = LoggerFactory.getLogger(KeyFile.class);

  private final Path file;
  private volatile Keys keys;

  /** Null while the file cannot be read. */
  private byte @Nullable [] lastRead;

  /** Throws a refusal if the file is not a list of keys. */
  public KeyFile(Path file) throws IOException {
    this.file = file;
    byte[] json = read();
    this.keys = parse(file, json);
    this.lastRead = json;
  }

  /** Makes a key, adds its digest to the file, and gives the key. */
  public static String addTo(Path file, String name, Role role) throws IOException {
    String secret = "sheaf_" + Secrets.random();
    Key key = new Key(name, role, Secrets.sha256(secret));
    change(
        file,
        keys -> {
          if (keys.remove(name)) {
            throw Key.bad(
                "%s already has a key named '%s'. Choose another name, or --revoke it first."
                    .formatted(file, name));
          }
          keys.add(key);
        },
        CREATE,
        READ,
        WRITE);
    return secret;
  }

  public static void removeFrom(Path file, String name) throws IOException {
    change(
        file,
        keys -> {
          if (!keys.remove(name)) throw Key.bad("%s has no key named '%s'.".formatted(file, name));
        },
        READ,
        WRITE);
  }

  public Optional<Key> find(String secret) {
    return keys.find(secret);
  }

  /** Takes up a change to the file. While it is broken or gone, the keys stay as they were. */
  public synchronized void refresh() {
    byte[] before = lastRead;
    lastRead = null;
    try {
      lastRead = read();
      if (Arrays.equals(lastRead, before)) return;
      keys = parse(file, lastRead);
      LOG.info("Took up the changed keys in {}", file);
    } catch (IOException | Refusal broken) {
      if (Arrays.equals(lastRead, before)) return;
      LOG.warn(
          "Keeping the keys as they were, since their file is unusable: {}", broken.getMessage());
    }
  }

  /** In place and under a lock, so that it keeps its permissions and mounts, and loses no key. */
  private static void change(Path file, Consumer<Keys> change, OpenOption... how)
      throws IOException {
    try (FileChannel channel = FileChannel.open(file, how)) {
      channel.lock();
      Keys keys = parse(file, readAll(Channels.newInputStream(channel)));
      change.accept(keys);
      ByteBuffer json = ByteBuffer.wrap(keys.toJson());
      while (json.hasRemaining()) channel.write(json, json.position());
      channel.truncate(json.limit()).force(true);
    }
  }

  private byte[] read() throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return readAll(in);
    }
  }

  private static byte[] readAll(InputStream in) throws IOException {
    byte[] json = in.readNBytes(Documents.MAX_BYTES);
    if (in.read() >= 0) throw new IOException("a keys file may have 4 MiB at most");
    return json;
  }

  private static Keys parse(Path file, byte[] json) {
    try {
      return new Keys(json);
    } catch (Refusal bad) {
      throw Key.bad("%s is not a keys file. %s".formatted(file, bad.detail()));
    }
  }
}
