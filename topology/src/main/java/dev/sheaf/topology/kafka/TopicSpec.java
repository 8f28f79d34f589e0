package dev.sheaf.topology.kafka;

import dev.sheaf.topology.metadata.PurgePolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The partitions and settings that one of the cluster's topics must have.
 *
 * @param partitions the minimum number of partitions
 */
record TopicSpec(String name, int partitions, List<Setting> settings) {
  static final String RECORD_BYTES = "max.message.bytes";
  static final String CLEANUP_POLICY = "cleanup.policy";

  /** What follows if a setting is wrong and the brokers do not let Sheaf change it. */
  enum Requirement {
    /** Data could be lost or a shard could stop, so an instance does not start. */
    REQUIRED,
    /** The instance starts, and reports a warning. */
    WANTED,
    /** Nothing is reported. A value that an operator set on the topic is also left alone. */
    OPTIONAL
  }

  /**
   * One topic setting.
   *
   * @param values the values to ask the brokers for, the best first
   * @param isRight whether a value that the topic already has is acceptable
   */
  record Setting(String name, List<String> values, Predicate<String> isRight, Requirement need) {
    static Setting exactly(String name, Object value, Requirement need) {
      return new Setting(name, List.of(value.toString()), value.toString()::equals, need);
    }

    /** A minimum duration. It also accepts -1, which to Kafka means no limit. */
    static Setting atLeast(String name, Duration time, Requirement need) {
      return new Setting(
          name,
          List.of(Long.toString(time.toMillis())),
          value -> value.equals("-1") || Long.parseLong(value) >= time.toMillis(),
          need);
    }

    static Setting atMost(String name, long millis) {
      return new Setting(
          name,
          List.of(Long.toString(millis)),
          value -> !value.equals("-1") && Long.parseLong(value) <= millis,
          Requirement.WANTED);
    }
  }

  /** Kafka trims and compacts only closed segments, so they are kept small. */
  private static final Setting SEGMENTS =
      Setting.exactly("segment.bytes", 64 << 20, Requirement.OPTIONAL);

  /** So that applied commands leave the disk within minutes. */
  private static final long LOG_SEGMENT_MILLIS = 60_000;

  /**
   * For each partition. Segments pile up between compactions, so with more shards they are closed
   * less often.
   */
  private static final long CHANGELOG_SEGMENT_MILLIS = 25_000;

