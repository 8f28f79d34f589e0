package dev.sheaf.engine.query;

import com.github.benmanes.caffeine.cache.Cache;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.aggregate.operator.ForeignReads;
import dev.sheaf.engine.aggregate.operator.Meters;
import dev.sheaf.engine.aggregate.operator.PlanRun;
import dev.sheaf.engine.aggregate.operator.Workers;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.stage.ForeignRows;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.query.scatter.MergedStream;
import dev.sheaf.engine.query.scatter.Scatter;
import dev.sheaf.engine.query.scatter.ShardsDisrupted;
import dev.sheaf.engine.query.task.CountTask;
import dev.sheaf.engine.query.task.HeldPartitions;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.Collation;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * The reads of other collections that one try at an aggregation makes. If one is disrupted, the
 * whole try starts again. For one thread.
 */
final class NestedReads implements ForeignReads, AutoCloseable {
  /**
   * What an instance's aggregations have in common. {@code sizes} has the large collections' recent
   * sizes, by id.
   */
  record AggregateServices(
      HeldPartitions held,
      Cache<Integer, Long> sizes,
      Function<Deadline, QueryLimits> limits,
      long queryBytes) {}

  /** A smaller collection is counted afresh, since a few writes can change which join suits it. */
  private static final long MIN_REMEMBERED_SIZE = 1000;

  private final AggregateServices services;
  private final Function<String, Scatter> scatters;
  private final Deadline deadline;
  private final Collation collation;
  private final boolean isFirstTry;
  private final Map<String, Optional<Scatter>> known;
  private final Set<Runnable> closings = new HashSet<>();

  NestedReads(
      AggregateServices services,
      Function<String, Scatter> scatters,
      Deadline deadline,
      Collation collation,
      boolean isFirstTry) {
    this(services, scatters, deadline, collation, isFirstTry, new HashMap<>());
  }

  private NestedReads(
      AggregateServices services,
      Function<String, Scatter> scatters,
      Deadline deadline,
      Collation collation,
      boolean isFirstTry,
      Map<String, Optional<Scatter>> known) {
    this.services = services;
    this.scatters = scatters;
    this.deadline = deadline;
    this.collation = collation;
    this.isFirstTry = isFirstTry;
    this.known = known;
  }

  AggregateServices services() {
    return services;
  }

  /**
   * False once a try has failed. The next needs less of the other instances: it joins on no shard,
   * and merges on the router.
   */
  boolean isFirstTry() {
    return isFirstTry;
  }

  @Override
  public NestedReads branch() {
    return new NestedReads(services, scatters, deadline, collation, isFirstTry, known);
  }

  /**
   * Null for {@code $documents}, and for a collection that does not exist, which counts as empty.
   */
  @Nullable Scatter scatterOf(ForeignRows rows) {
    String collection = rows.collection();
    if (collection == null) return null;
    return known
        .computeIfAbsent(
            collection,
            name -> {
              try {
                return Optional.of(scatters.apply(name));
              } catch (Refusal refusal) {
                if (refusal.code() != ErrorCode.COLLECTION_NOT_FOUND) throw refusal;
                return Optional.empty();
              }
            })
        .orElse(null);
  }

  @Override
  public RowStream<Keyed> open(ForeignRows rows, Exchange end, boolean mayHold) {
    Scatter scatter = scatterOf(rows);
    if (scatter == null) {
      QueryLimits limits = services.limits().apply(deadline);
      PlanRun run = new PlanRun(limits, new Meters(false), Workers.NONE, branch());
      return closing(
          () -> {
            run.close();
            limits.memory().releaseAll();
          },
          () -> run.over(documentsOf(rows), rows.stages(), end),
          true);
    }
    scatter.refreshRounds();
    PipelineAttempt attempt =
        unlessDropped(
            () ->
                new PipelineAttempt(
                    scatter,
                    Pipeline.of(rows.stages(), collation),
                    new PipelineAttempt.PlanEnd(end, mayHold),
                    Hint.NONE,
                    branch()));
    return closing(
        attempt::close,
        () -> mayHold ? attempt.items() : attempt.items().atEnd(attempt::report),
        !mayHold);
  }

  @Override
  public long estimate(ForeignRows rows) {
    Scatter scatter = scatterOf(rows);
    if (scatter == null) return 0;
    Stage.Match match = Pipeline.of(rows.stages(), collation).match();
    if (!match.clauses().isEmpty()) return count(scatter.layout().name(), match);
    Long recent = services.sizes().getIfPresent(scatter.layout().id());
    long size = recent != null ? recent : count(scatter.layout().name(), match);
    if (recent == null && size >= MIN_REMEMBERED_SIZE) {
      services.sizes().put(scatter.layout().id(), size);
    }
    return size;
  }

  /** Leaves out the clauses that may fail or take long, so it can be too high. */
  long count(String collection, Stage.Match match) {
    Stage.Match plain =
        new Stage.Match(
            match.clauses().stream()
                .filter(
                    clause -> !clause.filter().mayFail() || clause.filter().textSearch() != null)
                .toList());
    Scatter scatter = scatterOf(new ForeignRows(collection, null, List.of()));
    if (scatter == null) return 0;
    return unlessDropped(
        () ->
            scatter.retrying(
                () -> {
                  try (MergedStream<Long> counts =
                      scatter.open(
                          new CountTask(plain.spec(), collation, Hint.NONE, Long.MAX_VALUE))) {
                    return CountTask.total(counts);
                  }
                }));
  }

  @Override
  public void close() {
    List.copyOf(closings).forEach(Runnable::run);
    closings.clear();
  }

  private RowStream<Keyed> closing(
      Runnable close, Supplier<RowStream<Keyed>> items, boolean atEnd) {
    closings.add(close);
    return items
        .get()
        .atEnd(
            () -> {
              if (atEnd && closings.remove(close)) close.run();
            });
  }

  /** The next try finds that the collection is gone, and takes it as empty. */
  private static <T> T unlessDropped(Supplier<T> read) {
    try {
      return read.get();
    } catch (Refusal refusal) {
      throw refusal.code() == ErrorCode.COLLECTION_NOT_FOUND
          ? new ShardsDisrupted(List.of())
          : refusal;
    }
  }

  private RowStream<BsonDocument> documentsOf(ForeignRows rows) {
    Expression documents = rows.documents();
    if (documents == null) return () -> null;
    if (documents.evaluate(new BsonDocument(), deadline) instanceof BsonArray items
        && items.stream().allMatch(BsonValue::isDocument)) {
      return RowStream.of(items).map(BsonValue::asDocument);
    }
    throw new Refusal(ErrorCode.WRONG_TYPE, "$documents takes an array of objects.");
  }
}
