package dev.sheaf.engine.column;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.column.segment.SegmentFiles;
import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.column.table.BlockSize;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.MemorySpill;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeySpace;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What segments cost the store, the disk and the cache as a collection is written, scanned and
 * restarted.
 */
class ColumnUpkeepTest {
  private static final int DOCUMENTS = 4000;
  private static final int BLOCK_ROWS = 500;
  private static final long AMPLE_BYTES = 1 << 30;

  /** The journal's head. */
  private static final int READS_OF_ANY_SCAN = 1;

  private final BlockCache cache = cacheOf(AMPLE_BYTES);
  private final ColumnShard shard = filled(cache);

  @Test
  void theFirstScanAfterARestartReadsNoDocument() {
    shard.settle();
    shard.stored.restart();
    ColumnShard.ColumnSnapshot snapshot = shard.commit();
    String unwound =
        "[{$match: {'items.q': {$gt: 5}, tags: 'b'}}, {$unwind: '$items'}, {$group: {_id: '$o.kind', q: {$sum: '$items.q'}}}]";

    assertThat(
            readsFor(
                () ->
                    assertThat(count(snapshot, "{n: {$lt: 100}, absent: null, 'n.deeper': null}"))
                        .isEqualTo(100)))
        .isEqualTo(READS_OF_ANY_SCAN);
    assertThat(
            readsFor(
                () ->
                    assertThat(
                            snapshot
                                .aggregate(unwound, List.of(), ColumnShard.OWNED, AMPLE_BYTES)
                                .documents())
                        .hasSize(3)))
        .isEqualTo(READS_OF_ANY_SCAN);
  }

  @Test
  void writesThatNoSegmentHasAreSeenAfterACrash() {
    shard.settle();
    shard.put(17, numbered(-1));
    shard.delete(18);
    shard.commit();
    shard.stored.restart();

    ColumnShard.ColumnSnapshot snapshot = shard.commit();

    assertThat(count(snapshot, "{n: {$in: [-1, 17, 18, 19]}}")).isEqualTo(2);
    assertThat(count(snapshot, "{}")).isEqualTo(DOCUMENTS - 1);
  }

  @Test
  void aWriteCostsTheNextScanAFewReads() {
    shard.settle();
    shard.put(1, numbered(1));
    ColumnShard.ColumnSnapshot before = shard.settle();
    shard.put(17, numbered(-1));
    ColumnShard.ColumnSnapshot after = shard.commit();

    assertThat(readsFor(() -> assertThat(count(after, "{n: -1}")).isEqualTo(1))).isLessThan(6);
    assertThat(count(before, "{n: -1}")).isZero();
  }

  @Test
  void aStoreWithoutColumnsIsAnsweredAtOnceAndGainsThemStepByStep() {
    shard.stored.commitWithoutColumns();
    int written = 0;
    do {
      shard.put(written * 397 % DOCUMENTS, numbered(-1));
      written++;
      assertThat(count(shard.commit(), "{n: -1}")).isEqualTo(written);
      assertThat(count(shard.commit(), "{}")).isEqualTo(DOCUMENTS);
      shard.stored.step();
    } while (shard.commit().table().backlog().builtRows().isPresent());
    ColumnShard.ColumnSnapshot built = shard.settle();

    assertThat(readsFor(() -> count(built, "{n: -1}"))).isEqualTo(READS_OF_ANY_SCAN);
  }

  @Test
  void aRarePathOutlivesTheQueryThatTimedOutOnIt() {
    for (int id = 0; id < DOCUMENTS; id++) {
      shard.put(id, numbered(id).append(id % 250 == 1 ? "rare" : "usual", BsonBoolean.TRUE));
    }
    ColumnShard.ColumnSnapshot snapshot = shard.settle();
    int reads = readsOf();
    Deadline soon =
        Deadline.after(5, () -> readsOf() - reads > BLOCK_ROWS ? Long.MAX_VALUE / 2 : 0);
    QueryLimits limits = new QueryLimits(soon, new MemoryBudget(AMPLE_BYTES), new MemorySpill());
    Filter rare = Filter.parse(BsonDocument.parse("{rare: true}"));

    assertThatThrownBy(new ColumnScan(snapshot.table(), rare, ColumnShard.OWNED, limits)::count)
        .isInstanceOfSatisfying(
            Refusal.class, refusal -> assertThat(refusal.kind()).isEqualTo(Refusal.Kind.DEADLINE));
    shard.settle();
    shard.stored.restart();
    ColumnShard.ColumnSnapshot later = shard.commit();

    assertThat(readsFor(() -> assertThat(count(later, "{rare: true}")).isEqualTo(16)))
        .isEqualTo(READS_OF_ANY_SCAN);
    assertThat(shard.store.usage().openScans).hasValue(0);
  }

