package dev.sheaf.topology.metadata;

/**
 * The phases of an operation, in order. The catalog starts a phase only when every shard involved
 * has reported the one before. So whatever a shard sent in one phase is in its recipient's log
 * before the next phase begins.
 */
public enum OperationPhase {
  @StoredName("WAITING")
  WAITING("waiting for another operation"),
  /** The working phase of a job that copies nothing. */
  @StoredName("WORKING")
  WORKING("working"),
  @StoredName("COPY")
  COPY("copying"),
  /** Every shard stops taking the source's records, and reports how far it has come. */
  @StoredName("STOP_SOURCE")
  STOP_SOURCE("stopping the source"),
  /** The shards take the records below the furthest of those positions, and no others. */
  @StoredName("DRAIN_SOURCE")
  DRAIN_SOURCE("draining the source"),
  /** The collections that feed a moving view hold their writes. */
  @StoredName("HOLD_BASES")
  HOLD_BASES("holding writes"),
  /** The donors hold their writes, and report what they have sent. */
  @StoredName("HOLD")
  HOLD("holding writes"),
  /** The donors refuse reads too, and the recipients report what they have. */
  @StoredName("VERIFY")
  VERIFY("verifying"),

  /** The source is drained, and waits while an instance does a job's work. */
  @StoredName("SOURCE_HELD")
  SOURCE_HELD("working while the source waits"),
  /** The copy has taken over or been given up, and what a shard does not own is deleted. */
  @StoredName("CLEAN")
  CLEAN("cleaning");

  private final String text;

  OperationPhase(String text) {
    this.text = text;
  }

  public String text() {
    return text;
  }

  /**
   * Whether this phase is {@code first} or later, but before {@link #CLEAN}, where the outcome is
   * decided.
   */
  public boolean isHeldSince(OperationPhase first) {
    return compareTo(first) >= 0 && this != CLEAN;
  }
}
