package dev.sheaf.api.instance;

import static dev.sheaf.api.Json.each;
import static dev.sheaf.api.Json.json;
import static dev.sheaf.api.Json.number;
import static dev.sheaf.api.Json.numbers;
import static dev.sheaf.api.Json.texts;
import static dev.sheaf.api.TestCluster.BY_USER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Shared.class)
record ChunksTest(TestCluster cluster) {
  private static final String RANGED = "{'shardKey': {'a': 1}}";

  @Test
  void countsAndBytesFollowWritesSplitsAndMerges() {
    TestCollection items =
        cluster.create(RANGED).with(100, n -> "{'_id': %d, 'a': %d}".formatted(n, n));
    items.post("/chunks/split?wait=true", "{'at': {'a': 30}}").ok();
    assertThat(items.post("/chunks/split", "{'at': {'a': 30.0}}").ok())
        .isEqualTo(json("{chunks: 2}"));
    items.post("/delete", "{'filter': {'a': {'$gte': 90}}, 'multi': true}").ok();
    assertThat(numbers(chunksOf(items), "documents")).containsExactly(30, 60);

    items.post("/update", "{'filter': {'a': 0}, 'update': {'$set': {'b': 1}}}").ok();
    assertThat(numbers(chunksOf(items), "bytes")).containsExactly(30 * 21 + 7, 60 * 21);
    assertThat(each(chunksOf(items), "max"))
        .containsExactly(json("{a: 30}"), json("{a: {$maxKey: 1}}"));

    items
        .post("/chunks/merge", "{'min': {'a': {'$minKey': 1}}, 'max': {'a': {'$maxKey': 1}}}")
        .ok();
    assertThat(numbers(chunksOf(items), "documents")).containsExactly(90);
  }

  @Test
  void aHashedKeyIsSplitAndMovedByItsRealValue() {
    TestCollection users =
        cluster
            .create("{'shardKey': {'u': 'hashed'}, 'initialChunks': 3}")
            .with(300, "{'u': %d}"::formatted);
    users.post("/chunks/split", "{'at': {'u': 7}}").ok();
    assertThat(numbers(chunksOf(users), "documents")).hasSize(4).allMatch(count -> count < 300);
    BsonValue owner = users.meta("{'u': 7}").getArray("shards").get(0);
    users
        .post(
            "/chunks/move?wait=true",
            "{'key': {'u': 7}, 'to': %d}".formatted(owner.asNumber().intValue()))
        .ok();
    assertThat(users.post("/chunks/split", "{'at': {'u': [1]}}").code(400))
        .isEqualTo("invalid_split_point");
  }

  @Test
  void aRequestThatCannotBeMetNamesItsCure() {
    TestCollection items =
        cluster.create("{'shardKey': {'a': 1}, 'splitPoints': [{'a': 0}, {'a': 10}]}");
    assertThat(items.post("/chunks/split", "{'at': {'b': 1}}").detail(400)).contains("[a]");
    assertThat(items.post("/chunks/merge", "{'min': {'a': 0}, 'max': {'a': 5}}").detail(400))
        .contains("GET chunks");
    assertThat(items.post("/chunks/merge", "{'min': {'a': 10}, 'max': {'a': 0}}").code(400))
        .isEqualTo("invalid_merge");
    assertThat(
            items
                .post("/chunks/merge", "{'min': {'a': 0}, 'max': {'a': {'$maxKey': 1}}}")
                .detail(409))
        .contains("Move them");
    assertThat(items.post("/chunks/move", "{'key': {'a': 0}, 'to': 99}").detail(400))
        .contains("0 to 5");
    assertThat(items.post("/chunks/move", "{'to': 1}").detail(400)).contains("'key'");
    assertThat(cluster.create("{}").post("/chunks/split", "{'at': {}}").detail(400))
        .contains("reshard");
    cluster.unused().get("/chunks").problem(404);
    cluster.next().post("/v1/shards/99/drain", "{}").problem(404);
  }

  @Test
  void anUnshardedCollectionIsOneChunk() {
    TestCollection plain = cluster.create("{}").with(50, "{'n': %d}"::formatted);
    assertThat(numbers(chunksOf(plain), "documents")).containsExactly(50);
    assertThat(plain.get("/distribution").ok().getArray("hotKeys")).isEmpty();
  }

  @Test
  void theDistributionShowsTrafficAndTheKeyThatDrawsIt() {
    TestCollection users = cluster.create(BY_USER).with(300, "{'user_id': %d}"::formatted);
    for (int n = 0; n < 40; n++) users.count("{'user_id': 7}");
    int busy = users.meta("{'user_id': 7}").getArray("shards").get(0).asNumber().intValue();

    BsonDocument distribution = users.get("/distribution").ok();
    BsonArray shards = distribution.getArray("shards");
    assertThat(shards.stream().mapToInt(it -> number(it, "documents")).sum()).isEqualTo(300);
    assertThat(shards)
        .filteredOn(it -> rate(it, "readsPerSecond") > 0)
        .containsExactly(shards.get(busy));
    assertThat(shards).allMatch(it -> rate(it, "writesPerSecond") > 0);
    assertThat(each(distribution.getArray("hotKeys"), "key")).containsExactly(json("{user_id: 7}"));
    assertThat(distribution.getArray("warnings")).isEmpty();
  }

  @Test
  void onlyARisingRangedKeyIsWarnedOf() {
    TestCollection rising = cluster.create(RANGED).with(500, "{'a': %d}"::formatted);
    TestCollection mixed =
        cluster.create(RANGED).with(500, n -> "{'a': %d}".formatted(n * 7919 % 500));
    assertThat(texts(rising.get("/distribution").ok().getArray("warnings"), "code"))
        .containsExactly("rising_key");
    assertThat(mixed.get("/distribution").ok().getArray("warnings")).isEmpty();
  }

  @Test
  void aLargeShardedCollectionOnOneShardIsWarnedOf() {
    TestCollection misspelt = cluster.create(BY_USER).with(4000, "{'user': %d}"::formatted);
    assertThat(warningsOf(misspelt)).isEmpty();

    assertThat(warningsOf(misspelt.with(1000, "{'user': %d}"::formatted)))
        .singleElement()
        .asString()
        .contains("lopsided", "holds 100%", "the same 'user_id', or lack it");
    assertThat(warningsOf(misspelt.with(1000, "{'user_id': %d}"::formatted))).isEmpty();
    assertThat(warningsOf(cluster.create("{}").with(5000, "{'user': %d}"::formatted))).isEmpty();
  }

  private static List<BsonValue> warningsOf(TestCollection collection) {
    return collection.get("/distribution").ok().getArray("warnings");
  }

  private static double rate(BsonValue shard, String field) {
    return shard.asDocument().getNumber(field).doubleValue();
  }

  private static BsonArray chunksOf(TestCollection collection) {
    return collection.get("/chunks").ok().getArray("chunks");
  }
}
