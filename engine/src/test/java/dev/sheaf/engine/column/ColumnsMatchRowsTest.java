package dev.sheaf.engine.column;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.RowByRow;
import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.column.table.BlockSize;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random queries get the same answers from columns as from the row evaluator, to the last bit and
 * type, while documents are written, segments are sealed, merged, evicted and damaged, the shard
 * restarts, and older snapshots are still read.
 */
class ColumnsMatchRowsTest {
  private static final int ROUNDS = 10;
  private static final int QUERIES_PER_ROUND = 4;
  private static final String REFUSED = "refused";

  private Random random = new Random(0);

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("sheaf.seeds", 16));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void columnsNeverChangeAnAnswer(int seed) {
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    RandomDocuments documents = new RandomDocuments(random);
    RandomQueries queries = new RandomQueries(random, documents);
    int ids = seed % 2 == 0 ? 1400 : 150;
    long budget = new long[] {1L << 30, 1L << 30, 100L * ids, 2000}[random.nextInt(4)];
    BlockCache cache = new BlockCache(budget, new BlockSize(seed % 2 == 0 ? 700 : 24, 1 << 20));
    ColumnShard shard = new ColumnShard(cache);
    for (int id = 0; id < ids; id++) {
      if (random.nextInt(8) > 0) shard.put(id, documents.next());
    }
    if (seed % 4 == 3) shard.stored.commitWithoutColumns();
    List<ColumnShard.ColumnSnapshot> snapshots = new ArrayList<>();
    int answered = 0;
    for (int round = 0; round < ROUNDS; round++) {
      snapshots.add(shard.commit());
      disturb(shard, snapshots);
      if (random.nextBoolean()) snapshots.set(round, shard.commit());
      for (int query = 0; query < QUERIES_PER_ROUND; query++) {
        ColumnShard.ColumnSnapshot snapshot =
            snapshots.get(query < 3 ? round : random.nextInt(round + 1));
        KeyRanges ranges = random.nextInt(4) > 0 ? ColumnShard.OWNED : someRanges(ids);
        checkFind(snapshot, ranges, queries);
        if (check(snapshot, ranges, queries.grouping(), true)) answered++;
        if (check(snapshot, ranges, queries.pipeline(), false)) answered++;
      }
      assertThat(cache.bytes()).isLessThanOrEqualTo(budget);
      for (int left = random.nextInt(random.nextBoolean() ? 5 : ids / 2); left > 0; left--) {
        if (random.nextInt(4) == 0) shard.delete(random.nextInt(ids));
        else shard.put(random.nextInt(ids), documents.next());
      }
    }
    assertThat(answered).as("the pipelines that were not refused").isGreaterThan(ROUNDS);
    shard.stored.columns().close();
    assertThat(cache.bytes()).isZero();
    assertThat(shard.store.usage().openScans).hasValue(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"number", "text", "mixed"})
  void manyGroupsWhoseRowsLieTogetherAreRight(String field) {
    ColumnShard shard = new ColumnShard(new BlockCache(1L << 30));
    int key = 0;
    for (int id = 0; id < 20_000; id++) {
      // Runs give way to single rows, and keys come again.
      if (random.nextInt(id < 6000 ? 6 : 1) == 0) key = (key + 7) % 12_000;
      BsonValue number = new BsonInt32(key);
      BsonDocument document = new BsonDocument("number", number);
      document.put("text", new BsonString("k" + key));
      document.put("mixed", id % 3000 < 5 ? new BsonDouble(key) : number);
      shard.put(id, document);
    }
    String pipeline = "[{$group: {_id: '$%s', sum: {$sum: '$_id'}}}, {$sort: {_id: 1}}]";

    assertThat(check(shard.commit(), ColumnShard.WHOLE, pipeline.formatted(field), true)).isTrue();
  }

  private void disturb(ColumnShard shard, List<ColumnShard.ColumnSnapshot> snapshots) {
    switch (random.nextInt(6)) {
      case 0 -> {
        shard.stored.restart();
        Collections.fill(snapshots, shard.commit());
      }
      case 1 -> IntStream.range(0, 4).forEach(time -> shard.damage(random));
      case 2, 3 -> shard.stored.settle();
      default -> IntStream.range(0, random.nextInt(6)).forEach(time -> shard.stored.step());
    }
  }

  private void checkFind(
      ColumnShard.ColumnSnapshot snapshot, KeyRanges ranges, RandomQueries queries) {
    String json = random.nextInt(8) == 0 ? "{}" : queries.filter(2);
    Filter filter = Filter.parse(BsonDocument.parse(json));
    Supplier<List<Keyed>> rows = () -> snapshot.rows(filter, ranges);
    ColumnScan scan = snapshot.scan(filter, ranges);
    assertSame(json, scan::count, () -> (long) rows.get().size());

    FieldPath path = FieldPath.parse(queries.path());
    if (ColumnScan.canListDistinct(path)) {
      assertSame(
          "distinct " + path + " of " + json,
          () -> distinct(scan, path),
          () -> distinct(rows.get(), path));
    }

    String order = queries.sort();
    SortOrder sort = SortOrder.parse(BsonDocument.parse(order));
    int limit = 1 + random.nextInt(random.nextBoolean() ? 5 : 400);
    assertSame(
        "%s by %s in pages of %d".formatted(json, order, limit),
        () -> threePages(scan, sort, limit),
        () ->
            rows.get().stream()
                .map(row -> positionOf(row, sort))
                .sorted()
                .limit(3L * limit)
                .toList());
  }

  /**
   * Returns whether the pipeline gave an answer.
   *
   * @param readsAll whether every value that it computes is read. Others may fail only on rows.
   */
  private boolean check(
      ColumnShard.ColumnSnapshot snapshot, KeyRanges ranges, String json, boolean readsAll) {
    List<FieldPath> shardKey = random.nextBoolean() ? List.of() : List.of(FieldPath.parse("other"));
    long memory = readsAll && random.nextInt(4) == 0 ? 1 << 20 : MemoryBudget.DEFAULT_BYTES;
    List<BsonDocument> documents =
        snapshot.rows(Filter.all(), ranges).stream()
            .map(row -> Documents.treeOf(row.value()))
            .toList();
    Object expected = outcomeOf(() -> exactly(RowByRow.run(documents, BsonArray.parse(json))));
    Object found =
        outcomeOf(() -> exactly(snapshot.aggregate(json, shardKey, ranges, memory).documents()));
    if (readsAll || !expected.equals(REFUSED)) assertThat(found).as(json).isEqualTo(expected);
    return !expected.equals(REFUSED);
  }

  /** Unlike documents, these are equal only if the order and the types of all fields are. */
  private static List<String> exactly(List<BsonDocument> documents) {
    return documents.stream().map(document -> document.toJson(RandomQueries.EXACT)).toList();
  }

  private static void assertSame(String query, Supplier<?> columns, Supplier<?> rows) {
    assertThat(outcomeOf(columns)).as(query).isEqualTo(outcomeOf(rows));
  }

  private static Object outcomeOf(Supplier<?> query) {
    try {
      return query.get();
    } catch (Refusal refusal) {
      return REFUSED;
    }
  }

  private static List<ByteKey> threePages(ColumnScan scan, SortOrder sort, int limit) {
    List<ByteKey> positions = new ArrayList<>();
    for (int page = 0; page < 3 && positions.size() == page * limit; page++) {
      byte[] after = page == 0 ? null : positions.get(positions.size() - 1).bytes();
      scan.top(sort, limit, after).forEach(hit -> positions.add(new ByteKey(hit.position())));
    }
    return positions;
  }

  private static ByteKey positionOf(Keyed row, SortOrder sort) {
    KeyBuilder key = sort.appendKey(new KeyBuilder(), row.value());
    int length = key.length();
    key.bytes(row.key());
    return new ByteKey((sort.endsDescending() ? key.invertFrom(length) : key).build());
  }

  private static Set<ByteKey> distinct(ColumnScan scan, FieldPath path) {
    Set<ByteKey> values = new TreeSet<>();
    scan.distinct(path, value -> values.add(ByteKey.of(value)));
    return values;
  }

  private static Set<ByteKey> distinct(List<Keyed> rows, FieldPath path) {
    return rows.stream()
        .flatMap(row -> reached(new RawBsonDocument(row.value()), path.parts()))
        .map(ByteKey::of)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static Stream<BsonValue> reached(BsonValue value, List<String> path) {
    Stream<BsonValue> items = value.isArray() ? value.asArray().stream() : Stream.of(value);
    if (path.isEmpty()) return items;
    return items
        .filter(BsonValue::isDocument)
        .flatMap(item -> Stream.ofNullable(item.asDocument().get(path.get(0))))
        .flatMap(member -> reached(member, path.subList(1, path.size())));
  }

  private KeyRanges someRanges(int ids) {
    return KeyRanges.union(
        random
            .ints(3, 0, ids)
            .mapToObj(id -> new KeyRange(ColumnShard.keyOf(id), ColumnShard.keyOf(id + ids / 4)))
            .toList());
  }
}