  /**
   * Makes the specifications of one cluster's topics. Each is asked to take records of {@code
   * mostRecordBytes}, or else a MiB less, and so on down to {@code leastRecordBytes}.
   *
   * @param purging null until the catalog has been read, and until then no time limit is touched
   */
  record Maker(
      TopicNames topics,
      int replicas,
      int inSync,
      int leastRecordBytes,
      int mostRecordBytes,
      @Nullable PurgePolicy purging) {
    /**
     * A maker for an existing topic with that many replicas, since Sheaf never changes their
     * number.
     */
    Maker withReplicas(int actual) {
      int wanted = Math.min(inSync, BrokerTraits.minInSync(actual));
      return new Maker(topics, actual, wanted, leastRecordBytes, mostRecordBytes, purging);
    }

    TopicSpec specOf(String name, int shards) {
      if (name.equals(topics.changes())) return changes();
      if (name.equals(topics.rejected())) return rejected();
      if (name.equals(topics.manifest())) return manifest();
      int partitions = topics.isOfCatalog(name) ? 1 : shards;
      return topics.isChangelog(name) ? changelog(name, partitions) : log(name, partitions);
    }

    private TopicSpec log(String name, int partitions) {
      return spec(
          name,
          partitions,
          Requirement.REQUIRED,
          Setting.exactly(CLEANUP_POLICY, "delete", Requirement.REQUIRED),
          Setting.exactly("retention.ms", -1, Requirement.REQUIRED),
          Setting.exactly("retention.bytes", -1, Requirement.REQUIRED),
          // Broker timestamps let expiry check an instance's clock against the brokers'.
          Setting.exactly("message.timestamp.type", "LogAppendTime", Requirement.WANTED));
    }

    private TopicSpec changelog(String name, int partitions) {
      return spec(
          name,
          partitions,
          Requirement.REQUIRED,
          Setting.exactly(CLEANUP_POLICY, "compact", Requirement.REQUIRED));
    }

    private TopicSpec changes() {
      return spec(
          topics.changes(),
          ChangeTopic.PARTITIONS,
          Requirement.REQUIRED,
          Setting.exactly(CLEANUP_POLICY, "delete", Requirement.REQUIRED),
          Setting.exactly("retention.bytes", -1, Requirement.WANTED));
    }

    private TopicSpec rejected() {
      return spec(
          topics.rejected(),
          1,
          Requirement.WANTED,
          Setting.exactly(CLEANUP_POLICY, "delete", Requirement.WANTED));
    }

    private TopicSpec manifest() {
      return spec(
          topics.manifest(),
          1,
          Requirement.OPTIONAL,
          Setting.exactly(CLEANUP_POLICY, "compact", Requirement.WANTED));
    }

    /**
     * Kafka deletes and compacts only closed segments, so each topic must also close its own in
     * time.
     */
    private List<Setting> timeLimits(String name, int partitions, PurgePolicy policy) {
      long kept = policy.kept().toMillis();
      if (name.equals(topics.manifest())) return List.of();
      if (name.equals(topics.changes()) || name.equals(topics.rejected())) {
        // Too short a time is no danger, since a listener is told if it missed changes that expired
        // early.
        return List.of(
            Setting.exactly("retention.ms", kept, Requirement.WANTED),
            Setting.atMost("segment.ms", policy.rollMillis()));
      }
      if (!topics.isChangelog(name)) {
        return List.of(
            Setting.atMost("segment.ms", Math.min(policy.rollMillis(), LOG_SEGMENT_MILLIS)));
      }
      // The catalog's keys are no one's data.
      if (topics.isOfCatalog(name)) {
        return List.of(
            Setting.atLeast(
                "delete.retention.ms", PurgePolicy.DEFAULT.kept(), Requirement.REQUIRED));
      }
      return List.of(
          Setting.atLeast("delete.retention.ms", policy.kept(), Requirement.REQUIRED),
          Setting.atMost("delete.retention.ms", kept),
          Setting.exactly("min.compaction.lag.ms", 0, Requirement.WANTED),
          Setting.atMost("max.compaction.lag.ms", policy.rollMillis()),
          Setting.atMost(
              "segment.ms",
              Math.min(policy.rollMillis(), Math.max(12, partitions) * CHANGELOG_SEGMENT_MILLIS)));
    }

    private TopicSpec spec(String name, int partitions, Requirement need, Setting... own) {
      List<Setting> settings = new ArrayList<>();
      settings.add(
          new Setting(
              "min.insync.replicas",
              List.of(Integer.toString(inSync)),
              // Some brokers take no writes if this setting is above the number of replicas.
              value -> Integer.parseInt(value) >= inSync && Integer.parseInt(value) <= replicas,
              need));
      settings.addAll(List.of(own));
      if (purging != null) settings.addAll(timeLimits(name, partitions, purging));
      settings.add(Setting.exactly("unclean.leader.election.enable", false, need));
      settings.add(
          new Setting(
              RECORD_BYTES,
              IntStream.iterate(
                      mostRecordBytes,
                      bytes -> bytes >= leastRecordBytes,
                      bytes -> bytes - (1 << 20))
                  .mapToObj(Integer::toString)
                  .toList(),
              value -> Integer.parseInt(value) >= leastRecordBytes,
              need));
      settings.add(SEGMENTS);
      return new TopicSpec(name, partitions, List.copyOf(settings));
    }
  }
}
