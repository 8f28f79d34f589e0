package dev.sheaf.api.observe;

import static dev.sheaf.api.Eventually.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Client;
import dev.sheaf.api.Json;
import dev.sheaf.api.Shared;
import dev.sheaf.api.SlowRead;
import dev.sheaf.api.SourceTopic;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Shared.class)
class MetricsTest {
  private static final Pattern SERIES = Pattern.compile("sheaf_\\w+");

  private final TestCluster cluster;

  MetricsTest(TestCluster cluster) {
    this.cluster = cluster;
  }

  /** The values of the series with these labels, on all instances. */
  private List<Double> series(String name, String... labels) {
    return cluster.all().stream()
        .flatMap(client -> client.get("/metrics").text().lines())
        .filter(line -> line.startsWith(name + "{") && Stream.of(labels).allMatch(line::contains))
        .map(line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1)))
        .toList();
  }

  private long sum(String name, String... labels) {
    return series(name, labels).stream().mapToLong(Double::longValue).sum();
  }

  private static String label(String name, Object value) {
    return "%s=\"%s\"".formatted(name, value);
  }

  @Test
  void everyInstanceNamesEveryShardAndOneServesIt() {
    for (int shard = 0; shard < TestCluster.SHARDS; shard++) {
      String label = label("shard", shard);
      await()
          .untilAsserted(
              () -> {
                assertThat(series("sheaf_shard_active", label))
                    .containsExactlyInAnyOrder(1., 0., 0.);
                assertThat(series("sheaf_shard_lag_records", label)).hasSize(1);
                assertThat(series("sheaf_standby_lag_records", label)).isNotEmpty();
              });
    }
  }

  @Test
  void theTextIsWellFormed() {
    Client.HttpReply reply = cluster.next().get("/metrics");

    assertThat(reply.header("Content-Type")).startsWith("text/plain; version=0.0.4");
    assertThat(reply.text().lines().filter(line -> line.startsWith("# TYPE")))
        .doesNotHaveDuplicates()
        .contains("# TYPE jvm_memory_used_bytes gauge");
    assertThat(reply.text().lines().filter(line -> !line.startsWith("#")))
        .allMatch(line -> line.matches("\\w+(\\{.*})? \\S+"));
  }

  @Test
  void theDashboardAndTheManualNameOnlySeriesThatExist(TestBroker broker) throws Exception {
    new SourceTopic(broker, "graphed").create();
    TestCollection fed = cluster.create("{'source': {'topic': 'graphed'}}").with("{'n': 1}");
    SlowRead.run(fed, "slow");

    for (String file : List.of("compose/grafana/dashboards/shards.json", "docs/monitoring.md")) {
      List<String> names =
          SERIES
              .matcher(Files.readString(Path.of("..", file)))
              .results()
              .map(MatchResult::group)
              .distinct()
              .toList();
      assertThat(names).isNotEmpty();
      await().untilAsserted(() -> assertThat(exposed()).as(file).containsAll(names));
    }
    fed.send("DELETE", "", "").ok();
  }

  private List<String> exposed() {
    return cluster.all().stream()
        .flatMap(client -> SERIES.matcher(client.get("/metrics").text()).results())
        .map(MatchResult::group)
        .distinct()
        .toList();
  }

  @Test
  void loadIsCountedOnTheShardThatBoreIt() {
    TestCollection orders = cluster.create(TestCluster.BY_USER).with(20, n -> "{'user_id': 7}");
    String own = label("collection", orders.name());
    int home = orders.meta("{'user_id': 7}").getArray("shards").get(0).asNumber().intValue();
    String shard = label("shard", home);
    String other = label("shard", (home + 1) % TestCluster.SHARDS);
    String targeted = label("routing", "targeted");
    String broadcast = label("routing", "broadcast");
    long routed = sum("sheaf_shard_queries_total", other, broadcast);
    long passedBy = sum("sheaf_shard_queries_total", other, targeted);
    long timed = sum("sheaf_shard_read_seconds_count", shard);

    orders.post("/find", "{'filter': {'user_id': 7}}", "Accept", "application/x-ndjson");
    orders.count("{}");

    await()
        .untilAsserted(
            () -> {
              assertThat(sum("sheaf_query_seconds_count", own, targeted)).isEqualTo(2);
              assertThat(sum("sheaf_shard_read_seconds_count", shard)).isEqualTo(timed + 2);
              assertThat(sum("sheaf_shard_reads_total", own, shard)).isEqualTo(3);
              assertThat(sum("sheaf_shard_reads_total", own, other)).isEqualTo(1);
            });
    assertThat(sum("sheaf_query_seconds_count", own, broadcast)).isEqualTo(1);
    assertThat(sum("sheaf_shard_queries_total", other, broadcast)).isEqualTo(routed + 1);
    assertThat(sum("sheaf_shard_queries_total", other, targeted)).isEqualTo(passedBy);
    assertThat(sum("sheaf_shard_writes_total", own, shard)).isEqualTo(20);
    assertThat(sum("sheaf_shard_documents", own, shard)).isEqualTo(20);
    assertThat(sum("sheaf_shard_documents", own, other)).isZero();
    assertThat(sum("sheaf_shard_bytes", own, shard)).isPositive();
  }

  @Test
  void neitherStrayNamesNorDroppedCollectionsLeaveSeries() {
    TestCollection dropped = cluster.create("{}");
    dropped.count("{}");
    dropped.send("DELETE", "", "").ok();
    cluster.next().post("/v1/collections/stray/find", "").problem(404);
    cluster.next().send("STRAY", "/stray", "").problem(404);

    String route = label("route", "/v1/collections/{collection}/find");
    await().until(() -> sum("sheaf_http_request_seconds_count", route, label("status", 404)) > 0);
    for (Client client : cluster.all()) {
      await().until(() -> !client.get("/metrics").text().contains('"' + dropped.name() + '"'));
      assertThat(client.get("/metrics").text()).doesNotContainIgnoringCase("stray");
    }
  }

  @Test
  void rejectedAndSkippedRecordsAreCounted(TestBroker broker) throws Exception {
    String topic = "observed";
    Map<String, Object> settings = new HashMap<>(broker.clients());
    settings.put("transactional.id", topic);
    try (Admin admin = Admin.create(new HashMap<>(broker.clients()));
        var producer =
            new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
      producer.initTransactions();
      producer.beginTransaction();
      send(producer, topic, "{}", "not JSON", "[1]");
      producer.commitTransaction();
      TestCollection fed = cluster.create("{'source': {'topic': '%s'}}".formatted(topic));
      await().until(() -> Json.number(fed.get("/rejected").ok(), "total") == 2);

      // An open transaction keeps its records from the reader, as a stop of Sheaf would.
      producer.beginTransaction();
      long last = send(producer, topic, "{}", "{}", "{}", "{}");
      var head = Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(last));
      admin.deleteRecords(head).all().get();
      producer.commitTransaction();
      await().until(() -> fed.count("{}") == 2);
      assertThat(fed.post("/sync", "").code(409)).isEqualTo("source_skipped");

      String own = label("collection", fed.name());
      BsonDocument status = fed.get("").ok().getDocument("source").getDocument("status");
      assertThat(sum("sheaf_shard_rejected_total", own)).isEqualTo(2);
      assertThat(sum("sheaf_shard_skipped_total", own))
          .isGreaterThanOrEqualTo(3)
          .isEqualTo(Json.number(status, "skipped"));
      await().until(() -> series("sheaf_source_lag_records", own).equals(List.of(0., 0., 0.)));
      fed.send("DELETE", "", "").ok();
    }
  }

  /** Gives the last one's offset. */
  private static long send(KafkaProducer<String, String> producer, String topic, String... values)
      throws Exception {
    long offset = -1;
    for (String value : values) {
      offset = producer.send(new ProducerRecord<>(topic, value)).get().offset();
    }
    return offset;
  }
}
