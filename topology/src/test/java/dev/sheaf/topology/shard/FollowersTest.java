package dev.sheaf.topology.shard;

import static dev.sheaf.topology.shard.Rig.bson;
import static dev.sheaf.topology.shard.Rig.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.aggregate.operator.Meters;
import dev.sheaf.engine.aggregate.operator.PlanRun;
import dev.sheaf.engine.aggregate.operator.Workers;
import dev.sheaf.engine.aggregate.plan.QueryPlan;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.ChangeEvent;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.RequestId;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.log.WriteCommand.Target;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.ViewCounts;
import dev.sheaf.topology.store.KeyPrefix;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Views and changes follow their base through any mix of writes, moves, reshards and crashes. */
class FollowersTest {
  /** More than one step of a walk. They come from the source, and clients' ids lie above. */
  private static final int SOURCED = 1_200;

  private static final List<String> BASE_KEYS =
      List.of(
          "{shardKey: {user: 'hashed'}}",
          "{shardKey: {_id: 'hashed'}}",
          "{shardKey: {user: 1}, splitPoints: [{user: 25}]}",
          "{}");

  private static final String TOTALS =
      "n: {$count: {}}, sum: {$sum: '$total'}, avg: {$avg: '$total'}, min: {$min: '$total'}, max: {$max: '$total'}";

  private static final List<FollowedView> VIEWS =
      List.of(
          new FollowedView("large", "shardKey: {city: 'hashed'}", "[{$match: {total: {$gt: 30}}}]"),
          new FollowedView(
              "tags",
              "shardKey: {tags: 1}, splitPoints: [{tags: 2}]",
              "[{$unwind: '$tags'}, {$project: {_id: 0, tags: 1, city: 1}}]"),
          new FollowedView(
              "cities",
              "shardKey: {_id: 1}, splitPoints: [{_id: 4}]",
              "[{$group: {_id: '$city', %s}}]".formatted(TOTALS)),
          new FollowedView(
              "users",
              "indexes: [{key: {max: 1}}]",
              "[{$group: {_id: '$user', %s}}]".formatted(TOTALS)));

  private static final List<String> NUMBERS =
      List.of("%d", "%d.1", "NumberLong(%d)", "NumberDecimal('%d.50')");

  private record FollowedView(String name, String layout, String pipeline) {}

