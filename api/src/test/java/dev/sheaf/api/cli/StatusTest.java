package dev.sheaf.api.cli;

import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Shared.class)
class StatusTest {
  @Test
  void itShowsInstancesShardsAndCollections(TestCluster cluster) {
    TestCollection orders = cluster.create(TestCluster.BY_USER).with(1200, n -> "{'user_id': 7}");

    String all = Run.of("status", "--url", cluster.next().url()).succeeded().out();
    String one = Run.of("status", orders.name(), "--url", cluster.next().url()).succeeded().out();

    cluster.all().forEach(client -> assertThat(all).containsPattern(client.url() + " +- +2 "));
    assertThat(all)
        .containsPattern("(?m)^5 +active +http://")
        .containsPattern(orders.name() + " +\\{\"user_id\":\"hashed\"} +1,200 +[\\d.]+ KiB ");
    assertThat(one).contains("CHUNKS").containsPattern("(?m)^\\d +1,200 ");
    assertThat(Run.of("status", "none", "--url", cluster.next().url()).complaint())
        .contains("There is no collection");
  }

  @Test
  void whatASourceOrAViewLacksIsAWarning() {
    List<StatusTables.Described> all =
        Stream.of(
                "{name: 'a', source: {status: {skipped: 3, warning: 'No id.'}}}",
                "{name: 'b', view: {status: {skipped: 1, reason: 'An array.', error: 'Away.'}}}",
                "{name: 'c', view: {status: {skipped: 0}}}")
            .map(collection -> new StatusTables.Described(json(collection), json("{}")))
            .toList();

    assertThat(StatusTables.warnings(all).toString())
        .isEqualToNormalizingNewlines(
            """
            COLLECTION  WARNING
            a           Source records gone before they were read: 3
            a           No id.
            b           Left out of the view: 1
            b           An array.
            b           Away.
            """);
  }

  @Test
  void anOutageIsFoundAndUsersTextCannotSteerTheTerminal() {
    BsonDocument cluster =
        json(
            """
            {shards: [
              {id: 0, state: 'active', active: 'a', standbys: ['b', 'c'], standbyLag: {b: 12},
               draining: false, zones: ['\\u001b[2J']},
              {id: 1, state: 'unavailable', active: null, standbys: [], standbyLag: {},
               draining: false, zones: []}]}
            """);

    assertThat(StatusTables.unserved(cluster)).containsExactly(1);
    assertThat(StatusTables.shards(cluster).toString())
        .isEqualToNormalizingNewlines(
            """
            SHARD  STATE        ACTIVE  STANDBYS               ZONES
            0      active       a       b (lag 12), c (lag -)  ?[2J
            1      unavailable  -       -                      -
            """);
  }
}
