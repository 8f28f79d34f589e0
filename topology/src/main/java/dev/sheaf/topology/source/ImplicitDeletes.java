package dev.sheaf.topology.source;

import static java.util.Objects.requireNonNull;

import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.WalkCommand.ListStamped;
import dev.sheaf.topology.log.WalkCommand.RemoveStamped;
import dev.sheaf.topology.log.WalkCommand.RemoveTruncated;
import dev.sheaf.topology.log.WalkCommand.Stamped;
import dev.sheaf.topology.log.WriteCommand.Target;
import dev.sheaf.topology.metadata.SourceStamp;
import dev.sheaf.topology.metadata.TableTruncation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.common.TopicPartition;

/**
 * Removes documents that the source deleted without a record for each: by truncating its table, or
 * by tombstones that compaction removed unread. Both scan the whole collection, so they can be
 * slow.
 */
record ImplicitDeletes(SourceSettings settings, ShardWalks walks) {
  private static final Duration POLL = Duration.ofMillis(500);

  /** The key hashes held at once. A partition with more keys is read in several passes. */
  private static final int MAX_HASHES = 1 << 20;

  /** Allows one key comparison at a time in a process, since each holds 8 MiB of hashes. */
  private static final Semaphore COMPARING = new Semaphore(1);

  void truncate(TableTruncation truncation) {
    walks.underOneMap(
        metadata -> {
          if (truncation.position() != null) {
            settings
                .catalog()
                .decide(
                    new CatalogCommand.NoteTruncation(metadata.id(), truncation),
                    Deadlines.standard());
          }
          walks.walk(metadata, (to, target, from) -> new RemoveTruncated(target, truncation, from));
        });
  }

  /**
   * Removes the documents whose keys are no longer in the compacted partition. Compaction keeps
   * each key's last record unless that is an old tombstone, so a missing key was deleted.
   */
  void removeVanished(TopicPartition partition, Origin origin) throws InterruptedException {
    COMPARING.acquire();
    try {
      KeyHashes keys = new KeyHashes(Long.MIN_VALUE, MAX_HASHES);
      do {
        removeVanished(partition, origin, keys);
        keys = keys.next();
      } while (keys != null);
    } finally {
      COMPARING.release();
    }
  }

  private void removeVanished(TopicPartition partition, Origin origin, KeyHashes keys) {
    long end = scan(partition, keys::add);
    keys.sort();
    // Records before this offset were removed by retention, not deleted, so their documents stay.
    long start =
        requireNonNull(
            settings
                .brokers()
                .offsets(List.of(partition), OffsetSpec.earliest(), Deadlines.standard())
                .get(partition));
    Predicate<SourceStamp> vanished =
        stamp ->
            stamp.key() != 0
                && stamp.offset() >= start
                && stamp.offset() < end
                && keys.lacks(stamp.key());
    walks.underOneMap(
        metadata ->
            walks.walk(
                metadata,
                (to, target, from) -> new ListStamped(target, origin, from),
                (shard, step) -> {
                  List<Stamped> left =
                      step.documents().stream()
                          .filter(each -> vanished.test(each.stamp()))
                          .toList();
                  while (!left.isEmpty()) {
                    var removal = new RemoveStamped(Target.of(metadata.layout(), shard), left);
                    left =
                        requireNonNull(walks.call(Map.of(shard, removal)).get(shard)).documents();
                  }
                }));
  }

  /**
   * Gives the hash of every key in the partition to {@code keys}, and returns the offset reached.
   * It reads until there is no lag, since a newer record may replace a key's record during the
   * scan.
   */
  private long scan(TopicPartition partition, LongConsumer keys) {
    var consumer =
        settings
            .brokers()
            .consumer(Map.of("max.poll.records", 10_000), Map.of("auto.offset.reset", "earliest"));
    try {
      consumer.assign(List.of(partition));
      do {
        consumer.poll(POLL).forEach(record -> keys.accept(RecordRouter.hashOf(record.key())));
      } while (consumer.currentLag(partition).orElse(1) > 0);
      return consumer.position(partition);
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }
}
