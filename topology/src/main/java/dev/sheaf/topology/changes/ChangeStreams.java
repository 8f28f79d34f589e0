package dev.sheaf.topology.changes;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.cluster.Catalog;
import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.kafka.Brokers;
import dev.sheaf.topology.kafka.ChangeTopic;
import dev.sheaf.topology.kafka.ClusterFacts;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.Pause;
import dev.sheaf.topology.store.Held;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Starts and resumes subscriptions. The topic has all their state, so any instance can. */
public final class ChangeStreams {
  /** What one listener holds in memory, unless a single change is larger. */
  private static final int FETCH_BYTES = 256 << 10;

  private final Brokers brokers;
  private final String topic;
  private final Catalog catalog;
  private final int cluster;

  public ChangeStreams(Brokers brokers, String topic, ClusterFacts facts, Catalog catalog) {
    this.brokers = brokers;
    this.topic = topic;
    this.catalog = catalog;
    this.cluster = (int) facts.identity().getLeastSignificantBits();
  }

  /** Its start is fixed by the time that this returns: after {@code lastEventId}, or else now. */
  public Subscription subscribe(String name, Filter filter, @Nullable String lastEventId) {
    Deadline deadline = Deadlines.standard();
    EventId start =
        lastEventId == null || lastEventId.isEmpty()
            ? now(name, deadline)
            : resumed(name, EventId.parse(lastEventId), deadline);
    TopicPartition partition = partitionOf(start.lineage());
    Map<String, Object> fixed =
        Map.of("auto.offset.reset", "none", "max.partition.fetch.bytes", FETCH_BYTES);
    return new Subscription(
        brokers.consumer(Map.of(), fixed), partition, start, filter, () -> endOf(name, start));
  }

  private EventId now(String name, Deadline deadline) {
    CollectionEntry collection = catalog.current(name, deadline).entry();
    if (!collection.changes()) {
      throw Refusal.badRequest(
          "changes_not_kept",
          "The collection '%s' keeps no changes. Only one created with \"changes\": true does."
              .formatted(name));
    }
    TopicPartition partition = partitionOf(collection.lineage());
    long end = offset(partition, OffsetSpec.latest(), deadline);
    // A change below the end is not sent, so a read that follows must be able to see it.
    ListOffsetsOptions committed = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED);
    Pause pause = new Pause();
    while (true) {
      var asked = brokers.admin().listOffsets(Map.of(partition, OffsetSpec.latest()), committed);
      if (Brokers.await(asked.partitionResult(partition), deadline).offset() >= end) break;
      if (!pause.within(deadline)) throw deadline.refusal();
    }
    return new EventId(cluster, collection.lineage(), end);
  }

  private EventId resumed(String name, EventId id, Deadline deadline) {
    if (id.cluster() != cluster || !isOf(id, () -> catalog.current(name, deadline))) {
      throw gone("is of a collection that has been dropped, or of another one");
    }
    TopicPartition partition = partitionOf(id.lineage());
    if (id.next() < offset(partition, OffsetSpec.earliest(), deadline)) {
      throw gone(
          "is too old, since changes are kept for %d days".formatted(ChangeTopic.KEPT.toDays()));
    }
    if (id.next() > offset(partition, OffsetSpec.latest(), deadline)) {
      throw gone("lies past the last change that Kafka has");
    }
    return id;
  }

  /** Where a dropped collection's changes end. Nothing while it exists. */
  private OptionalLong endOf(String name, EventId id) {
    Deadline deadline = Deadlines.standard();
    return isOf(id, () -> catalog.cached(name, deadline))
        ? OptionalLong.empty()
        : OptionalLong.of(offset(partitionOf(id.lineage()), OffsetSpec.latest(), deadline));
  }

  private static boolean isOf(EventId id, Supplier<Held> collection) {
    try {
      CollectionEntry entry = collection.get().entry();
      return entry.changes() && entry.lineage() == id.lineage();
    } catch (Refusal refusal) {
      if (refusal.kind() == Refusal.Kind.NOT_FOUND) return false;
      throw refusal;
    }
  }

  private TopicPartition partitionOf(int lineage) {
    return new TopicPartition(topic, ChangeTopic.partitionOf(lineage));
  }

  private long offset(TopicPartition partition, OffsetSpec which, Deadline deadline) {
    return requireNonNull(brokers.offsets(List.of(partition), which, deadline).get(partition));
  }

  private static Refusal gone(String reason) {
    return new Refusal(
        Refusal.Kind.GONE,
        "changes_gone",
        "Last-Event-ID %s. Listen without it, and then read the collection afresh."
            .formatted(reason));
  }
}
