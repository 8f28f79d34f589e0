package dev.sheaf.engine.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.column.MemoryColumns;
import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.column.table.BlockSize;
import dev.sheaf.engine.column.table.ShardColumns;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.layout.Layouts;
import dev.sheaf.engine.layout.Periods;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.MemorySpill;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.Documents;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Queries that name periods read only those, and stay right while documents change period. */
class PeriodScanTest {
  private static final long DAY = 86_400_000;
  private static final int DAYS = 100;
  private static final int IDS = 24_000;

  private final CollectionLayout layout =
      Layouts.define("{shardKey: {k: 'hashed'}, timePartition: {field: 'at', every: 'day'}}", 1);
  private final MemoryColumns stored =
      new MemoryColumns(0, new BlockCache(64 << 20, new BlockSize(2000, 1 << 20)));
  private final Map<Integer, byte[]> documents = new HashMap<>();

  private final Random random = new Random(1);

  private record PeriodSnapshot(
      int shard, KeyValues store, CollectionLayout layout, ShardColumns columns, long documents)
      implements ShardSnapshot {
    @Override
    public CollectionLayout layout(int collection) {
      return layout;
    }

    @Override
    public long documents(int collection) {
      return documents;
    }

    @Override
    public void close() {}
  }

  @Test
  void columnsOfPeriodsFollowWritesAndHoldNoOtherPeriod() {
    for (int id = 0; id < IDS; id++) write(id, someTime());

    Set<String> paths = new HashSet<>();
    for (int round = 0; round < 6; round++) {
      PeriodSnapshot snapshot = commit(round % 3 == 0);
      long from = 5 * DAY + DAY / 2;
      paths.add(check(snapshot, List.of(from, from + 30 * DAY)));
      paths.add(check(snapshot, List.of(-40 * DAY, -25 * DAY - 1, -25 * DAY + 1, -9 * DAY)));
      long start = random.nextLong(-DAYS * DAY / 2, 20 * DAY);
      paths.add(check(snapshot, List.of(start, start + random.nextLong(30 * DAY))));
      paths.add(
          check(
              snapshot,
              round % 2 == 0 ? List.of(start, Long.MAX_VALUE) : List.of(Long.MIN_VALUE, start)));
      paths.add(check(snapshot, List.of(from, from + DAY)));
      paths.add(check(snapshot, List.of(from, from + DAY / 20)));
      for (int left = 1500; left > 0; left--) {
        write(random.nextInt(IDS), random.nextInt(5) == 0 ? null : someTime());
      }
    }
    assertThat(paths).containsExactlyInAnyOrder("columns", "periods");
    assertThat(stored.store().usage().openScans).hasValue(0);
  }

  @Test
  void aPageOrAWalkOverWholeDocumentsStaysInItsPeriods() {
    for (int id = 0; id < IDS; id++) write(id, new BsonDateTime(id % DAYS * DAY));
    PeriodSnapshot snapshot = commit(true);
    ScanPlanner planner = planner(filterOf(List.of(10 * DAY, 30 * DAY)));
    int named = IDS / DAYS * 20;

    OrderedScan page = planner.ordered(snapshot, layout, null, 2000);
    assertThat(TestShard.drain(page)).hasSize(2000).isSorted();
    assertThat(page.examined()).isEqualTo(named);
    try (UnorderedScan scan = planner.unordered(snapshot, layout)) {
      assertThat(Stream.generate(scan::nextRow).takeWhile(Objects::nonNull).count())
          .isEqualTo(named);
      assertThat(scan.examined()).isEqualTo(named);
    }
  }

  @Test
  void aSliverOfAPeriodTakesInRecentWritesOnlyIfItIsAskedForOften() {
    for (int id = 0; id < 8000; id++) write(id, new BsonDateTime(id * DAY / 2000));
    PeriodSnapshot snapshot = commit(false);

    List<String> paths =
        Stream.generate(() -> check(snapshot, List.of(DAY, DAY + DAY / 20))).limit(20).toList();

    assertThat(paths).startsWith("periods", "periods").endsWith("columns", "columns");
  }