  @Test
  void damagedFilesAreNoticedAndWrittenAgain() {
    shard.settle();
    Random random = new Random(1);
    for (int round = 0; round < 40; round++) {
      assertThat(shard.damage(random)).isTrue();
      shard.stored.restart();
      assertThat(count(shard.commit(), "{n: {$gte: 7}, 'items.q': {$gte: 0}}"))
          .isEqualTo(DOCUMENTS - 7);
      shard.settle();
    }
    shard.stored.restart();
    ColumnShard.ColumnSnapshot mended = shard.commit();

    assertThat(readsFor(() -> count(mended, "{n: {$gte: 7}, 'items.q': {$gte: 0}}")))
        .isEqualTo(READS_OF_ANY_SCAN);
  }

  @Test
  void aDiskThatTakesNoFileOnlySlowsScans() {
    SegmentFiles full =
        new SegmentFiles() {
          @Override
          public boolean read(long segment, long offset, byte[] into) {
            return false;
          }

          @Override
          public boolean write(long segment, long offset, List<byte[]> pieces) {
            return false;
          }

          @Override
          public void delete(long segment) {}

          @Override
          public Set<Long> list() {
            return Set.of();
          }
        };
    ColumnShard onFullDisk = filled(new ColumnShard(cache, full, "{shardKey: {_id: 1}}"));
    onFullDisk.commit();
    for (int step = 0; step < 40; step++) onFullDisk.stored.step();

    assertThat(count(onFullDisk.commit(), "{n: {$lt: 100}}")).isEqualTo(100);
  }

  @Test
  void endlessUpdatesKeepDiskAndWorkInProportion() {
    shard.settle();
    long bytesAtRest = shard.fileBytes();
    int reads = readsOf();
    Random random = new Random(1);
    int writes = 5 * DOCUMENTS;
    for (int write = 1; write <= writes; write++) {
      shard.put(random.nextInt(DOCUMENTS), numbered(write));
      if (write % 200 != 0) continue;
      assertThat(count(shard.settle(), "{n: {$gte: 0}}")).isEqualTo(DOCUMENTS);
      assertThat(shard.fileBytes()).isLessThan(3 * bytesAtRest);
      assertThat(shard.stored.files().list()).hasSizeLessThan(3 * DOCUMENTS / BLOCK_ROWS);
    }
    // The test's own writes read each document twice.
    assertThat(readsOf() - reads).isLessThan(7 * writes);
  }

  @Test
  void aTrickleOfWritesLeavesFewSegments() {
    shard.settle();
    for (int id = DOCUMENTS; id < DOCUMENTS + 100; id++) {
      shard.put(id, numbered(id));
      shard.settle();
    }

    assertThat(shard.stored.files().list()).hasSizeLessThan(DOCUMENTS / BLOCK_ROWS + 8);
  }

  @Test
  void deletingOrDroppingACollectionFreesAllThatItsColumnsHeld() {
    assertThat(count(shard.settle(), "{n: {$gte: 0}}")).isEqualTo(DOCUMENTS);
    for (int id = 0; id < DOCUMENTS / 2; id++) shard.delete(id);
    shard.settle();
    assertThat(shard.stored.files().list())
        .hasSizeLessThanOrEqualTo(DOCUMENTS / BLOCK_ROWS / 2 + 1);

    shard.stored.define(null);
    shard.commit();
    for (int id = 0; id < DOCUMENTS; id++) shard.delete(id);
    shard.settle();

    assertThat(shard.stored.files().list()).isEmpty();
    assertThat(
            shard.store.count(
                KeyRange.startingWith(KeySpace.COLUMNS.start(ColumnShard.COLLECTION))))
        .isZero();
    assertThat(cache.bytes()).isZero();
  }

  @Test
  void thousandsOfDistinctPathsTakeLittleDisk() {
    for (int id = 0; id < DOCUMENTS; id++) {
      BsonDocument wide = new BsonDocument("map", new BsonDocument("key" + id, new BsonInt32(id)));
      for (int field = 0; field < 150; field++) {
        wide.put("f" + (id + 7 * field) % 3000, new BsonInt32(field));
      }
      shard.put(id, wide);
    }
    ColumnShard.ColumnSnapshot snapshot = shard.settle();

    assertThat(shard.fileBytes()).isLessThan(100L * DOCUMENTS);
    assertThat(count(snapshot, "{'map.key77': 77, f77: 0}")).isEqualTo(1);
  }

