package dev.sheaf.topology.placement.statistics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.route.ChunkMap;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.route.ShardKey;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.metadata.CollectionDefinitions;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.store.ChunkSizes;
import dev.sheaf.topology.store.DataSize;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.rocks.RocksDatabase;
import dev.sheaf.topology.store.rocks.RocksResources;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the sizes that are kept as writes come to a plain count, and cuts chunks by them. */
class ChunkSurveyTest {
  private static final int ID = 1;

  private final RocksResources rocks = new RocksResources(64 << 20);
  private @TempDir Path directory;
  private LocalCopy copy;
  private CollectionEntry entry;

  @AfterEach
  void close() {
    copy.close();
    rocks.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"{a: 1}", "{a: 'hashed'}", "{a: 1, _id: 'hashed'}"})
  void sizesStayExactThroughWritesSplitsMergesAndRestarts(String key) {
    open(key);
    Random random = new Random(key.hashCode());
    Map<ByteKey, byte[]> model = new HashMap<>();
    for (int step = 0; step < 150; step++) {
      for (int write = 0; write < 10; write++) {
        int id = random.nextInt(200);
        byte[] document = document(id, id / 3, random.nextInt(50));
        ByteKey stored = new ByteKey(entry.layout().place(document).storedKey());
        if (random.nextInt(4) == 0) {
          model.remove(stored);
          copy.state().delete(stored.bytes());
        } else {
          model.put(stored, document);
          copy.state().put(stored.bytes(), document);
        }
      }
      disturb(random);
      // Late, so that a base is found from a snapshot that later writes have left behind.
      checkLater(Map.copyOf(model), random);
    }
    assertThat(DataSize.held(copy.state(), ID)).isEqualTo(sizeOf(model.values().stream()));
  }

  private Runnable pendingCheck = () -> {};

  private void checkLater(Map<ByteKey, byte[]> model, Random random) {
    copy.commit(0);
    pendingCheck.run();
    RocksDatabase.Frozen frozen = copy.freeze();
    ChunkSizes sizes = copy.sizes().get(ID);
    int chunk = random.nextInt(entry.layout().chunks().chunks().size());
    KeyRanges keys = KeyRanges.of(sizes.storedKeys(chunk));
    DataSize expected =
        sizeOf(model.keySet().stream().filter(it -> keys.contains(it.bytes())).map(model::get));
    pendingCheck =
        () -> {
          assertThat(sizes.measure(chunk, frozen.store())).isEqualTo(expected);
          frozen.release().run();
        };
  }

  private void disturb(Random random) {
    ChunkMap map = entry.layout().chunks();
    ShardKey key = entry.layout().key();
    int choice = random.nextInt(30);
    if (choice < 3) {
      int id = random.nextInt(200);
      define(
          entry.withChunks(
              map.split(key, List.of(ChunkKeys.boundAt(key, document(id, id / 3, 0))))));
    } else if (choice == 3 && map.chunks().size() > 2) {
      define(
          entry.withChunks(
              map.merge(
                  new KeyRange(
                      map.chunks().get(1).keys().from(), map.chunks().get(2).keys().to()))));
    } else if (choice == 4) {
      pendingCheck.run();
      pendingCheck = () -> {};
      copy.commit(0);
      copy.close();
      copy = new LocalCopy(0, directory, rocks, new BlockCache(1 << 20), PurgePolicy.DEFAULT, 0);
    }
  }

  @Test
  void aCollectionThatStartsEmptyIsNeverScannedAndASplitForgetsOnlyItsOwnChunk() {
    open("{a: 'hashed'}");
    put(100, n -> n);
    assertThat(unknownChunks()).isZero();
    ShardKey key = entry.layout().key();
    define(
        entry.withChunks(
            entry
                .layout()
                .chunks()
                .split(key, List.of(ChunkKeys.boundAt(key, document(1, 1, 0))))));
    assertThat(unknownChunks()).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0, 2, 50", // Even keys are cut at the median.
    "0, 0, 4, 25 50 75",
    "10, 90, 4, 10 91", // A heavy key is set apart.
    "0, 98, 2, 99",
    "1, 99, 2, 1",
    "0, 99, 2, ''"
  })
  void aChunkIsCutIntoEvenPartsAndNeverInsideAKey(
      int heavyFrom, int heavyTo, int parts, String expected) {
    open("{a: 1}");
    put(100, n -> n >= heavyFrom && n <= heavyTo ? heavyFrom : n);
    KeyRange all = copy.sizes().get(ID).storedKeys(0);
    try (KeyValueIterator documents = copy.state().scan(all.from(), all.to(), false)) {
      List<BsonDocument> bounds =
          SplitPoints.within(
              documents, entry.layout().key(), DataSize.held(copy.state(), ID).bytes(), parts);
      assertThat(
              bounds.stream()
                  .map(it -> "" + it.getInt32("a").getValue())
                  .collect(Collectors.joining(" ")))
          .isEqualTo(expected);
    }
  }

  private long unknownChunks() {
    ChunkSizes sizes = copy.sizes().get(ID);
    return IntStream.range(0, entry.layout().chunks().chunks().size())
        .filter(it -> sizes.known(it).isEmpty())
        .count();
  }

  private void open(String key) {
    copy = new LocalCopy(0, directory, rocks, new BlockCache(1 << 20), PurgePolicy.DEFAULT, 0);
    String slots = key.startsWith("{a: 'hashed'") ? ", initialChunks: 4" : "";
    define(
        CollectionDefinitions.define(
            ID, "c", BsonDocument.parse("{shardKey: " + key + slots + "}"), ClusterPlan.first(1)));
  }

  private void define(CollectionEntry changed) {
    entry = changed;
    copy.state().write(KeyPrefix.COLLECTION.key(ID).build(), entry);
  }

  private void put(int count, IntUnaryOperator key) {
    for (int id = 0; id < count; id++) {
      byte[] document = document(id, key.applyAsInt(id), 0);
      copy.state().put(entry.layout().place(document).storedKey(), document);
    }
    copy.commit(0);
  }

  private static byte[] document(int id, int key, int padding) {
    return Documents.bytesOf(
        BsonDocument.parse("{_id: %d, a: %d, p: '%s'}".formatted(id, key, "x".repeat(padding))));
  }

  private static DataSize sizeOf(Stream<byte[]> documents) {
    return documents.map(it -> new DataSize(1, it.length)).reduce(DataSize.NONE, DataSize::plus);
  }
}
