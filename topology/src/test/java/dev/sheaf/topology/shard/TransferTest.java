package dev.sheaf.topology.shard;

import static dev.sheaf.topology.shard.Rig.bson;
import static dev.sheaf.topology.shard.Rig.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.CatalogCommand.CancelOperation;
import dev.sheaf.topology.log.CatalogCommand.DropCollection;
import dev.sheaf.topology.log.CopyCommand;
import dev.sheaf.topology.log.SchemaCommand;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.shard.view.ViewBacklog;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import dev.sheaf.topology.store.StoredQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Moves and reshards, with commands delayed, resent and interleaved, and crashes between steps. */
class TransferTest {
  private static final int DOCUMENTS = 3_500;
  private static final int COUNTED = 60;
  private static final List<String> KEYS =
      List.of(
          "{shardKey: {user: 'hashed'}}",
          "{shardKey: {_id: 'hashed'}}",
          "{shardKey: {user: 1}, splitPoints: [{user: 70}]}",
          "{shardKey: {_id: 1}, splitPoints: [{_id: 30}]}");

  private Simulation cluster;
  private SimulatedReader reader;
  private final List<byte[]> latest = new ArrayList<>();

  private void start(long seed, String key) {
    cluster = new Simulation(seed);
    BsonDocument definition = json(key);
    definition.putAll(json("{source: {topic: 't'}, indexes: [{key: {n: 1}}]}"));
    cluster.create("orders", definition.toJson());
    reader = new SimulatedReader(cluster, "orders");
    cluster.add(reader);
    for (int id = 0; id < DOCUMENTS; id++) {
      latest.add(bson("{_id: %d, user: %d, n: 0}", id, id % 100));
    }
    latest.forEach(reader::produce);
    settle();
  }

  private void produce(int id, byte[] document) {
    latest.set(id, document);
    reader.produce(document);
  }

