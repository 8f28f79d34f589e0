package dev.sheaf.engine.query;

import dev.sheaf.engine.aggregate.plan.PlanNode;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.query.scatter.ShardReport;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.bson.BsonArray;
import org.jspecify.annotations.Nullable;

/** A read's answer, how it was gathered, and its plan if the read asked for {@code explain}. */
public record ReadResult<T>(T value, ReadMeta meta, Optional<ReadPlan> plan) {
  /** One page of documents. {@code next} is where the next page starts, and null on the last. */
  public record Paged<C>(BsonArray documents, @Nullable C next) {}

  /** Why these shards were asked, and what each of them did. Only an aggregation has a tree. */
  public record ReadPlan(
      String reason, List<ShardPlan> shards, List<PlanNode> tree, Filter filter) {}

  public record ShardPlan(
      int shard, String instance, String accessPath, long examined, long rows, double tookMs) {
    static ShardPlan of(ShardReport report) {
      return new ShardPlan(
          report.shard(),
          report.instance(),
          report.accessPath(),
          report.examined(),
          report.rows(),
          TimeUnit.NANOSECONDS.toMicros(report.nanos()) / 1000.0);
    }
  }
}
