package dev.sheaf.topology.shard;

import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.SequencerCommand;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Removal;
import dev.sheaf.topology.log.SourceCommand.Take;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.metadata.SourceStamp;
import dev.sheaf.topology.metadata.Transfer;
import dev.sheaf.topology.shard.ingest.Sequencer;
import dev.sheaf.topology.shard.ingest.ShardIngest;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.MachineState;
import dev.sheaf.topology.store.StoredQueue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;

/** Reads a one-partition source as instances do, but learns late, loses commands and restarts. */
public final class SimulatedReader implements Runnable {
  private static final String TOPIC = "topic-id";

  private final Simulation cluster;
  private final Random random;
  private final String name;
  private final List<Change> records = new ArrayList<>();
  private final Map<Integer, Long> lastTake = new HashMap<>();
  private final SortedMap<Integer, Integer> unsettled = new TreeMap<>();
  private CollectionMetadata routed;
  private boolean changesWay;
  private int position;
  private int committed;

  public SimulatedReader(Simulation cluster, String name) {
    this.cluster = cluster;
    this.random = cluster.random();
    this.name = name;
    this.routed = cluster.collection(name);
  }

  public void produce(byte[] document) {
    produce(document, false, null, null);
  }

  public void produce(byte[] document, boolean deletes, SourceStamp stamp, Removal removal) {
    records.add(new Change(records.size(), document, deletes, stamp, removal));
  }

  public boolean isThrough() {
    return committed == records.size();
  }

  @Override
  public void run() {
    reportIfDrained();
    if (random.nextInt(100) == 0) {
      // A group's offsets can expire.
      if (random.nextInt(10) == 0) committed = 0;
      startAgain();
    } else if (!unsettled.isEmpty()) {
      settle();
    } else if (random.nextInt(4) == 0) {
      follow();
    } else if (!changesWay || cluster.isIdle()) {
      changesWay = false;
      send();
    }
  }

  private void reportIfDrained() {
    CollectionEntry entry = cluster.collection(name).entry();
    Transfer transfer = entry.transfer();
    if (transfer == null
        || transfer.phase() != OperationPhase.DRAIN_SOURCE
        || committed < entry.sourceLimit(TOPIC, 0)
        || hasSequenced(entry)
        || random.nextInt(3) > 0) {
      return;
    }
    cluster
        .log(TopicNames.CATALOG)
        .append(
            CatalogCommand.Report.of(
                transfer.operation(), transfer.phase(), entry.id(), TopicNames.CATALOG, 1),
            null);
  }

  private boolean hasSequenced(CollectionEntry entry) {
    SimulatedLog sequencer = cluster.log(entry.sequencer());
    return !sequencer.isIdle()
        || sequencer
            .committed(Sequencer.queueKey(entry.id()), StoredQueue.Extent.class)
            .filter(queue -> queue.first() < queue.end())
            .isPresent();
  }

  private void follow() {
    CollectionMetadata before = routed;
    routed = cluster.collection(name);
    changesWay |= routed.entry().isSequenced() != before.entry().isSequenced();
    if (changesWay
        || routed.id() != before.id()
        || routed.layout().chunks().version() != before.layout().chunks().version()) {
      startAgain();
    }
  }

  private void startAgain() {
    unsettled.clear();
    lastTake.clear();
    position = committed;
  }

  private void settle() {
    if (!unsettled.entrySet().stream()
        .allMatch(each -> cluster.log(each.getKey()).hasCommitted(each.getValue()))) {
      return;
    }
    boolean wereTaken =
        unsettled.entrySet().stream()
            .allMatch(
                each ->
                    cluster
                        .log(each.getKey())
                        .committed(ShardIngest.UNTAKEN, MachineState.StoredCount.class)
                        .filter(last -> last.value() >= each.getValue())
                        .isEmpty());
    unsettled.clear();
    if (wereTaken) committed = position;
    else startAgain();
  }

  private void send() {
    long end =
        Math.min(
            Math.min(records.size(), position + 1 + random.nextInt(2_000)),
            routed.entry().sourceLimit(TOPIC, 0));
    SortedMap<Integer, List<Change>> byShard = new TreeMap<>();
    for (; position < end; position++) {
      Change change = records.get(position);
      for (int shard : takersOf(change)) {
        byShard.computeIfAbsent(shard, none -> new ArrayList<>()).add(change);
      }
    }
    for (Map.Entry<Integer, List<Change>> each : byShard.entrySet()) {
      if (random.nextInt(30) == 0) {
        startAgain(); // It died with the round half sent.
        return;
      }
      unsettled.put(
          each.getKey(),
          cluster.log(each.getKey()).append(take(each.getKey(), each.getValue()), null));
    }
  }

  private List<Integer> takersOf(Change change) {
    if (routed.entry().isSequenced()) return List.of(routed.entry().sequencer());
    return routed.tracksIds() || change.deletes()
        ? routed.entry().takersOf(IdentityFields.idOf(change.document()))
        : List.of(routed.layout().place(change.document()).shard());
  }

  private Command take(int shard, List<Change> changes) {
    long previous = lastTake.getOrDefault(shard, 0L);
    long through = changes.get(changes.size() - 1).offset() + 1;
    lastTake.put(shard, through);
    Take take =
        new Take(
            new Origin(routed.id(), TOPIC, 0, null),
            routed.layout().chunks().version(),
            previous,
            through,
            routed.tracksIds() ? List.of() : changes,
            routed.tracksIds() ? changes : List.of());
    return routed.entry().isSequenced() ? new SequencerCommand.Enqueue(take) : take;
  }
}
