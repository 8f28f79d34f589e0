package dev.sheaf.engine.scan;

import dev.sheaf.engine.column.MemoryColumns;
import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.column.table.ShardColumns;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.layout.CollectionLayout.DocumentLocation;
import dev.sheaf.engine.layout.IndexEntries;
import dev.sheaf.engine.layout.Layouts;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.MemorySpill;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.store.MemoryStore;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.jspecify.annotations.Nullable;

/** One shard of one collection in memory. It may be given documents that it does not own. */
final class TestShard implements ShardSnapshot {
  private final int shard;
  private final MemoryColumns stored;
  private boolean isSealed;
  private final List<byte[]> owned = new ArrayList<>();
  private final CollectionLayout layout;

  Hint hint = Hint.NONE;
  final MemorySpill spill = new MemorySpill();
  QueryLimits limits = new QueryLimits(Deadline.never(), new MemoryBudget(64 << 20), spill);

  TestShard(CollectionLayout layout, int shard) {
    this.layout = layout;
    this.shard = shard;
    stored = new MemoryColumns(shard, new BlockCache(64 << 20));
    stored.define(layout);
  }

  /** The only shard, with a document for each id from 0. */
  static TestShard of(String definition, int count, Function<Integer, BsonDocument> fields) {
    TestShard only = new TestShard(Layouts.define(definition, 1), 0);
    for (int id = 0; id < count; id++) only.put(fields.apply(id).append("_id", new BsonInt32(id)));
    return only;
  }

  /** Call before the first read. */
  void put(BsonDocument document) {
    byte[] bson = Documents.bytesOf(document);
    DocumentLocation placement = layout.place(bson);
    layout.indexes().forEach(index -> IndexEntries.checkIndexable(layout, index, bson));
    stored.write(placement.storedKey(), bson);
    if (placement.shard() == shard) owned.add(bson);
  }

  /** Commits the first documents again, unchanged, so that the columns must take them in. */
  void rewrite(int count) {
    store();
    owned.stream().limit(count).forEach(each -> stored.write(layout.place(each).storedKey(), each));
    stored.commit();
  }

  OrderedScan ordered(String filter, String sort, byte @Nullable [] after, long wanted) {
    return planner(filter, sort).ordered(this, layout, after, wanted);
  }

  UnorderedScan unordered(String filter) {
    return planner(filter, "{}").unordered(this, layout);
  }

  UnorderedScan counting(String filter) {
    return planner(filter, "{}").counting(this, layout);
  }

  private ScanPlanner planner(String filter, String sort) {
    return new ScanPlanner(filter(filter), SortOrder.parse(BsonDocument.parse(sort)), limits, hint);
  }

  static Filter filter(String json) {
    return Filter.parse(BsonDocument.parse(json));
  }

  static List<ByteKey> drain(OrderedScan scan) {
    try (scan) {
      List<ByteKey> positions = new ArrayList<>();
      for (ScanRow row = scan.next(); row != null; row = scan.next()) {
        positions.add(new ByteKey(row.position()));
      }
      return positions;
    }
  }

  /** What each step of a write finds. */
  List<List<ByteKey>> matchesInSteps(String filter, int limit) {
    List<List<ByteKey>> steps = new ArrayList<>();
    byte[] after = null;
    do {
      WriteTargets.TargetBatch found =
          new WriteTargets(layout, layout.ownedKeys(shard), filter(filter), hint, Deadline.never())
              .next(store(), after, limit, () -> false);
      steps.add(found.storedKeys().stream().map(ByteKey::new).toList());
      after = found.resumeAfter();
    } while (after != null);
    return steps;
  }

  /** The plain way: the position of each owned document that matches, sorted. */
  List<ByteKey> expected(String filter, String sort) {
    FilterMatcher matcher = filter(filter).matcher(Deadline.never());
    RowOrder positions = new RowOrder(SortOrder.parse(BsonDocument.parse(sort)), layout);
    return owned.stream()
        .filter(matcher::matches)
        .map(document -> new ByteKey(positions.of(document, layout.place(document).storedKey())))
        .sorted()
        .toList();
  }

  CollectionLayout layout() {
    return layout;
  }

  @Override
  public CollectionLayout layout(int collection) {
    return layout;
  }

  @Override
  public long documents(int collection) {
    return owned.size();
  }

  @Override
  public int shard() {
    return shard;
  }

  @Override
  public MemoryStore store() {
    if (!isSealed) {
      stored.commit();
      stored.settle();
      isSealed = true;
    }
    return stored.store();
  }

  @Override
  public ShardColumns columns() {
    return stored.columns();
  }

  @Override
  public void close() {}
}
