package dev.sheaf.api.cli;

import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Json;
import dev.sheaf.api.Shared;
import dev.sheaf.api.SourceTopic;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(Shared.class)
class BackupTest {
  @TempDir Path folder;

  @Test
  void aBackupUnderWritesRestoresAndItsSourceGoesOnOnce(TestCluster cluster, TestBroker broker)
      throws Exception {
    SourceTopic topic = new SourceTopic(broker, "backed-up").create();
    topic.send("k", "{'_id': 'gone', 'user': 1, 'v': 5}").send("{\"_id\": \"gone\"}", null);
    TestCollection events =
        cluster.create(
            "{'shardKey': {'user': 'hashed'}, 'indexes': [{'key': {'v': 1}}], 'changes': true, 'source': {'topic': 'backed-up', 'version': 'v'}}");
    TestCollection view =
        cluster.create(
            "{'view': {'of': '%s', 'pipeline': [{'$group': {'_id': null, 'n': {'$sum': 1}}}]}}"
                .formatted(events.name()));
    List<String> batch =
        IntStream.range(0, 300)
            .mapToObj(n -> "{'user': %d, 'v': {'$numberLong': '1'}}".formatted(n))
            .toList();
    topic.sendAll(batch);
    view.post("/sync", "{}").ok();
    String url = cluster.next().url();

    CompletableFuture<CommandRun> backup =
        CompletableFuture.supplyAsync(
            () ->
                CommandRun.of(
                    "backup",
                    folder,
                    "--url",
                    url,
                    "--collections",
                    events.name() + "," + view.name()));
    int sent = batch.size();
    for (; !backup.isDone() && sent < 30_000; sent += batch.size()) topic.sendAll(batch);
    assertThat(backup.get().succeeded().out()).contains("of 2 collections");
    topic.sendAll(batch).send("k", "{'_id': 'gone', 'user': 2, 'v': 4}");
    events.post("/sync", "{}").ok();
    List<BsonValue> expected = events.sortedById();
    BsonDocument indexes = events.get("/indexes").ok();

    assertThat(CommandRun.of("restore", folder, "--url", url).complaint())
        .contains("exists", "--replace");
    CommandRun.of("restore", folder, "--url", url, "--replace").succeeded();

    view.post("/sync", "{}").ok();
    assertThat(events.sortedById()).hasSize(sent + batch.size()).isEqualTo(expected);
    assertThat(events.count("{'v': {'$type': 'long'}}")).isEqualTo(expected.size());
    assertThat(Json.numbers(view.sortedById(), "n")).containsExactly(expected.size());
    assertThat(events.get("/indexes").ok()).isEqualTo(indexes);
    assertThat(events.get("").ok().get("changes")).isEqualTo(BsonBoolean.TRUE);
  }

  @Test
  void aDamagedOrUnfinishedBackupStoresNothing(TestCluster cluster) throws IOException {
    TestCollection collection = cluster.create("{}").with(100, id -> "{'_id': %d}".formatted(id));
    String url = cluster.next().url();
    CommandRun.of("backup", folder, "--url", url, "--collections", collection.name()).succeeded();
    assertThat(CommandRun.of("backup", folder, "--url", url).complaint()).contains("not empty");
    collection.send("DELETE", "", "").ok();

    for (String name : List.of("0.pages.gz", "backup.json", "SHA256SUMS")) {
      byte[] whole = Files.readAllBytes(folder.resolve(name));
      Files.write(folder.resolve(name), Arrays.copyOf(whole, whole.length / 2));
      assertThat(CommandRun.of("restore", folder, "--url", url).complaint())
          .contains("Nothing was restored");
      Files.delete(folder.resolve(name));
      assertThat(CommandRun.of("restore", folder, "--url", url).complaint())
          .contains("Nothing was restored");
      Files.write(folder.resolve(name), whole);
    }
    collection.get("").problem(404);
    CommandRun.of("restore", folder, "--url", url).succeeded();
    assertThat(collection.count("{}")).isEqualTo(100);
  }

  @Test
  void anImportReplacesByIdEvenUnderAnotherShardKey(TestCluster cluster) throws IOException {
    TestCollection collection =
        cluster
            .create("{'shardKey': {'user': 'hashed'}}")
            .with(30, id -> "{'_id': %d, 'user': %1$d, 'old': true}".formatted(id));
    String lines =
        IntStream.range(0, 31)
            .mapToObj(
                id -> "{\"_id\": %d, \"user\": %d, \"x\": 1, \"x\": NaN}\n".formatted(id, id / 2))
            .collect(Collectors.joining());
    Path file =
        Files.writeString(
            folder.resolve("new.jsonl"), "{\"_id\": 4, \"user\": 9}\n" + lines + "{\"user\": 1}");

    CommandRun.of("import", collection.name(), file, "--upsert", "--url", cluster.next().url())
        .succeeded();

    assertThat(collection.sortedById()).hasSize(32).contains(json("{_id: 4, user: 2, x: NaN}"));
    assertThat(collection.count("{'old': true}")).isZero();
  }
}
