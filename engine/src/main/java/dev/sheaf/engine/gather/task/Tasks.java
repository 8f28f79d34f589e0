package dev.sheaf.engine.gather.task;

import dev.sheaf.engine.gather.scatter.Task;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** Makes tasks again from the form in which they travel. */
public final class Tasks {
  enum Kind {
    FIND,
    COUNT,
    DISTINCT,
    AGGREGATE;

    /** The start of a task's form. */
    BsonDocument toBson() {
      return new BsonDocument("task", new BsonString(name()));
    }
  }

  private Tasks() {}

  public static Task<?> fromBson(BsonDocument bson) {
    return switch (Kind.valueOf(bson.getString("task").getValue())) {
      case FIND -> FindTask.fromBson(bson);
      case COUNT -> CountTask.fromBson(bson);
      case DISTINCT -> DistinctTask.fromBson(bson);
      case AGGREGATE -> AggregateTask.fromBson(bson);
    };
  }
}