  @Test
  void aLargeValueDeepInOneDocumentIsNotKeptForEachLevel() {
    byte[] noise = new byte[200_000];
    new Random(1).nextBytes(noise);
    BsonDocument deep = new BsonDocument("a", new BsonBinary(noise));
    for (int level = 0; level < 90; level++) deep = new BsonDocument("a", deep);
    ColumnShard few = new ColumnShard(cache);
    for (int id = 0; id <= 100; id++) few.put(id, id == 1 ? deep : numbered(id));

    assertThat(count(few.settle(), "{'a.a': {$exists: true}}")).isEqualTo(1);
    assertThat(few.fileBytes()).isLessThan(6L * noise.length);
  }

  @Test
  void aReaderThatUpkeepOvertookFarBehindReadsTheDocuments() {
    ColumnShard.ColumnSnapshot behind = shard.commit();
    shard.put(0, numbered(-1));
    shard.commit();
    for (int step = 0; step < 3; step++) shard.stored.step();
    int gets = shard.store.usage().gets.get();

    assertThat(count(behind, "{n: {$gte: 0}}")).isEqualTo(DOCUMENTS);
    assertThat(shard.store.usage().gets).hasValue(gets + READS_OF_ANY_SCAN);
  }

  @Test
  void documentsThatComeAndGoWithNoDefinitionLeaveNothing() {
    shard.stored.define(null);
    shard.commit();
    for (int id = 0; id < DOCUMENTS; id++) shard.delete(id);
    shard.commit();
    shard.settle();

    assertThat(
            shard.store.count(
                KeyRange.startingWith(KeySpace.COLUMNS.start(ColumnShard.COLLECTION))))
        .isZero();
  }

  @Test
  void aCollectionLargerThanTheCacheIsReadFromItsFiles() {
    BlockCache small = cacheOf(3000);
    ColumnShard large = filled(small);
    ColumnShard.ColumnSnapshot snapshot = large.settle();
    int reads = large.store.usage().gets.get();

    assertThat(count(snapshot, "{n: {$ne: 100}}")).isEqualTo(DOCUMENTS - 1);
    assertThat(large.store.usage().gets).hasValue(reads + READS_OF_ANY_SCAN);
    assertThat(small.bytes()).isLessThanOrEqualTo(3000);
  }

  @ParameterizedTest(name = "{0} bytes")
  @ValueSource(longs = {AMPLE_BYTES, 60_000})
  void readersOnManyThreadsEachSeeTheirOwnCommitBesideUpkeep(long budget) throws Exception {
    ColumnShard busy = filled(cacheOf(budget));
    ExecutorService readers = Executors.newFixedThreadPool(4);
    try {
      List<Future<Long>> counts = new ArrayList<>();
      List<Future<Boolean>> steps = new ArrayList<>();
      for (int written = 0; written < 200; written++) {
        ColumnShard.ColumnSnapshot snapshot = busy.commit();
        counts.add(readers.submit(() -> snapshot.scan("{n: {$lt: 0}}").count()));
        steps.add(readers.submit(busy.stored::step));
        for (int i = 0; i < 15; i++) busy.put((15 * written + i) * 7 % DOCUMENTS, numbered(-1));
      }
      for (int written = 0; written < counts.size(); written++) {
        assertThat(counts.get(written).get()).isEqualTo(15L * written);
        steps.get(written).get();
      }
    } finally {
      readers.shutdownNow();
    }
  }

  private static BlockCache cacheOf(long budget) {
    return new BlockCache(budget, new BlockSize(BLOCK_ROWS, AMPLE_BYTES));
  }

  private static ColumnShard filled(BlockCache cache) {
    return filled(new ColumnShard(cache));
  }

  private static ColumnShard filled(ColumnShard shard) {
    for (int id = 0; id < DOCUMENTS; id++) shard.put(id, numbered(id));
    return shard;
  }

  private static BsonDocument numbered(int number) {
    return BsonDocument.parse(
        "{n: %d, o: {kind: 'k%d'}, tags: ['a', 'b'], items: [{q: 1}, {q: %d}]}"
            .formatted(number, Math.floorMod(number, 3), Math.floorMod(number, 10)));
  }

  private static long count(ColumnShard.ColumnSnapshot snapshot, String filter) {
    return snapshot.scan(Filter.parse(BsonDocument.parse(filter)), ColumnShard.OWNED).count();
  }

  private int readsFor(Runnable work) {
    int before = readsOf();
    work.run();
    return readsOf() - before;
  }

  private int readsOf() {
    return shard.store.usage().gets.get() + shard.store.usage().steps.get();
  }
}
