package dev.sheaf.api.cli;

import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.access.SecuritySettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(Shared.class)
class StatusCommandTest {
  @Test
  void itShowsInstancesShardsAndCollections(TestCluster cluster) {
    TestCollection orders = cluster.create(TestCluster.BY_USER).with(1200, n -> "{'user_id': 7}");

    String all = CommandRun.of("status", "--url", cluster.next().url()).succeeded().out();
    String one =
        CommandRun.of("status", orders.name(), "--url", cluster.next().url()).succeeded().out();

    cluster.all().forEach(client -> assertThat(all).containsPattern(client.url() + " +- +2 "));
    assertThat(all)
        .containsPattern("(?m)^5 +active +http://")
        .containsPattern(orders.name() + " +\\{\"user_id\":\"hashed\"} +1,200 +[\\d.]+ KiB ");
    assertThat(one).contains("CHUNKS").containsPattern("(?m)^\\d +1,200 ");
    assertThat(CommandRun.of("status", "none", "--url", cluster.next().url()).complaint())
        .contains("There is no collection");
  }

  @Test
  @Tag("slow")
  void aBrokenKeysFileIsShownAndFailsIt(TestBroker broker, @TempDir Path folder)
      throws IOException {
    Path file = folder.resolve("keys.json");
    String key = KeyFile.addTo(file, "ops", Role.READ, CollectionScope.ALL);
    SecuritySettings access = new SecuritySettings(new KeyFile(file), null, null);
    try (TestCluster cluster =
        new TestCluster(broker, "status", 1, access, url -> new Client(url).withKey(key))) {
      Client client = cluster.next();
      Files.writeString(file, Files.readString(file) + ",");
      await().until(() -> client.get("/v1/cluster").text().contains("keysError"));

      CommandRun run = CommandRun.of("status", "--url", client.url(), "--api-key", key);

      assertThat(run.complaint()).contains("keys file");
      assertThat(run.out()).containsPattern(client.url() + " +\\S+keys.json is not a keys file");
    }
  }

  @Test
  void whatASourceOrAViewLacksIsAWarning() {
    List<StatusTables.Described> all =
        Stream.of(
                "{name: 'a', source: {status: {skipped: 3, rejected: 2, warning: 'No id.'}}}",
                "{name: 'b', view: {status: {skipped: 1, reason: 'An array.', error: 'Away.'}}}",
                "{name: 'c', view: {status: {skipped: 0}}}")
            .map(collection -> new StatusTables.Described(json(collection), json("{}")))
            .toList();

    assertThat(StatusTables.warnings(all).toString())
        .isEqualToNormalizingNewlines(
            """
            COLLECTION  WARNING
            a           Source records gone before they were read: 3
            a           Source records rejected: 2. GET /v1/collections/a/rejected says why.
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