  @Test
  void aPageOfMostPeriodsStopsEarly() {
    for (int id = 0; id < 5000; id++) write(id, new BsonDateTime(id % DAYS * DAY));

    OrderedScan page =
        planner(filterOf(List.of(DAY, Long.MAX_VALUE))).ordered(commit(true), layout, null, 10);

    assertThat(TestShard.drain(page)).hasSize(10);
    assertThat(page.examined()).isLessThan(20);
  }

  @Test
  void aFilterThatUndatedDocumentsCanMatchFindsThem() {
    for (int id = 0; id < 6000; id++) {
      write(id, id % 2 == 0 ? new BsonDateTime(id) : BsonNull.VALUE);
    }
    Filter filter = TestShard.filter("{$or: [{at: null}, {at: {$gte: {$date: 2}}}]}");

    try (UnorderedScan scan = planner(filter).unordered(commit(true), layout)) {
      assertThat(scan.count(Long.MAX_VALUE)).isEqualTo(5999);
    }
  }

  /** Gives the first word of the access path. Each pair of edges is a range of times. */
  private String check(PeriodSnapshot snapshot, List<Long> edges) {
    Filter times = filterOf(edges);
    Filter filter = new Filter.And(List.of(times, TestShard.filter("{n: {$lt: 50}}")));
    Periods periods = layout.periods().orElseThrow();
    long inNamedPeriods =
        documents.values().stream().filter(each -> isNamed(periods.of(each), edges)).count();
    FilterMatcher matcher = filter.matcher(Deadline.never());
    try (UnorderedScan scan = planner(filter).unordered(snapshot, layout)) {
      assertThat(scan.count(Long.MAX_VALUE))
          .as("%s", edges)
          .isEqualTo(documents.values().stream().filter(matcher::matches).count());
      assertThat(scan.examined()).as("%s", edges).isLessThanOrEqualTo(inNamedPeriods);
      return scan.accessPath().split(" ", 2)[0];
    }
  }

  private static boolean isNamed(long period, List<Long> edges) {
    for (int i = 0; i < edges.size(); i += 2) {
      long first = Math.floorDiv(edges.get(i), DAY);
      if (first <= period && period <= Math.floorDiv(edges.get(i + 1) - 1, DAY)) return true;
    }
    return false;
  }

  private static Filter filterOf(List<Long> edges) {
    BsonArray any = new BsonArray();
    for (int i = 0; i < edges.size(); i += 2) {
      BsonDocument range =
          new BsonDocument("$gte", new BsonDateTime(edges.get(i)))
              .append("$lt", new BsonDateTime(edges.get(i + 1)));
      any.add(new BsonDocument("at", range));
    }
    return Filter.parse(new BsonDocument("$or", any));
  }

  private BsonValue someTime() {
    return switch (random.nextInt(200)) {
      case 0 -> BsonNull.VALUE;
      case 1 -> new BsonString("2025-01-01");
      case 2 -> new BsonDateTime(random.nextBoolean() ? Long.MIN_VALUE : Long.MAX_VALUE - 1);
      default -> new BsonDateTime(random.nextLong(-DAYS * DAY / 2, DAYS * DAY / 2));
    };
  }

  /** A null time deletes the document. */
  private void write(int id, @Nullable BsonValue time) {
    BsonDocument document =
        new BsonDocument("_id", new BsonInt32(id)).append("k", new BsonInt32(id % 500));
    byte[] key = layout.place(Documents.bytesOf(document)).storedKey();
    document.put("n", new BsonInt32(random.nextInt(100)));
    byte[] bson = time == null ? null : Documents.bytesOf(document.append("at", time));
    stored.write(key, bson);
    documents.compute(id, (same, old) -> bson);
  }

  private PeriodSnapshot commit(boolean seals) {
    stored.define(layout);
    KeyValues snapshot = stored.commit();
    if (seals) stored.settle();
    return new PeriodSnapshot(0, snapshot, layout, stored.columns(), documents.size());
  }

  private static ScanPlanner planner(Filter filter) {
    QueryLimits limits =
        new QueryLimits(Deadline.never(), new MemoryBudget(64 << 20), new MemorySpill());
    return new ScanPlanner(filter, SortOrder.NONE, limits, Hint.NONE);
  }
}
