package dev.sheaf.topology;

import static dev.sheaf.topology.NodeCollection.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sheaf.engine.json.ParsedDocument;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.admin.BackupPage;
import dev.sheaf.topology.admin.Backups;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.postgres.Accounts;
import dev.sheaf.topology.postgres.Accounts.AccountEdit;
import dev.sheaf.topology.postgres.DebeziumFeed;
import dev.sheaf.topology.postgres.PostgresServer;
import dev.sheaf.topology.write.WriteRequest;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.assertj.core.api.AutoCloseableSoftAssertions;
import org.assertj.core.api.SoftAssertions;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Collections with a {@code debezium} source and no other setting equal a real table. */
@Tag("slow")
class PostgresMirrorTest {
  private static final long SEED = Long.getLong("sheaf.seed", 1);
  private static final int STATEMENTS = 300;

  private static final Set<AccountEdit> ALL = EnumSet.allOf(AccountEdit.class);

  /** Only a partition's order tells a unique index which of two rows had a value first. */
  private final String ordered = "ordered-" + UUID.randomUUID();

  private final String spread = "spread-" + UUID.randomUUID();
  private final Map<String, NodeCollection> mirrors = new LinkedHashMap<>();

  @Test
  void collectionsEqualTheTable(@TempDir Path directory) throws Exception {
    Optional<Path> binaries = PostgresServer.binaries();
    assumeTrue(
        binaries.isPresent() || Boolean.getBoolean("sheaf.postgres.required"),
        "PostgreSQL's initdb is neither on the PATH nor in /usr/lib/postgresql.");
    try (var softly = new AutoCloseableSoftAssertions();
        var server = new PostgresServer(binaries.orElseThrow());
        var accounts = new Accounts(server, SEED);
        var cluster = new NodeCluster(directory);
        var producer = cluster.producer(Map.of())) {
      cluster.createTopic(ordered, 1);
      cluster.createTopic(spread, 3);
      accounts.edit(100, EnumSet.of(AccountEdit.INSERT));
      int lastInSnapshot = accounts.insert();
      try (var feed = new DebeziumFeed(server, producer, List.of(ordered, spread))) {
        cluster.start(1);
        cluster.awaitSpread();
        createMirrors(cluster);
        feed.awaitRow(lastInSnapshot);
        new MirrorRun(cluster, accounts, feed, softly).allStages();
      }
    }
  }

  private void createMirrors(NodeCluster cluster) {
    String definition = "{'shardKey': %s, 'source': {'topic': '%s', 'format': 'debezium'}%s}";
    String unique =
        ", 'indexes': [{'key': {'tenant': 1, 'email': 1}, 'unique': true}]"
            + ", 'splitPoints': [{'tenant': 1}, {'tenant': 2}, {'tenant': 3}]";
    for (String key : List.of("_id", "region")) {
      String hashed = "{'%s': 'hashed'}".formatted(key);
      mirrors.put("by " + key, cluster.create(definition.formatted(hashed, ordered, "")));
      mirrors.put(
          "by %s from three partitions".formatted(key),
          cluster.create(definition.formatted(hashed, spread, "")));
    }
    mirrors.put(
        "with a unique index",
        cluster.create(definition.formatted("{'tenant': 1}", ordered, unique)));
  }

  private static Set<AccountEdit> allBut(AccountEdit first, AccountEdit... rest) {
    return EnumSet.complementOf(EnumSet.of(first, rest));
  }

  private final class MirrorRun {
    private final NodeCluster cluster;
    private final Accounts accounts;
    private final DebeziumFeed feed;
    private final SoftAssertions softly;

    MirrorRun(NodeCluster cluster, Accounts accounts, DebeziumFeed feed, SoftAssertions softly) {
      this.cluster = cluster;
      this.accounts = accounts;
      this.feed = feed;
      this.softly = softly;
    }

    void allStages() throws Exception {
      accounts.edit(
          STATEMENTS, allBut(AccountEdit.HAND_OVER_EMAIL, AccountEdit.UPDATE_PRIMARY_KEY));
      compare("a snapshot, inserts, updates and deletes");

      accounts.edit(STATEMENTS, allBut(AccountEdit.UPDATE_PRIMARY_KEY));
      compare("handovers of unique values");

      accounts.edit(STATEMENTS, ALL);
      cluster.stop(1);
      accounts.edit(STATEMENTS, ALL);
      cluster.start(1);
      cluster.awaitSpread();
      compare("changes of primary key and a restart");

      accounts.edit(STATEMENTS, ALL);
      restoreFromABackup();
      compare("a backup and a restore");

      accounts.edit(STATEMENTS, ALL);
      accounts.truncate();
      accounts.edit(100, EnumSet.of(AccountEdit.INSERT));
      accounts.edit(STATEMENTS, ALL);
      compare("a truncation");

      // Compaction keeps only a row's last event. That must hold its large column, and can come
      // after the event of a row that took its unique value.
      cluster.stop(1);
      accounts.logWholeRows();
      compactFromNowOn();
      accounts.edit(STATEMENTS, allBut(AccountEdit.HAND_OVER_EMAIL));
      awaitCompaction();
      cluster.start(1);
      cluster.awaitSpread();
      compare("a compaction of unread events");
    }

