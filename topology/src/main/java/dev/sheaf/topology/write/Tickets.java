package dev.sheaf.topology.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.cluster.Catalog;
import dev.sheaf.topology.cluster.Commander;
import dev.sheaf.topology.command.Command;
import dev.sheaf.topology.command.RequestId;
import dev.sheaf.topology.definition.Records;
import dev.sheaf.topology.kafka.Deadlines;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** Gives each write its {@link Ticket}: a new one, or the first of its idempotency key. */
final class Tickets {
  private static final long KEY_KEPT_MILLIS = Duration.ofHours(24).toMillis();

  /** Longer than the key, so that a retry at the last moment still finds every outcome. */
  private static final long OUTCOMES_KEPT_MILLIS = Duration.ofHours(25).toMillis();

  private final Commander commander;
  private final Snowflakes snowflakes;
  private final Catalog catalog;

  Tickets(Commander commander, Snowflakes snowflakes, Catalog catalog) {
    this.commander = commander;
    this.snowflakes = snowflakes;
    this.catalog = catalog;
  }

  Errand issue(Write write, Layouts layouts) {
    long now = System.currentTimeMillis();
    Snowflakes.Run ids = snowflakes.reserve(write.idsNeeded());
    Ticket ticket = new Ticket(new byte[0], layouts.routings(), RequestId.fresh(now), now, ids);
    return new Errand(commander, ticket, layouts, OptionalInt.empty());
  }

  /** {@code request} is all that makes it this write and no other. */
  Errand claim(Write write, String key, Stream<byte[]> request, Layouts layouts) {
    long now = System.currentTimeMillis();
    RequestId id = RequestId.keptUntil(now + OUTCOMES_KEPT_MILLIS);
    Ticket mine =
        new Ticket(
            digestOf(request), layouts.routings(), id, now, snowflakes.reserve(write.idsNeeded()));
    byte[] keyDigest = digestOf(Stream.of(key.getBytes(UTF_8)));
    int home = Math.floorMod(ByteBuffer.wrap(keyDigest).getInt(), catalog.plan().homes());
    Command claim = new Command.Claim(keyDigest, now + KEY_KEPT_MILLIS, Records.encode(mine));
    Ticket first =
        commander
            .call(home, claim, RequestId.fresh(now), Deadlines.standard())
            .answerAs(Ticket.class);
    if (!Arrays.equals(first.digest(), mine.digest())) throw reused("for another request");
    layouts.adopt(first.routed());
    return new Errand(commander, first, layouts, OptionalInt.of(home));
  }

  static Refusal reused(String how) {
    return Refusal.conflict(
        "idempotency_key_reused",
        "This Idempotency-Key was used %s. Give each new write a key of its own.".formatted(how));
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
