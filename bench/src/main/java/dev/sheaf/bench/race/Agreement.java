package dev.sheaf.bench.race;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.client.Likeness;
import dev.sheaf.bench.result.Engine;
import dev.sheaf.bench.workload.Query;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Holds every answer to the first that was given to the same request. */
final class Agreement {
  private record ComparedRequest(Query query, long number) {}

  private record First(Engine engine, List<BsonValue> values) {}

  private final Map<ComparedRequest, First> firsts = new HashMap<>();
  private int compared;

  void check(Engine engine, Query query, long number, List<BsonValue> answer) {
    List<BsonValue> values = query.comparable(answer);
    First first = firsts.putIfAbsent(new ComparedRequest(query, number), new First(engine, values));
    if (first == null) return;
    if (first.engine() != engine) compared++;
    if (Likeness.GATHERED.sameInOrder(first.values(), values)) return;
    throw new BenchFailure(
        "The answers to request %d of \"%s\" differ.\n%s: %s\n%s: %s"
            .formatted(
                number,
                query.title(),
                first.engine().title(),
                json(first.values()),
                engine.title(),
                json(values)));
  }

  /** How many answers were found equal to another engine's. */
  int compared() {
    return compared;
  }

  private static String json(List<BsonValue> values) {
    return new BsonDocument("answer", new BsonArray(values)).toJson();
  }
}
