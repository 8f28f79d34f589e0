package dev.sheaf.topology.survey;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.peer.PeerHandler;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.cluster.Catalog;
import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.Topics;
import dev.sheaf.topology.runtime.ActiveShards;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.Size;
import dev.sheaf.topology.store.SizedSnapshot;
import dev.sheaf.topology.traffic.Activity;
import dev.sheaf.topology.traffic.Meter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.bson.BsonDocument;

/** Finds how large and how busy a collection's chunks and shards are. */
public final class Surveys {
  /** An owner answers after about this, so that a request's deadline is looked at in between. */
  private static final long SCAN_MILLIS = 1_000;

  private final Catalog catalog;
  private final ActiveShards local;
  private final Canvass<Census.Question, Census> censuses;
  private final Canvass<SplitPoints.Question, SplitPoints> splitPoints;
  private final Canvass<Subject, Activity> activities;

  public Surveys(Catalog catalog, Canvass.Reach reach) {
    this.catalog = catalog;
    this.local = reach.local();
    censuses =
        new Canvass<>(
            reach,
            "census",
            Census.Question.class,
            Census.class,
            (shard, question, asker) -> Census.take(shard, question));
    splitPoints =
        new Canvass<>(
            reach,
            "split-points",
            SplitPoints.Question.class,
            SplitPoints.class,
            (shard, question, asker) -> SplitPoints.find(shard, question));
    activities =
        new Canvass<>(
            reach,
            "activity",
            Subject.class,
            Activity.class,
            (shard, about, asker) ->
                local.traffic().meter(shard.shard(), about.collection()).activity());
  }

  /** From now on, the traffic of a collection is forgotten when it goes. */
  public void start() {
    catalog.onChange(
        () ->
            local
                .traffic()
                .retain(
                    catalog.known().collections().values().stream()
                        .map(Held::id)
                        .collect(Collectors.toSet())));
  }

  public Map<String, PeerHandler> peerHandlers() {
    return Canvass.handlers(censuses, splitPoints, activities);
  }

  /** The answer to {@code GET chunks}. */
  public BsonDocument chunks(String name) {
    Deadline deadline = Deadlines.standard();
    return Subject.inquire(
        catalog, name, deadline, entry -> ChunkList.of(entry, wholeCensus(entry, deadline)));
  }

  /** The answer to {@code GET distribution}. */
  public BsonDocument distribution(String name) {
    Deadline deadline = Deadlines.standard();
    return Subject.inquire(
        catalog,
        name,
        deadline,
        entry -> {
          Census census = wholeCensus(entry, deadline);
          Subject subject = Subject.of(entry.layout());
          // All shards, since one that has lost its chunks still knows what was hot on it.
          List<Activity> shards =
              catalog.plan().allShards().stream()
                  .map(shard -> activities.ask(shard, subject, deadline))
                  .toList();
          return new Distribution(entry.layout(), census, shards).describe();
        });
  }

  private Census wholeCensus(CollectionEntry entry, Deadline deadline) {
    long chunkBytes = catalog.plan(deadline).balancing().chunkBytes();
    do {
      Census census = census(entry.layout(), chunkBytes, SCAN_MILLIS, deadline);
      if (census.complete()) return census;
    } while (!deadline.passed());
    throw new Refusal(
        Refusal.Kind.DEADLINE,
        "chunks_being_measured",
        "The chunks are still being measured, which is done once after a restart. Ask again: the"
            + " work so far is kept.");
  }

  /** Each shard spends about {@code scanMillis} at most on chunks whose size it does not know. */
  public Census census(
      CollectionLayout layout, long chunkBytes, long scanMillis, Deadline deadline) {
    Census.Question question = new Census.Question(Subject.of(layout), chunkBytes, scanMillis);
    List<Census> parts =
        layout.chunks().shards().stream()
            .map(shard -> censuses.ask(shard, question, deadline))
            .toList();
    return Census.join(parts, layout.chunks().chunks().size());
  }

  /** For chunks that the shard owns, by their positions. */
  public List<BsonDocument> splitPoints(
      CollectionLayout layout,
      int shard,
      List<Integer> chunks,
      long chunkBytes,
      Deadline deadline) {
    var question = new SplitPoints.Question(Subject.of(layout), chunks, chunkBytes);
    return splitPoints.ask(shard, question, deadline).bounds();
  }

  /** Of the shards that are served here. It asks nothing of peers or of Kafka. */
  public List<Usage> local() {
    List<Usage> usages = new ArrayList<>();
    for (int shard : local.served()) {
      if (shard != Topics.CATALOG) usages.addAll(usagesOf(shard));
    }
    return usages;
  }

  private List<Usage> usagesOf(int shard) {
    List<Usage> usages = new ArrayList<>();
    try (SizedSnapshot snapshot = local.open(shard)) {
      for (Held held : catalog.known().collections().values()) {
        Size size = Size.held(snapshot.store(), held.id());
        Meter meter = local.traffic().meter(shard, held.id());
        String name = held.layout().name();
        usages.add(
            new Usage(shard, name, meter.reads(), meter.writes(), size.documents(), size.bytes()));
      }
      return usages;
    } catch (ShardLost elsewhere) {
      return List.of();
    }
  }
}
