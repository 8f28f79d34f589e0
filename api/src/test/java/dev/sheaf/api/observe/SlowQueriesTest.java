package dev.sheaf.api.observe;

import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.sheaf.api.Client;
import dev.sheaf.api.Json;
import dev.sheaf.api.Shared;
import dev.sheaf.api.SlowRead;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.engine.query.scatter.ReadObserver.ReadReport;
import dev.sheaf.engine.query.scatter.ShardReport;
import dev.sheaf.engine.route.ShardRoute;
import dev.sheaf.topology.cluster.PeerCall.Network;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.slf4j.LoggerFactory;

@ExtendWith(Shared.class)
class SlowQueriesTest {
  private final Logger logger = (Logger) LoggerFactory.getLogger(SlowQueries.class);
  private final ListAppender<ILoggingEvent> log = new ListAppender<>();
  private final SlowQueries slow =
      new SlowQueries(
          new Network(
              "http://here",
              (instance, route, request, deadline) -> {
                throw new IOException("unreachable");
              }),
          Duration.ofMillis(100));

  @BeforeEach
  void listen() {
    log.start();
    logger.addAppender(log);
    logger.setAdditive(false);
  }

  @AfterEach
  void stopListening() {
    logger.detachAppender(log);
    logger.setAdditive(true);
  }

  private static ReadReport read(long millis, BsonDocument request) {
    List<ShardReport> shards =
        List.of(
            new ShardReport(0, "http://here", "", 5, 1, 1_000_000),
            new ShardReport(3, "http://there", "rows", 70, 1, 90_000_000));
    ShardRoute route = new ShardRoute(false, List.of(0, 3), "");
    return new ReadReport("orders", "find", request, route, shards, millis * 1_000_000, null);
  }

  private BsonArray listed() {
    return new BsonArray(
        slow.list(List.of("http://here", "http://there"), CollectionScope.ALL).queries());
  }

  @Test
  void aSlowReadIsOneLineOfJsonThatNamesItsSlowestShard() {
    slow.ended(read(99, json("{}")));
    slow.ended(read(100, json("{filter: {id: 9007199254740993, a: 'x\\ny'}, cursor: 'abc'}")));

    assertThat(log.list).hasSize(1);
    String line = log.list.get(0).getFormattedMessage();
    assertThat(line).hasLineCount(1);
    assertThat(json(line))
        .containsAllEntriesOf(
            json(
                "{collection: 'orders', kind: 'find', tookMs: 100, routing: 'broadcast', shards:"
                    + " [0, 3], examined: 75, slowest: {shard: 3, tookMs: 90, accessPath: 'rows'}}"))
        .containsEntry(
            "request", Json.text("{\"filter\":{\"id\":9007199254740993,\"a\":\"x\\ny\"}}"));
  }

  @Test
  void whatIsKeptIsBounded() {
    BsonDocument large = new BsonDocument("filter", Json.text("é".repeat(10_000)));
    for (int i = 0; i < 150; i++) slow.ended(read(100 + i, large));

    assertThat(listed()).hasSize(100);
    BsonDocument newest = listed().get(0).asDocument();
    assertThat(Json.number(newest, "tookMs")).isEqualTo(249);
    assertThat(newest.getBoolean("truncated").getValue()).isTrue();
    assertThat(newest.getString("request").getValue()).hasSizeLessThan(4096);
  }

  @Test
  void everyInstanceListsAReadThatMissedItsDeadlineOnAnother(TestCluster cluster) {
    TestCollection collection = cluster.create("{}").with("{'n': 1}");

    SlowRead.run(collection, "too slow");

    for (Client client : cluster.all()) {
      assertThat(client.get("/v1/slow-queries").ok().getArray("queries"))
          .map(BsonValue::asDocument)
          .filteredOn(query -> query.get("collection").equals(Json.text(collection.name())))
          .singleElement()
          .satisfies(query -> assertThat(query.toJson()).contains("deadline_exceeded", "too slow"));
    }
  }
}