  private Simulation cluster;
  private Random random;
  private SimulatedReader reader;
  private int nextId = SOURCED;

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("sheaf.seeds", 6));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void aViewEqualsItsPipelineAndChangesAddUpToTheBase(int seed) {
    start(seed);
    List<String> names = new ArrayList<>(List.of("orders"));
    for (int turn = 0; turn < 16; turn++) {
      if (turn % 2 == 0 && turn / 2 < VIEWS.size()) {
        FollowedView view = VIEWS.get((seed + turn / 2) % VIEWS.size());
        cluster.create(
            view.name(),
            "{%s, view: {of: 'orders', pipeline: %s}}".formatted(view.layout(), view.pipeline()));
        names.add(view.name());
      }
      String operation =
          cluster.submit(
              random.nextInt(4) == 0
                  ? new Job.Reshard("orders", json(pick(BASE_KEYS.subList(0, 3))))
                  : cluster.randomMove(pick(names)));
      for (int steps = random.nextInt(120); steps > 0; steps--) {
        write();
        cluster.step();
      }
      if (random.nextInt(5) == 0) cluster.decide(new CatalogCommand.CancelOperation(operation));
      if (random.nextBoolean()) awaitUnderWrites(operation);
    }
    settle();

    List<BsonDocument> base = cluster.stored("orders");
    VIEWS.forEach(view -> assertFollows(view, base));
    assertChangesAddUpTo(base);
  }

  private void start(int seed) {
    cluster = new Simulation(seed);
    random = cluster.random();
    BsonDocument definition = json(BASE_KEYS.get(seed % BASE_KEYS.size()));
    definition.putAll(json("{source: {topic: 't'}, changes: true}"));
    cluster.create("orders", definition.toJson());
    reader = new SimulatedReader(cluster, "orders");
    cluster.add(reader);
    for (int id = 0; id < SOURCED; id++) reader.produce(order(id));
    settle();
  }

  private void settle() {
    cluster.runUntil(() -> reader.isThrough() && !cluster.hasOperations());
    cluster.settle();
  }

  private void awaitUnderWrites(String operation) {
    cluster.runUntil(
        () -> {
          if (random.nextInt(4) == 0) write();
          return !cluster.operation(operation).isRunning();
        });
    BsonDocument refusal = cluster.operation(operation).refusal();
    if (refusal != null) {
      assertThat(Refusal.fromBson(refusal).codeName()).isNotEqualTo("copy_differs");
    }
  }

  /** One that is refused or held up is simply lost, since the base is what counts. */
  private void write() {
    int kind = random.nextInt(6);
    if (kind < 2) {
      reader.produce(order(random.nextInt(SOURCED)));
      return;
    }
    CollectionLayout layout = cluster.collection("orders").layout();
    byte[] order = order(nextId++);
    int shard = layout.place(order).shard();
    Target target = Target.of(layout, shard);
    Command command = new WriteCommand.Insert(target, List.of(order));
    if (kind >= 4) {
      BsonDocument filter = json("{_id: {$gte: %d}, city: %d}", SOURCED, random.nextInt(8));
      BsonDocument update =
          random.nextInt(3) == 0
              ? null
              : json("{$set: {city: %d}, $inc: {total: 70}, $pop: {tags: -1}}", random.nextInt(8));
      var change =
          new WriteCommand.Modification(
              filter,
              update,
              List.of(),
              true,
              null,
              0,
              DocumentLimit.ofBytes(1 << 20),
              null,
              null,
              null);
      command = new WriteCommand.Modify(target, change, null, List.of());
    }
    cluster.log(shard).append(command, RequestId.fresh(Rig.NOW));
  }

  private byte[] order(int id) {
    return bson(
        "{_id: %d, user: %d, city: %d, total: %s, tags: [1, %d]}",
        id,
        random.nextInt(50),
        random.nextInt(8),
        pick(NUMBERS).formatted(random.nextInt(60)),
        random.nextInt(4));
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private void assertFollows(FollowedView view, List<BsonDocument> base) {
    CollectionLayout layout = cluster.collection(view.name()).layout();
    KeyRanges all = KeyRanges.of(KeyRange.startingWith(KeySpace.DOCUMENTS.start(layout.id())));
    List<BsonDocument> rows = new ArrayList<>();
    ViewCounts counts = ViewCounts.NONE;
    for (int shard : cluster.plan().allShards()) {
      rows.addAll(cluster.read(layout, shard, all).orElseThrow());
      SimulatedLog log = cluster.log(shard);
      counts =
          counts.plus(
              log.committed(KeyPrefix.VIEW_COUNTS.key(layout.id()).build(), ViewCounts.class)
                  .orElse(ViewCounts.NONE));
      assertThat(log.committed(KeyPrefix.GROUP.of(layout.id())).keySet())
          .allMatch(note -> layout.ownerOf(note) == shard);
    }
    assertThat(typed(rows)).as(view.name()).isNotEmpty().isEqualTo(typed(afresh(view, base)));
    assertThat(counts).isEqualTo(ViewCounts.NONE);
  }

  private static List<BsonDocument> afresh(FollowedView view, List<BsonDocument> base) {
    QueryPlan plan = QueryPlan.of(Pipeline.parse(BsonArray.parse(view.pipeline())), List.of());
    QueryLimits limits =
        new QueryLimits(
            Deadline.never(), new MemoryBudget(64 << 20), () -> fail("it fits in memory"));
    List<Keyed> matches =
        base.stream()
            .filter(plan.match().filter().matcher(limits.deadline())::matches)
            .map(
                each ->
                    new Keyed(
                        KeySpace.DOCUMENTS.key(1).value(each.get("_id")).build(),
                        Documents.bytesOf(each)))
            .sorted(Keyed.BY_KEY)
            .toList();
    try (PlanRun run = new PlanRun(limits, new Meters(false), Workers.NONE)) {
      RowStream<Keyed> rows = run.alone(plan, driver -> driver.addStored(RowStream.of(matches)));
      return Stream.generate(rows::next)
          .takeWhile(Objects::nonNull)
          .map(row -> Documents.treeOf(row.value()))
          .toList();
    }
  }

  /** Sorted, as JSON that shows each number's type. */
  private static List<String> typed(Collection<BsonDocument> documents) {
    JsonWriterSettings exact = JsonWriterSettings.builder().outputMode(JsonMode.EXTENDED).build();
    return documents.stream().map(each -> each.toJson(exact)).sorted().toList();
  }

  private void assertChangesAddUpTo(List<BsonDocument> base) {
    Map<BsonValue, BsonDocument> mirror = new HashMap<>();

    for (ChangeEvent change : cluster.changes()) {
      BsonDocument now = change.document() == null ? null : new RawBsonDocument(change.document());
      BsonDocument before = now == null ? mirror.remove(change.id()) : mirror.put(change.id(), now);
      assertThat(before == null)
          .as("%s", change.op() + " of " + change.id())
          .isEqualTo(change.op().equals("insert"));
      assertThat(now).isNotEqualTo(before);
    }
    assertThat(typed(mirror.values())).isEqualTo(typed(base));
  }
}
