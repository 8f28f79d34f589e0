package dev.sheaf.engine.query;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.IndexBinding;
import dev.sheaf.engine.aggregate.plan.PlanNode;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.WaitingClient;
import dev.sheaf.engine.query.ReadResult.ReadPlan;
import dev.sheaf.engine.query.ReadResult.ShardPlan;
import dev.sheaf.engine.query.scatter.ReadObserver.ReadReport;
import dev.sheaf.engine.query.scatter.ReadRuntime;
import dev.sheaf.engine.query.scatter.Scatter;
import dev.sheaf.engine.query.scatter.ShardReport;
import dev.sheaf.engine.route.ShardRoute;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * One read under way: its deadline, its way to the shards, and what its answer says about itself.
 */
final class RunningRead {
  private final ReadRuntime readRuntime;
  private final String collection;
  private final Scatter.Policy policy;
  private final Deadline deadline;
  private final WaitingClient caller;
  private final long startNanos;
  private final BsonDocument asSent;
  private final ClusterDirectory cluster;
  private final QueryContext context;
  private final Variables variables;
  private @Nullable Scatter used;

  /** Starts the deadline, so make this before parsing the query. */
  RunningRead(
      ReadRuntime readRuntime,
      ClusterDirectory cluster,
      String collection,
      ReadOptions options,
      WaitingClient caller) {
    this.caller = caller;
    this.readRuntime = readRuntime;
    this.collection = collection;
    this.policy = options.policy(cluster);
    this.asSent = options.asSent();
    this.deadline = Deadline.after(options.timeoutMillis(), readRuntime.nanoClock());
    this.startNanos = readRuntime.nanoClock().getAsLong();
    caller.started(deadline);
    this.cluster = cluster;
    this.context = options.context();
    this.variables = context.variables(deadline);
    if (!context.collation().isSimple() && !cluster.runsFragments()) {
      throw Refusal.needsUpgrade("A collation");
    }
  }

  Collation collation() {
    return context.collation();
  }

  /**
   * The filter as every shard can take it: with its variables filled in, and its searches tied to
   * their indexes.
   */
  IndexBinding.BoundFilter bind(BsonDocument filter) {
    BsonDocument filled = variables.inFilter(filter);
    return bound(binding -> binding.inFilter(collection, filled));
  }

  BsonDocument bindProjection(BsonDocument projection) {
    return variables.inProjection(projection);
  }

  BsonArray bind(BsonArray pipeline) {
    BsonArray filled = variables.inPipeline(pipeline);
    return bound(binding -> binding.inPipeline(collection, filled));
  }

  private <T> T bound(Function<IndexBinding, T> bind) {
    try {
      return bind.apply(new IndexBinding(name -> cluster.collection(name, deadline), deadline));
    } catch (Refusal unknownHere) {
      // The index may be newer than what this instance knows of the collection.
      return bind.apply(new IndexBinding(name -> cluster.refreshed(name, deadline), deadline));
    }
  }

  Deadline deadline() {
    return deadline;
  }

  /** Waits until the caller has room for an answer of this size. */
  void makeRoom(long bytes) {
    caller.makeRoom(bytes, deadline);
  }

  /** Fetches a document. If the caller must wait for memory, it is dropped and fetched again. */
  RawBsonDocument withRoom(Supplier<RawBsonDocument> fetch) {
    RawBsonDocument atOnce = ifRoom(fetch.get());
    if (atOnce != null) return atOnce;
    makeRoom(Documents.MAX_BYTES);
    return fetch.get();
  }

  private @Nullable RawBsonDocument ifRoom(RawBsonDocument document) {
    return caller.takeRoom(document.getByteLength()) ? document : null;
  }

  /** Refuses if the collection does not exist. */
  Scatter scatter() {
    used = new Scatter(readRuntime, collection, deadline, policy);
    return used;
  }