  private void settle() {
    cluster.runUntil(() -> reader.isThrough() && !cluster.hasOperations());
    cluster.settle();
  }

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("sheaf.seeds", 10));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void nothingIsLostDoubledOrReordered(int seed) {
    start(seed, seed % 5 == 4 ? "{}" : KEYS.get(seed % 5));
    Random random = cluster.random();
    SimulatedCounter counter = new SimulatedCounter(cluster, "orders", latest.subList(0, COUNTED));
    cluster.add(counter);
    for (int turn = 0; turn < 14; turn++) {
      String operation = cluster.submit(randomJob(turn));
      boolean cancels = random.nextInt(4) == 0;
      for (int steps = random.nextInt(150); steps > 0; steps--) {
        int id = COUNTED + random.nextInt(200);
        produce(
            id, bson("{_id: %d, user: %d, n: %d}", id, random.nextInt(100), turn * 1_000 + steps));
        cluster.step();
      }
      if (cancels) cluster.decide(new CancelOperation(operation));
      if (random.nextBoolean()) assertEndsWell(operation);
    }
    counter.stop();
    settle();

    for (int id = 0; id < COUNTED; id++) {
      latest.set(id, bson("{_id: %d, user: %d, n: %d}", id, id % 100, counter.acknowledged(id)));
    }
    assertHoldsLatestAndNothingElse();
  }

  @ParameterizedTest(name = "after {0} steps")
  @ValueSource(ints = {0, 5, 10, 15, 20, 25, 30, 35})
  void whatExpiresDuringAMoveOrAReshardIsGoneAndNothingElse(int steps) {
    start(steps, "{shardKey: {_id: 1}, timePartition: {field: 'at', every: 'day', retain: 'P2D'}}");
    for (int id = 1_000; id < DOCUMENTS; id++) {
      reader.produce(bson("{_id: %d, user: 1, n: 0, at: {$date: 0}}", id));
    }
    latest.subList(1_000, DOCUMENTS).clear();
    settle();
    assertThat(cluster.stored("orders")).hasSize(DOCUMENTS);

    String operation =
        cluster.submit(
            steps % 2 == 0 ? moveAllTo(1) : new Job.Reshard("orders", json(KEYS.get(0))));
    for (int step = 0; step < steps; step++) cluster.step();
    cluster.tickAfter(Duration.ofMinutes(1));
    assertThat(cluster.await(operation).state()).isEqualTo(Operation.DONE);
    settle();
    cluster.tickAfter(Duration.ofMinutes(1));
    settle();

    assertHoldsLatestAndNothingElse();
  }

  private Job randomJob(int turn) {
    Random random = cluster.random();
    if (turn == 5) return new Job.AddShards(Simulation.SHARDS + 1);
    if (turn == 8) return new Job.Index("orders", json("{key: {user: 1, n: 1}}"));
    return random.nextInt(4) > 0
        ? cluster.randomMove("orders")
        : new Job.Reshard("orders", json(KEYS.get(random.nextInt(KEYS.size()))));
  }

  /** A move that waited may find that its chunks have gone elsewhere. */
  private void assertEndsWell(String id) {
    BsonDocument refusal = cluster.await(id).refusal();
    if (refusal != null) {
      assertThat(Refusal.fromBson(refusal).codeName())
          .isIn("operation_cancelled", "chunks_changed");
    }
  }

  private void assertHoldsLatestAndNothingElse() {
    List<String> stored =
        cluster.stored("orders").stream()
            .sorted(Comparator.comparing(each -> each.getInt32("_id")))
            .map(BsonDocument::toJson)
            .toList();
    assertThat(stored)
        .isEqualTo(latest.stream().map(each -> new RawBsonDocument(each).toJson()).toList());
    CollectionLayout layout = cluster.collection("orders").layout();
    KeyRange documents = new KeyRange(KeySpace.DOCUMENTS.start(0), KeySpace.DOCUMENTS.start(-1));
    for (int shard : cluster.plan().allShards()) {
      SimulatedLog log = cluster.log(shard);
      assertThat(log.committed(documents).keySet()).allMatch(layout.ownedKeys(shard)::contains);
      assertThat(log.committed(KeyPrefix.SENDING.whole())).isEmpty();
      assertThat(log.committed(KeyPrefix.RECEIVING.whole())).isEmpty();
      assertThat(entriesIn(log, layout, "n_1")).isEqualTo(log.committed(documents).size());
    }
  }

  private static int entriesIn(MachineState shard, CollectionLayout layout, String index) {
    KeyRange keys = layout.formatOf(layout.index(index)).range();
    int count = 0;
    try (KeyValueIterator entries = shard.scan(keys.from(), keys.to(), false)) {
      while (entries.next()) count++;
    }
    return count;
  }

  private Job moveAllTo(int shard) {
    return new Job.Move(
        "orders",
        List.of(cluster.collection("orders").layout().chunks().chunks().get(0).keys()),
        shard,
        null);
  }

  private String codeOf(String operation) {
    return Refusal.fromBson(cluster.await(operation).refusal()).codeName();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCopyThatLostARowIsGivenUp(boolean moves) {
    start(1, "{shardKey: {_id: 1}}");
    cluster.damage(
        command ->
            command instanceof CopyCommand.RowBatch rows
                ? new CopyCommand.RowBatch(
                    rows.collection(),
                    rows.move(),
                    rows.rows().subList(1, rows.rows().size()),
                    rows.receipt(),
                    rows.sender())
                : command);

    assertThat(
            codeOf(
                cluster.submit(
                    moves ? moveAllTo(1) : new Job.Reshard("orders", json(KEYS.get(0))))))
        .isEqualTo("copy_differs");

    settle();
    assertThat(cluster.collection("orders").layout().chunks().shards()).containsExactly(0);
    assertHoldsLatestAndNothingElse();
  }

  @Test
  void aDocumentThatTheNewKeyCannotHoldFailsTheReshardAndIsKept() {
    start(2, KEYS.get(1));
    String reshard = cluster.submit(new Job.Reshard("orders", json(KEYS.get(0))));
    byte[] unfit = bson("{_id: 7, user: [1, 2], n: 0}");
    latest.set(7, unfit);
    CollectionLayout layout = cluster.collection("orders").layout();
    var replace =
        new WriteCommand.Modification(
            json("{_id: 7}"),
            new RawBsonDocument(unfit),
            List.of(),
            false,
            null,
            0,
            DocumentLimit.ofBytes(1 << 20),
            null,
            null,
            null);
    int shard = layout.place(unfit).shard();
    cluster
        .call(
            shard,
            new WriteCommand.Modify(
                WriteCommand.Target.of(layout, shard), replace, null, List.of()))
        .check();

    assertThat(Refusal.fromBson(cluster.await(reshard).refusal()).detail())
        .contains("_id 7", "array");
    settle();
    assertHoldsLatestAndNothingElse();
  }

  @Test
  void twoDocumentsThatWouldShareAKeyFailTheReshard() {
    start(3, "{shardKey: {user: 1}, splitPoints: [{user: 70}]}");
    CollectionLayout layout = cluster.collection("orders").layout();
    cluster
        .call(
            1,
            new WriteCommand.Insert(
                WriteCommand.Target.of(layout, 1), List.of(bson("{_id: 5, user: 99}"))))
        .check();

    assertThat(codeOf(cluster.submit(new Job.Reshard("orders", json(KEYS.get(1))))))
        .isEqualTo("duplicate_key");
    settle();
    assertThat(cluster.stored("orders")).hasSize(DOCUMENTS + 1);
  }

  @ParameterizedTest(name = "after {0} steps")
  @ValueSource(ints = {0, 8, 16, 24, 32, 40, 48})
  void collectionsThatComeAndGoDuringAMoveStayWithTheirGroup(int steps) {
    start(steps, KEYS.get(0));
    cluster.create("carts", KEYS.get(0));
    String move = cluster.submit(moveAllTo(2));
    for (int step = 0; step < steps; step++) cluster.step();
    cluster.create("reviews", "{shardKey: {author: 'hashed'}}");
    cluster.decide(new DropCollection("carts")).check();

    assertThat(cluster.await(move).state()).isEqualTo(Operation.DONE);
    settle();
    assertThat(cluster.collection("reviews").layout().chunks().toBson())
        .isEqualTo(cluster.collection("orders").layout().chunks().toBson());
    assertThat(cluster.collection("reviews").layout().chunks().chunks().get(0).shard())
        .isEqualTo(2);
    assertHoldsLatestAndNothingElse();
  }

  @Test
  void indexesThatDifferOnlyInOrderAreBothBuilt() {
    start(5, "{}");
    SimulatedLog catalog = cluster.log(TopicNames.CATALOG);
    for (String key : List.of("{a: 1, b: 1}", "{b: 1, a: 1}")) {
      catalog.append(
          new CatalogCommand.Submit(key, new Job.Index("orders", json("{key: %s}", key))), null);
    }
    cluster.settle();

    assertThat(cluster.collection("orders").queryable().indexes())
        .extracting(IndexSpec::name)
        .contains("a_1_b_1", "b_1_a_1");
  }

  @Test
  void theIndexThatKeepsASuccessorUniqueCannotBeDropped() {
    cluster = new Simulation(6);
    cluster.create("users", "{indexes: [{key: {email: 1}, unique: true}]}");
    cluster.submit(new Job.Reshard("users", json("{shardKey: {email: 1}}")));

    assertThatThrownBy(cluster.decide(new CatalogCommand.DropIndex("users", "email_1"))::check)
        .hasMessageContaining("Cancel that first");
  }

  @Test
  void aViewThatMakesMuchOfLittleIsFedInBoundedStepsAndMovesWhole() {
    cluster = new Simulation(7);
    cluster.create("posts", "{}");
    cluster.create(
        "tags", "{shardKey: {tags: 1}, view: {of: 'posts', pipeline: [{$unwind: '$tags'}]}}");
    cluster.settle();
    List<byte[]> posts =
        IntStream.range(0, 6)
            .mapToObj(
                id ->
                    bson(
                        "{_id: %d, text: '%s', tags: %s}",
                        id, "x".repeat(50_000), IntStream.range(0, 100).boxed().toList()))
            .toList();
    cluster
        .call(
            0,
            new WriteCommand.Insert(
                WriteCommand.Target.of(cluster.collection("posts").layout(), 0), posts))
        .check();
    assertThat(cluster.log(0).committed(ViewBacklog.EXTENT, StoredQueue.Extent.class)).isPresent();

    KeyRange all = cluster.collection("tags").layout().chunks().chunks().get(0).keys();
    assertThat(cluster.await(cluster.submit(new Job.Move("tags", List.of(all), 1, null))).state())
        .isEqualTo(Operation.DONE);
    cluster.settle();
    assertThat(cluster.stored("tags").size()).isEqualTo(600);
  }

  @Test
  void aMovingViewLearnsItsNewOwnersBeforeItsBaseTakesWritesAgain() {
    cluster = new Simulation(8);
    cluster.create("posts", "{}");
    cluster.create("copies", "{view: {of: 'posts'}}");
    cluster.settle();
    List<String> released = new ArrayList<>();
    cluster.damage(
        command -> {
          if (command instanceof SchemaCommand.Define define
              && define.collection().transfer() != null
              && define.collection().transfer().phase() == OperationPhase.CLEAN) {
            released.add(define.collection().name());
          }
          return command;
        });

    cluster.await(cluster.submit(new Job.MovePrimary(1, null)));
    assertThat(released.stream().distinct()).containsExactly("copies", "posts");
  }

  @Test
  void aConflictingOperationWaitsItsTurnAndAnotherDoesNot() {
    start(4, "{shardKey: {_id: 1}}");
    cluster.create("other", "{}");
    List<String> ids = List.of("move", "build", "elsewhere");
    List<Job> jobs =
        List.of(
            moveAllTo(1),
            new Job.Index("orders", json("{key: {user: 1}}")),
            new Job.Index("other", json("{key: {a: 1}}")));
    SimulatedLog catalog = cluster.log(TopicNames.CATALOG);
    for (int at = 0; at < ids.size(); at++) {
      catalog.append(new CatalogCommand.Submit(ids.get(at), jobs.get(at)), null);
    }
    catalog.run(Integer.MAX_VALUE / 2, false);

    assertThat(ids)
        .extracting(id -> cluster.operation(id).phase())
        .containsExactly(OperationPhase.COPY, OperationPhase.WAITING, OperationPhase.WORKING);
    assertThat(ids).extracting(id -> cluster.await(id).state()).containsOnly(Operation.DONE);
  }
}
