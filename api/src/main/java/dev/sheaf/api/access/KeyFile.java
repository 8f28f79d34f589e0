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
import java.util.Collection;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The keys that clients may use, as their file last gave them. A broken edit may have been meant to
 * revoke a key, so a key stays valid only while the file still shows its entry.
 */
public final class KeyFile {
  private static final Logger LOG = LoggerFactory.getLogger(KeyFile.class);

  /** What a file's bytes allow, and why that is not all that they were meant to. */
  private record KeysVersion(ByteBuffer json, ApiKeys keys, @Nullable String fault) {}

  private final Path file;
  private volatile KeysVersion inForce;
  private ApiKeys lastSound;
  private boolean wasDoubtful;

  /** Throws a refusal if the file is not a list of keys. */
  public KeyFile(Path file) throws IOException {
    this.file = file;
    byte[] json = read();
    this.lastSound = parse(file, json);
    this.inForce = new KeysVersion(ByteBuffer.wrap(json), lastSound, null);
  }

  /** Makes a key, adds its digest to the file, and gives the key. */
  public static String addTo(Path file, String name, Role role, CollectionScope scope)
      throws IOException {
    String secret = "sheaf_" + Secrets.random();
    ApiKey key = new ApiKey(name, role, Secrets.sha256(secret), scope, ScramVerifier.of(secret));
    change(
        file,
        keys -> {
          if (keys.remove(name)) {
            throw ApiKey.bad(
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
          if (!keys.remove(name)) {
            throw ApiKey.bad("%s has no key named '%s'.".formatted(file, name));
          }
        },
        READ,
        WRITE);
  }

  public Optional<ApiKey> find(String secret) {
    return inForce.keys().find(secret);
  }

  public Collection<ApiKey> valid() {
    return inForce.keys().all();
  }

  /** Why the file cannot be used as it stands. It quotes nothing from the file. */
  public Optional<String> fault() {
    return Optional.ofNullable(inForce.fault());
  }

  /**
   * Takes up a change to the file. One that is broken, gone or empty counts only the second time in
   * a row, since a file is so for a moment while it is saved.
   */
  public synchronized void refresh() {
    KeysVersion now = look();
    boolean isDoubtful = now.fault() != null || now.keys().all().isEmpty();
    boolean counts = !isDoubtful || wasDoubtful;
    wasDoubtful = isDoubtful;
    boolean isNews =
        !now.json().equals(inForce.json()) || !Objects.equals(now.fault(), inForce.fault());
    if (!counts || !isNews) return;
    inForce = now;
    if (now.fault() == null) {
      lastSound = now.keys();
      LOG.info("Took up the changed keys in {}", file);
    } else {
      LOG.error("{} Only keys whose entries are still there, unchanged, are valid.", now.fault());
    }
  }

  private KeysVersion look() {
    byte[] json = {};
    String fault;
    try {
      json = read();
      ByteBuffer bytes = ByteBuffer.wrap(json);
      boolean isKnown = inForce.fault() == null && bytes.equals(inForce.json());
      return isKnown ? inForce : new KeysVersion(bytes, parse(file, json), null);
    } catch (IOException unreadable) {
      fault = "%s cannot be read (%s).".formatted(file, unreadable);
    } catch (Refusal malformed) {
      fault = malformed.detail();
    }
    return new KeysVersion(ByteBuffer.wrap(json), lastSound.stillIn(json), fault);
  }

  /** In place and under a lock, so that it keeps its permissions and mounts, and loses no key. */
  private static void change(Path file, Consumer<ApiKeys> change, OpenOption... how)
      throws IOException {
    try (FileChannel channel = FileChannel.open(file, how)) {
      channel.lock();
      ApiKeys keys = parse(file, readAll(Channels.newInputStream(channel)));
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

  private static ApiKeys parse(Path file, byte[] json) {
    try {
      return new ApiKeys(json);
    } catch (Refusal bad) {
      throw ApiKey.bad("%s is not a keys file. %s".formatted(file, bad.detail()));
    }
  }
}