  /** Does the work, and tells the observers how it went. */
  <R> R answer(String kind, Supplier<R> work) {
    R answer = begin(kind, work);
    end(kind, null);
    return answer;
  }

  /** The same for work that ends when its stream is closed. */
  DocumentStream stream(String kind, Supplier<DocumentStream> work) {
    return new ObservedStream(begin(kind, work), refusal -> end(kind, refusal));
  }

  private <R> R begin(String kind, Supplier<R> work) {
    try {
      return work.get();
    } catch (Refusal refusal) {
      end(kind, refusal);
      throw refusal;
    }
  }

  private void end(String kind, @Nullable Refusal refusal) {
    if (used == null || !used.hasRouted()) return;
    long nanos = readRuntime.nanoClock().getAsLong() - startNanos;
    String code =
        refusal == null
            ? null
            : deadline.isCancelled() && refusal.kind() == Refusal.Kind.DEADLINE
                ? "cancelled"
                : refusal.codeName();
    ReadReport report =
        new ReadReport(collection, kind, asSent, used.lastRoute(), used.reports(), nanos, code);
    readRuntime.tell(each -> each.ended(report));
  }

  /** The result of a read that has just gathered this value. */
  <T> ReadResult<T> resultOf(T value, Scatter scatter) {
    return resultOf(value, scatter, List.of());
  }

  /** The same for an aggregation, whose plan is a tree. */
  <T> ReadResult<T> resultOf(T value, Scatter scatter, List<PlanNode> tree) {
    return new ReadResult<>(
        value,
        meta(scatter),
        policy.explain() ? Optional.of(plan(scatter, tree)) : Optional.empty());
  }

  /** The same for a page that an earlier request gathered, and that {@code holder} has kept. */
  <T> ReadResult<T> heldResultOf(T value, ReadMeta first, String holder) {
    String reason =
        "no shard was asked: %s holds the result since its first page".formatted(holder);
    return new ReadResult<>(
        value,
        first.ofLaterPage(tookMillis()),
        policy.explain()
            ? Optional.of(new ReadPlan(reason, List.of(), List.of(), Filter.none()))
            : Optional.empty());
  }

  ReadMeta meta(Scatter scatter) {
    ShardRoute route = scatter.lastRoute();
    List<Integer> missing = scatter.missingShards();
    long skipped = scatter.skipped();

    return new ReadMeta(
        route.targeted() ? ReadMeta.Routing.TARGETED : ReadMeta.Routing.BROADCAST,
        route.shards(),
        scatter.examined(),
        tookMillis(),
        !missing.isEmpty() || skipped > 0,
        scatter.isStale(),
        skipped > 0 ? Optional.of(skipped) : Optional.empty(),
        policy.allowPartial() ? Optional.of(missing) : Optional.empty(),
        Optional.empty());
  }

  private long tookMillis() {
    return TimeUnit.NANOSECONDS.toMillis(readRuntime.nanoClock().getAsLong() - startNanos);
  }

  private static ReadPlan plan(Scatter scatter, List<PlanNode> tree) {
    return new ReadPlan(
        scatter.lastRoute().reason(),
        scatter.reports().stream()
            .sorted(Comparator.comparing(ShardReport::shard))
            .map(ShardPlan::of)
            .toList(),
        tree,
        scatter.lastFilter());
  }

  /** Tells how a stream ended, when it is closed. */
  static final class ObservedStream implements DocumentStream {
    private final DocumentStream documents;

    private final Consumer<@Nullable Refusal> onEnd;
    private @Nullable Refusal refusal;

    ObservedStream(DocumentStream documents, Consumer<@Nullable Refusal> onEnd) {

      this.documents = documents;
      this.onEnd = onEnd;
    }

    @Override
    public @Nullable BsonDocument next() {
      try {
        return documents.next();
      } catch (Refusal cause) {
        refusal = cause;
        throw cause;
      }
    }

    @Override
    public void close() {
      documents.close();
      onEnd.accept(refusal);
    }
  }
}