    private void compare(String stage) throws SQLException {
      feed.awaitRow(accounts.insert());
      List<String> table = accounts.documents().stream().map(MirrorRun::brief).toList();
      mirrors.forEach(
          (name, mirror) -> {
            mirror.sync();
            String what = "seed %d, the collection %s after %s".formatted(SEED, name, stage);

            softly
                .assertThat(mirror.documents().stream().map(MirrorRun::brief).toList())
                .as(what)
                .containsExactlyElementsOf(table);
            softly.assertThat(mirror.rejected().getArray("records")).as(what).isEmpty();
          });
    }

    /**
     * Backs the mirrors up while events are on their way, and puts restored ones in their place
     * after more have come.
     */
    private void restoreFromABackup() throws Exception {
      Node node = cluster.node();
      Backups.StartedBackup backup =
          node.backups()
              .start(
                  mirrors.values().stream().map(NodeCollection::name).toList(),
                  Deadlines.standard());
      accounts.edit(STATEMENTS, ALL);
      for (Backups.BackedUpCollection saved : backup.collections()) {
        BsonDocument definition = saved.definition().clone();
        definition.getDocument("source").put("paused", BsonBoolean.TRUE);
        node.collections().create("restored", definition);
        for (int shard = 0; shard < backup.shards(); shard++) {
          for (byte[] from = new byte[0]; from != null; ) {
            Backups.BackupPart part =
                node.backups().page(backup.backup(), saved.name(), shard, from);
            BackupPage page = Backups.decode(part.page(), BackupPage.class);
            List<ParsedDocument> documents =
                page.documents().stream()
                    .<ParsedDocument>map(each -> new ParsedDocument.Valid(each.document()))
                    .toList();
            assertThat(
                    node.writes()
                        .insert("restored", new WriteRequest.InsertRequest(documents), null)
                        .refused())
                .isEmpty();
            node.backups().remember("restored", page);
            from = part.next();
          }
        }
        node.sourceAdmin()
            .resume(
                "restored",
                saved.position().orElseThrow(),
                BsonDocument.parse("{source: {paused: false}}"),
                Deadlines.standard());
        node.collections()
            .rename(
                new CatalogCommand.RenameCollection("restored", saved.name(), true, false),
                Deadlines.standard());
      }
      node.backups().end(backup.backup());
    }

    /** With a hash for its large column, so that a failure can be read. */
    private static String brief(BsonValue document) {
      BsonDocument copy = Documents.shallowCopy(document.asDocument());
      copy.computeIfPresent("notes", (name, notes) -> new BsonInt32(notes.hashCode()));
      return text(copy);
    }

    /** Not sooner, since a compacted topic refuses a truncation's event, which has no key. */
    private void compactFromNowOn() throws Exception {
      List<AlterConfigOp> eager =
          List.of(
              set("cleanup.policy", "compact"),
              set("segment.ms", "200"),
              set("min.cleanable.dirty.ratio", "0"));
      cluster
          .admin()
          .incrementalAlterConfigs(
              Map.of(
                  new ConfigResource(ConfigResource.Type.TOPIC, ordered), eager,
                  new ConfigResource(ConfigResource.Type.TOPIC, spread), eager,
                  new ConfigResource(ConfigResource.Type.BROKER, ""),
                      List.of(set("log.cleaner.backoff.ms", "200"))))
          .all()
          .get();
    }

    private static AlterConfigOp set(String name, String value) {
      return new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
    }

    private void awaitCompaction() {
      await()
          .pollInSameThread()
          .atMost(NodeCluster.PATIENCE)
          .until(
              () -> {
                // Only a new record closes a segment, and only closed ones are compacted.
                accounts.edit(5, EnumSet.of(AccountEdit.INSERT));
                feed.awaitRow(accounts.insert());
                return !hasDeleteEvent(ordered) && !hasDeleteEvent(spread);
              });
    }

    private boolean hasDeleteEvent(String topic) {
      try (KafkaConsumer<String, String> consumer = cluster.consumer()) {
        List<TopicPartition> partitions =
            consumer.partitionsFor(topic).stream()
                .map(each -> new TopicPartition(topic, each.partition()))
                .toList();
        consumer.assign(partitions);
        Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
        while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
          for (ConsumerRecord<String, String> event : consumer.poll(Duration.ofMillis(100))) {
            if (event.value() != null && event.value().contains("\"op\":\"d\"")) return true;
          }
        }
        return false;
      }
    }
  }
}
