package dev.sheaf.topology.metadata;

import java.time.Duration;
import org.bson.codecs.pojo.annotations.BsonProperty;

/**
 * How soon the bytes of a deleted or replaced document must be gone. What holds them on purpose may
 * keep them for {@link #kept}, and the other half of the time is for the chores that remove them,
 * of which several may have to follow each other.
 *
 * @param outdatedBefore a local copy from before this time may have missed deletes that an earlier,
 *     shorter policy removed
 */
public record PurgePolicy(
    @BsonProperty("withinMillis") long withinMillis,
    @BsonProperty("outdatedBefore") long outdatedBefore) {
  public static final PurgePolicy DEFAULT = new PurgePolicy(Duration.ofDays(14).toMillis(), 0);
  public static final Duration SHORTEST = Duration.ofMinutes(1);
  public static final Duration LONGEST = Duration.ofDays(3_650);

  /** How long changes, rejected records and the changelog's deletes are kept. */
  public Duration kept() {
    return Duration.ofMillis(withinMillis / 2);
  }

  /** How often local stores and column segments are rewritten without their dead data. */
  public long sweepMillis() {
    return withinMillis / 8;
  }

  /**
   * How often Kafka closes and compacts a log's last segment. It does that only when a record
   * comes, so an idle shard writes one as often.
   */
  public long rollMillis() {
    return withinMillis / 16;
  }

  /**
   * Whether a local copy that was current at {@code time} may since have missed a delete that
   * compaction removed.
   */
  public boolean outdates(long time, long now) {
    return time < outdatedAt(now);
  }

  public PurgePolicy changedTo(long millis, long now) {
    return new PurgePolicy(millis, outdatedAt(now));
  }

  private long outdatedAt(long now) {
    return Math.max(outdatedBefore, now - kept().toMillis() / 2);
  }
}
