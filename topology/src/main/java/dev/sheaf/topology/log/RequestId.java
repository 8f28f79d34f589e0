package dev.sheaf.topology.log;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.UUID;
import org.bson.codecs.pojo.annotations.BsonProperty;

/**
 * Identifies a command whose outcome the shard keeps. A command that is sent again under the same
 * id is not applied again, and gets the first outcome.
 *
 * @param expiresAt when the shard forgets the outcome
 * @param part tells the commands of one client request apart
 */
public record RequestId(
    @BsonProperty("expiresAt") long expiresAt,
    @BsonProperty("high") long high,
    @BsonProperty("low") long low,
    @BsonProperty("part") int part) {
  /**
   * How long an outcome is kept: long enough to fetch it after a failover, even with clock skew.
   */
  private static final Duration KEPT = Duration.ofMinutes(10);

  public static RequestId fresh(long now) {
    return keptUntil(now + KEPT.toMillis());
  }

  public static RequestId keptUntil(long expiresAt) {
    UUID unique = UUID.randomUUID();
    return new RequestId(
        expiresAt, unique.getMostSignificantBits(), unique.getLeastSignificantBits(), 0);
  }

  public RequestId withPart(int number) {
    return new RequestId(expiresAt, high, low, number);
  }

  /** The bytes sort by expiry time, so that the expired outcomes form one key range. */
  public byte[] toBytes() {
    return ByteBuffer.allocate(3 * Long.BYTES + Integer.BYTES)
        .putLong(expiresAt)
        .putLong(high)
        .putLong(low)
        .putInt(part)
        .array();
  }

  public static long expiryOf(byte[] bytes) {
    return ByteBuffer.wrap(bytes).getLong();
  }
}
