package dev.sheaf.topology.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.cluster.CommandClient;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.RequestId;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.write.WriteRouter.RoutedWrite;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * Gives each write its {@link WriteStamp}: a new one, or for a retry, the one stored under its
 * idempotency key.
 */
final class WriteStamps {
  private static final long KEY_KEPT_MILLIS = Duration.ofHours(24).toMillis();

  /**
   * Outcomes are kept longer than the key, so that a retry at the last moment still finds them all.
   */
  private static final long OUTCOMES_KEPT_MILLIS = Duration.ofHours(25).toMillis();

  private final CommandClient commands;
  private final IdGenerator idGenerator;
  private final CatalogFollower catalog;

  WriteStamps(CommandClient commands, IdGenerator idGenerator, CatalogFollower catalog) {
    this.commands = commands;
    this.idGenerator = idGenerator;
    this.catalog = catalog;
  }

  WriteExecution issue(RoutedWrite write, RoutingLayouts layouts, long now) {
    IdGenerator.IdRange ids = idGenerator.reserve(write.idsNeeded());
    WriteStamp stamp =
        new WriteStamp(new byte[0], layouts.routings(), RequestId.fresh(now), now, ids);
    return new WriteExecution(commands, stamp, layouts, OptionalInt.empty());
  }

  /**
   * Claims the idempotency key at its home shard, and runs the write under the first stamp that was
   * stored there. {@code request} is the bytes that tell this write from any other.
   */
  WriteExecution claim(
      RoutedWrite write, String key, Stream<byte[]> request, RoutingLayouts layouts, long now) {
    RequestId id = RequestId.keptUntil(now + OUTCOMES_KEPT_MILLIS);
    WriteStamp mine =
        new WriteStamp(
            digestOf(request), layouts.routings(), id, now, idGenerator.reserve(write.idsNeeded()));
    byte[] keyDigest = digestOf(Stream.of(key.getBytes(UTF_8)));
    int home = homeOf(keyDigest);
    WriteStamp first = firstAt(home, keyDigest, mine);
    if (!Arrays.equals(first.digest(), mine.digest())) throw reused("for another request");
    layouts.adopt(first.routed());
    return new WriteExecution(commands, first, layouts, OptionalInt.of(home));
  }

  /** Claims the key for no write at all, and says whether that came before any write's claim. */
  boolean forestall(String key) {
    long now = System.currentTimeMillis();
    WriteStamp none =
        new WriteStamp(
            new byte[0],
            new LayoutVersion.All(List.of()),
            RequestId.fresh(now),
            now,
            idGenerator.reserve(0));
    byte[] keyDigest = digestOf(Stream.of(key.getBytes(UTF_8)));
    return firstAt(homeOf(keyDigest), keyDigest, none).digest().length == 0;
  }

  private int homeOf(byte[] keyDigest) {
    return Math.floorMod(ByteBuffer.wrap(keyDigest).getInt(), catalog.plan().homes());
  }

  private WriteStamp firstAt(int home, byte[] keyDigest, WriteStamp mine) {
    long now = mine.time();
    Command claim = new Command.Claim(keyDigest, now + KEY_KEPT_MILLIS, RecordCodec.encode(mine));
    return commands
        .call(home, claim, RequestId.fresh(now), Deadlines.standard())
        .answerAs(WriteStamp.class);
  }

  static Refusal reused(String how) {
    return new Refusal(
        ErrorCode.IDEMPOTENCY_KEY_REUSED,
        "This idempotency key was used %s. Give each new write a key of its own.".formatted(how));
  }

  private static byte[] digestOf(Stream<byte[]> parts) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      parts.forEachOrdered(digest::update);
      return digest.digest();
    } catch (NoSuchAlgorithmException impossible) {
      throw new IllegalStateException(impossible);
    }
  }
}
