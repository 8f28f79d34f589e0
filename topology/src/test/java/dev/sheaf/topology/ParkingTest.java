package dev.sheaf.topology;

import static dev.sheaf.topology.NodeCluster.json;
import static dev.sheaf.topology.NodeCollection.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.layout.CollectionLayout.DocumentLocation;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CopyCommand;
import dev.sheaf.topology.log.SchemaCommand;
import dev.sheaf.topology.log.SourceCommand;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.TopicListing;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Commands that fail or take long, and what the rest of the cluster does meanwhile. */
class ParkingTest {
  /** Shard 0 has the ids below 100, and shard 1 the others. */
  private static final String SPLIT =
      "{'shardKey': {'_id': 1}, 'splitPoints': [{'_id': 100}], 'source': {'topic': '$name'}}";

  @TempDir private static Path directory;
  private static NodeCluster cluster;
  private NodeCollection users;
  private int low;

  @BeforeAll
  static void start() {
    cluster = new NodeCluster(directory);
    cluster.start(1);
    cluster.awaitSpread();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @BeforeEach
  void create() throws Exception {
    users = cluster.create(SPLIT);
    cluster.createTopic(users.name(), 1);
    users.insert("{'_id': 1}");
    low =
        users
            .counted("{'_id': 1}")
            .getDocument("meta")
            .getArray("shards")
            .get(0)
            .asNumber()
            .intValue();
  }

  /** Stores one document, and then throws at a second that is not BSON. */
  private Command poison() {
    CollectionLayout layout = layout();
    byte[] good = Documents.bytesOf(json("{'_id': 2}"));
    byte[] broken = {9, 0, 0, 0, 3, 'a'};
    return new SourceCommand.Take(
        new SourceCommand.Origin(layout.id(), "topic-id", 0, null),
        layout.chunks().version(),
        0,
        2,
        List.of(
            new SourceCommand.Change(0, good, false), new SourceCommand.Change(1, broken, false)),
        List.of());
  }

  private CollectionLayout layout() {
    return cluster.layoutOf(users.name());
  }

  @Test
  void aCommandThatThrowsParksItsShardAloneUntilItIsSkipped() {
    cluster.command(low, poison());
    BsonDocument parked = cluster.awaitParked(low);
    assertThat(text(parked)).contains("command_failed", "Take failed");

    users.insert("{'_id': 100}");
    assertThatThrownBy(() -> users.insert("{'_id': 3}"))
        .isInstanceOfSatisfying(
            Refusal.class, refusal -> assertThat(refusal.codeName()).isEqualTo("shard_parked"));
    assertThatThrownBy(users::sync).hasMessageContaining("is parked");
    assertThat(users.contents()).isEqualTo("[{'_id':1},{'_id':100}]");
    assertThatThrownBy(() -> cluster.skip(low, json("{'offset': 0}")))
        .hasMessageContaining("not parked at offset 0");

    cluster.skip(low, parked);
    users.insert("{'_id': 4}");
    assertThat(users.contents()).isEqualTo("[{'_id':1},{'_id':3},{'_id':4},{'_id':100}]");
  }

  @Test
  void theCatalogParksToo() {
    cluster.command(TopicNames.CATALOG, new SchemaCommand.Drop(999_999, false));
    BsonDocument parked = cluster.awaitParked(TopicNames.CATALOG);

    users.insert("{'_id': 2}");
    assertThatThrownBy(() -> cluster.create("{}")).hasMessageContaining("The catalog is parked");
    cluster.skip(TopicNames.CATALOG, parked);
    assertThat(cluster.create("{}").count("{}")).isZero();
  }

  /** A skipped marker makes committed commands vanish, or aborted ones appear. */
  @Test
  void aCommandFromAnotherShardThatIsMissingOrRepeatedStopsReadsToo() {
    int sender = 1000;
    for (long number : List.of(1L, 3L, 3L)) {
      byte[] sequenceHeader = ByteBuffer.allocate(12).putInt(sender).putLong(number).array();
      cluster.command(low, new Command.Barrier(), new RecordHeader("postmark", sequenceHeader));
    }
    for (String cause : List.of("lost committed commands", "not committed")) {
      BsonDocument parked = cluster.awaitParked(low);
      assertThat(text(parked)).contains("commands_out_of_sequence", "shard 1000", cause);
      assertThatThrownBy(() -> users.counted(cluster.node(), "{}", ReadOptions.within(100)))
          .isInstanceOf(Refusal.class);
      cluster.skip(low, parked);
    }
    assertThat(users.count("{}")).isOne();
  }

  @Test
  void anUpdateThatIsSlowOnOneDocumentHoldsUpNoOtherShard() throws Exception {
    String steps =
        "{'$reduce': {'input': {'$range': [0, 3000]}, 'initialValue': 0, 'in': {'$add': ['$$value', %s]}}}";
    String slow = steps.formatted(steps.formatted("{'$add': ['$_id', 0]}"));
    var update =
        CompletableFuture.supplyAsync(
            () ->
                users.update(
                    "{'filter': {'_id': 1}, 'update': [{'$set': {'n': %s}}]}".formatted(slow)));
    await()
        .atMost(NodeCluster.PATIENCE)
        .pollInterval(Duration.ofMillis(10))
        .until(() -> update.isDone() || isAnyWorkerAlive());

    users.insert("{'_id': 100}");
    assertThat(isAnyWorkerAlive()).isTrue();
    assertThat(text(update.get())).contains("'modified':1");
    assertThat(users.count("{'n': 9000000}")).isOne();
  }

  private static boolean isAnyWorkerAlive() {
    return Thread.getAllStackTraces().keySet().stream()
        .anyMatch(thread -> thread.getName().equals("sheaf-slow-writes"));
  }

  private Optional<Uuid> idOfRejectedTopic() throws Exception {
    return Optional.ofNullable(
            cluster.admin().listTopics().namesToListings().get().get(cluster.rejectedTopic()))
        .map(TopicListing::topicId);
  }

  @Test
  void aDeadLetterWaitsForItsTopicAndStopsNothing() throws Exception {
    Optional<Uuid> deleted = idOfRejectedTopic();
    cluster.admin().deleteTopics(List.of(cluster.rejectedTopic())).all().get();
    // Until the broker has heard, the old topic would take the letter with it.
    await().until(() -> !idOfRejectedTopic().equals(deleted));
    users.produce(0, null, "not JSON");
    users.produce(0, null, "{'_id': 2}");
    users.sync();
    assertThat(users.count("{}")).isEqualTo(2);

    try (var letters = cluster.consumer()) {

      List<String> values = new ArrayList<>();
      await()
          .atMost(NodeCluster.PATIENCE)
          .pollInSameThread()
          .until(
              () -> {
                // If the broker made the topic again by itself, it has the default number of
                // partitions.
                letters.assign(
                    letters.partitionsFor(cluster.rejectedTopic()).stream()
                        .map(each -> new TopicPartition(each.topic(), each.partition()))
                        .toList());
                if (letters.assignment().isEmpty()) return false;
                letters.poll(Duration.ofMillis(100)).forEach(letter -> values.add(letter.value()));
                return values.contains("not JSON");
              });
    }
  }

  @Test
  void aViewThatIsDistrustedOrMissesARemovalIsFilledAgainWithItsIndexes() {
    NodeCollection view =
        cluster.create(
            "{'shardKey': {'_id': 'hashed'}, 'indexes': [{'key': {'n': 1}}], 'view': {'of': '%s'}}"
                .formatted(users.name()));
    assertThat(view.count("{}")).isOne();
    int id = cluster.layoutOf(view.name()).id();
    // A row that no base document gives.
    byte[] stray = Documents.bytesOf(json("{'_id': 5}"));
    DocumentLocation place = cluster.layoutOf(view.name()).place(stray);
    byte[] key =
        Arrays.copyOf(place.storedKey(), place.storedKey().length + 2 * KeyField.HASH_BYTES);
    cluster.command(
        place.shard(),
        new CopyCommand.RowBatch(
            id, null, List.of(new CopyCommand.Row(key, null, stray)), null, null));

    cluster.command(TopicNames.CATALOG, new CatalogCommand.DistrustView(id));
    await().atMost(NodeCluster.PATIENCE).until(() -> cluster.layoutOf(view.name()).id() != id);
    users.insert("{'_id': 2}");
    view.sync();
    assertThat(view.contents()).isEqualTo("[{'_id':1},{'_id':2}]");
    assertThat(cluster.node().indexes().list(view.name()))
        .extracting(IndexSpec::name)
        .contains("n_1");

    int refilled = cluster.layoutOf(view.name()).id();
    place = cluster.layoutOf(view.name()).place(stray);
    key = Arrays.copyOf(place.storedKey(), key.length);
    cluster.command(
        place.shard(),
        new CopyCommand.RowBatch(
            refilled, null, List.of(new CopyCommand.Row(key, stray, null)), null, null));
    await()
        .atMost(NodeCluster.PATIENCE)
        .until(() -> cluster.layoutOf(view.name()).id() != refilled);
    assertThat(view.count("{}")).isEqualTo(2);
  }
}
