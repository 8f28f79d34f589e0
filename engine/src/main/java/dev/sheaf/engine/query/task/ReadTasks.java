package dev.sheaf.engine.query.task;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.operator.ForeignReads;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.scatter.ReadTask;
import dev.sheaf.engine.value.Collation;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** Rebuilds a task from the BSON that a router sent. */
public final class ReadTasks {
  enum TaskKind {
    FIND,
    COUNT,
    DISTINCT,
    SCAN,
    MERGE,
    TAKE,
    /** An older release's aggregation, whose partial results had another form. */
    AGGREGATE;

    /** Starts a task's BSON with the field that names its kind. */
    BsonDocument toBson(Collation collation) {
      BsonDocument task = new BsonDocument("task", new BsonString(name()));
      return collation.isSimple() ? task : task.append("collation", collation.describe());
    }
  }

  /**
   * Starts the reads of other collections that a share of a join may need, under a task's deadline.
   */
  public interface ForeignAccess {
    ForeignReads open(Deadline deadline, Collation collation);
  }

  static Collation collationOf(BsonDocument task) {
    return Collation.parse(task.get("collation"));
  }

  private ReadTasks() {}

  public static ReadTask<?> fromBson(
      BsonDocument bson, HeldPartitions held, ForeignAccess foreign) {
    return switch (TaskKind.valueOf(bson.getString("task").getValue())) {
      case FIND -> FindTask.fromBson(bson);
      case COUNT -> CountTask.fromBson(bson);
      case DISTINCT -> DistinctTask.fromBson(bson);
      case SCAN -> AggregateTask.fromBson(bson, held);
      case MERGE -> Repartition.MergeTask.fromBson(bson, held, foreign);
      case TAKE ->
          new Repartition.TakeTask(Repartition.HeldShare.fromBson(bson.getDocument("share")), held);
      case AGGREGATE ->
          throw new Refusal(
              ErrorCode.UPGRADE_REQUIRED,
              "This instance is older than another that the aggregation needs. Send it to an instance that has been upgraded.");
    };
  }
}
