package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.operator.Driver;
import dev.sheaf.engine.aggregate.operator.Meters;
import dev.sheaf.engine.aggregate.operator.PlanRun;
import dev.sheaf.engine.aggregate.operator.Workers;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.plan.QueryPlan;
import dev.sheaf.engine.aggregate.plan.ScanFragment;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.MemorySpill;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;

/** Runs pipelines over documents that are dealt to shards, which are merged two levels deep. */
public final class SplitDocuments {
  private static final int INSTANCES = 3;

  private final List<List<Keyed>> shards = new ArrayList<>();
  private final List<FieldPath> shardKey;

  /** Whatever the key, documents are in the order of the list, as if that were their stored key. */
  public SplitDocuments(List<BsonDocument> documents, int count, String... keyPaths) {
    shardKey = Stream.of(keyPaths).map(FieldPath::parse).toList();
    for (int shard = 0; shard < count; shard++) shards.add(new ArrayList<>());
    SortOrder byKey =
        new SortOrder(
            shardKey.stream().map(path -> new SortOrder.SortField(path, false)).toList(),
            Collation.SIMPLE,
            null);
    for (int i = 0; i < documents.size(); i++) {
      byte[] bson = Documents.bytesOf(documents.get(i));
      int shard = new Random(Arrays.hashCode(byKey.keyOf(bson))).nextInt(31 * count) % count;
      shards.get(shard).add(new Keyed(KeySpace.DOCUMENTS.key(1).signed(i).build(), bson));
    }
  }

  static QueryLimits limits(long bytes, MemorySpill spill) {
    return new QueryLimits(Deadline.never(), new MemoryBudget(bytes), spill);
  }

  public static QueryLimits ample() {
    return limits(MemoryBudget.DEFAULT_BYTES, new MemorySpill());
  }

  public List<BsonDocument> run(String pipeline) {
    return run(BsonArray.parse(pipeline), ample());
  }

  public List<BsonDocument> run(BsonArray pipeline, QueryLimits limits) {
    QueryPlan plan = QueryPlan.of(Pipeline.parse(pipeline), shardKey);
    ScanFragment sent =
        ScanFragment.fromBson(
            Documents.treeOf(Documents.bytesOf(plan.onShards().toBson())), Collation.SIMPLE);
    Exchange exchange = sent.fragment().exchange();
    try (PlanRun run = new PlanRun(limits, new Meters(false), Workers.NONE)) {
      List<RowStream<Keyed>> instances = new ArrayList<>();
      for (int instance = 0; instance < INSTANCES; instance++) {
        List<RowStream<Keyed>> local = new ArrayList<>();
        for (int shard = instance; shard < shards.size(); shard += INSTANCES) {
          local.add(onShard(shard, sent, run, limits));
        }
        RowStream<Keyed> merged = exchange.merge(local);
        instances.add(
            exchange instanceof Exchange.Partials
                ? run.collect(sent.fragment(), merged, receipt -> {})
                    .partials()
                    .map(Exchange::chunk)
                : merged);
      }
      return all(
          run.answer(plan, exchange.merge(instances)).map(each -> Documents.treeOf(each.value())));
    }
  }

  public static <T> List<T> all(RowStream<T> source) {
    List<T> items = new ArrayList<>();
    for (T item = source.next(); item != null; item = source.next()) items.add(item);
    return items;
  }

  /** Even shards run on rows, where the fragment can. The others run on vectors. */
  private RowStream<Keyed> onShard(int shard, ScanFragment scan, PlanRun run, QueryLimits limits) {
    FilterMatcher matcher = scan.match().filter().matcher(limits.deadline());
    List<Keyed> matches =
        shards.get(shard).stream().filter(each -> matcher.matches(each.value())).toList();
    if (shard % 2 == 0 && scan.afterOrder().isPresent()) {
      return run.byRows(
          scan,
          RowStream.of(
              matches.stream()
                  .map(each -> positioned(each, scan.order()))
                  .sorted(Keyed.BY_KEY)
                  .toList()));
    }
    Driver driver = run.driver(scan);
    driver.addStored(RowStream.of(matches));
    return driver.finish();
  }

  private static Keyed positioned(Keyed document, SortOrder sort) {
    KeyBuilder position = sort.appendKey(new KeyBuilder(), document.value());
    int storedKey = position.length();
    position.bytes(document.key());
    if (sort.endsDescending()) position.invertFrom(storedKey);
    return new Keyed(position.build(), document.value());
  }
}
