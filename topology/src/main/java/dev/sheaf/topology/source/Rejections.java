package dev.sheaf.topology.source;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.cluster.CommittedReader;
import dev.sheaf.topology.cluster.LogPosition;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.WalkCommand;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.SourcePosition;
import dev.sheaf.topology.shard.ingest.RejectedRecords;
import dev.sheaf.topology.shard.ingest.RejectedRecords.Rejected;
import dev.sheaf.topology.shard.ingest.RejectedRecords.RejectedTally;
import dev.sheaf.topology.store.KeyPrefix;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.bson.BsonDateTime;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** The rejected records of one collection on all shards, as of the moment at which this is made. */
public final class Rejections {
  private static final int PAGE_RECORDS = 10_000;

  /** The number of rejected records, and the last of them in the order of their origins. */
  public record RejectionList(long total, List<Rejection> records) {}

  /**
   * {@code key} and {@code value} are their first bytes. They and the time are null where they are
   * not known.
   */
  public record Rejection(
      int partition,
      long offset,
      String reason,
      @Nullable BsonValue key,
      @Nullable BsonDateTime time,
      @Nullable BsonValue value) {}

  private final SourceSettings settings;
  private final CollectionEntry collection;
  private final Map<LogPosition, RejectedTally> tallies = new LinkedHashMap<>();

  public Rejections(SourceSettings settings, CollectionEntry collection, Deadline deadline) {
    this(
        settings,
        collection,
        settings.commandClient().endPositions(settings.catalog().plan().allShards(), deadline),
        deadline);
  }

  Rejections(
      SourceSettings settings,
      CollectionEntry collection,
      List<LogPosition> ends,
      Deadline deadline) {
    this.settings = settings;
    this.collection = collection;
    for (LogPosition end : ends) {
      tallies.put(
          end,
          reader()
              .read(
                  end,
                  RejectedRecords.tallyKey(collection.lineage()),
                  RejectedTally.class,
                  deadline)
              .orElseGet(
                  () -> {
                    List<Rejected> listed =
                        reader()
                            .read(
                                end,
                                KeyPrefix.REJECTED.of(collection.lineage()),
                                Rejected.class,
                                deadline);
                    return RejectedTally.upTo(
                        listed.isEmpty() ? 0 : listed.get(listed.size() - 1).number(), 0);
                  }));
    }
  }

  public long total() {
    return tallies.values().stream().mapToLong(tally -> tally.last() - tally.forgotten()).sum();
  }

  public RejectionList list() {
    List<Rejected> quoted = new ArrayList<>();
    tallies.forEach((end, tally) -> quoted.addAll(read(end, tally.erased() + 1, tally.last())));
    return new RejectionList(
        total(),
        quoted.stream()
            .filter(each -> !each.reason().isEmpty())
            .sorted(Comparator.comparingLong(Rejected::offset).reversed())
            .limit(RejectedRecords.LISTED)
            .sorted(
                Comparator.comparingInt(Rejected::partition).thenComparingLong(Rejected::offset))
            .map(
                each ->
                    new Rejection(
                        each.partition(),
                        each.offset(),
                        each.reason(),
                        each.key(),
                        each.time() == null || each.time() < 0
                            ? null
                            : new BsonDateTime(each.time()),
                        each.value()))
            .toList());
  }

  void forEach(Consumer<Rejected> action) {
    tallies.forEach(
        (end, tally) -> {
          for (long first = 1; first <= tally.last(); first += PAGE_RECORDS) {
            read(end, first, Math.min(tally.last(), first + PAGE_RECORDS - 1)).forEach(action);
          }
        });
  }

  /**
   * Forgets the records at or after the positions, or all of them for null. Those that were
   * rejected since stay.
   */
  public void forget(@Nullable List<SourcePosition> positions) {
    if (!settings.isSecondLevel()) throw Refusal.needsUpgrade("Forgetting rejected records");
    Map<Integer, Long> through = new HashMap<>();
    tallies.forEach((end, tally) -> through.put(end.shard(), tally.last()));
    ShardWalks walks = new ShardWalks(settings, collection.name(), collection.lineage());
    walks.underOneMap(
        metadata ->
            walks.walk(
                metadata,
                (shard, target, from) ->
                    new WalkCommand.ForgetRejected(
                        target, through.getOrDefault(shard, 0L), positions, from)));
  }

  private List<Rejected> read(LogPosition end, long first, long last) {
    return first > last
        ? List.of()
        : reader()
            .read(
                end,
                RejectedRecords.keysOf(collection.lineage(), first, last),
                Rejected.class,
                Deadlines.standard());
  }

  private CommittedReader reader() {
    return settings.commandClient().committedReader();
  }
}
