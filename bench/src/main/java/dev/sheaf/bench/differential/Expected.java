package dev.sheaf.bench.differential;

import dev.sheaf.bench.client.Likeness;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.bson.BsonValue;

/**
 * All the right answers to a read: runs of values, in order, whose members may come in any order.
 * Where a skip or a limit cuts through a run, any of its members will do.
 */
record Expected(List<List<BsonValue>> runs, int skip, int limit) {
  static Expected inOrder(List<BsonValue> values) {
    return new Expected(values.stream().map(List::of).toList(), 0, Integer.MAX_VALUE);
  }

  static Expected inAnyOrder(List<BsonValue> values) {
    return new Expected(List.of(values), 0, Integer.MAX_VALUE);
  }

  /**
   * Splits sorted values into runs of ties, without knowing how they were sorted. A run ends
   * wherever the ids so far are the same with ties broken upwards as with ties broken downwards.
   *
   * @param values in the order of {@code idsUp}
   */
  static List<List<BsonValue>> runsOfTies(
      List<BsonValue> values, List<BsonValue> idsUp, List<BsonValue> idsDown) {
    List<List<BsonValue>> runs = new ArrayList<>();
    Set<BsonValue> seenInOneOnly = new HashSet<>();
    int start = 0;
    for (int i = 0; i < values.size(); i++) {
      for (BsonValue id : List.of(idsUp.get(i), idsDown.get(i))) {
        if (!seenInOneOnly.remove(id)) seenInOneOnly.add(id);
      }
      if (seenInOneOnly.isEmpty()) {
        runs.add(values.subList(start, i + 1));
        start = i + 1;
      }
    }
    return runs;
  }

  /** Splits documents in order of their {@code score} into runs that differ only by rounding. */
  static List<List<BsonValue>> runsOfScores(List<BsonValue> documents) {
    List<List<BsonValue>> runs = new ArrayList<>();
    int start = 0;
    for (int end = 1; end <= documents.size(); end++) {
      if (end == documents.size()
          || !Likeness.GATHERED.same(scoreOf(documents.get(start)), scoreOf(documents.get(end)))) {
        runs.add(documents.subList(start, end));
        start = end;
      }
    }
    return runs;
  }

  private static BsonValue scoreOf(BsonValue document) {
    return document.asDocument().getNumber("score");
  }

  /** What is wrong with an answer, if anything. */
  Optional<String> faultOf(List<BsonValue> answer, Likeness likeness) {
    int total = runs.stream().mapToInt(List::size).sum();
    int size = Math.min(limit, Math.max(0, total - skip));
    if (answer.size() != size) {
      return Optional.of("%d results, not %d".formatted(answer.size(), size));
    }
    Iterator<BsonValue> values = answer.iterator();
    int position = 0;
    for (List<BsonValue> run : runs) {
      List<BsonValue> unused = new ArrayList<>(run);
      for (int end = position + run.size(); position < end; position++) {
        if (position < skip || !values.hasNext()) continue;
        BsonValue value = values.next();
        OptionalInt match = closest(value, unused, likeness);
        if (match.isEmpty()) {
          return Optional.of("result %d is %s".formatted(position - skip, Case.show(value)));
        }
        unused.remove(match.getAsInt());
      }
    }
    return Optional.empty();
  }

  Expected in(UnaryOperator<BsonValue> form) {
    return new Expected(
        runs.stream().map(run -> run.stream().map(form).toList()).toList(), skip, limit);
  }

  List<BsonValue> oneRightAnswer() {
    return runs.stream().flatMap(List::stream).skip(skip).limit(limit).toList();
  }

  /** An exact match first, lest a value use up the near twin that a later one needs. */
  private static OptionalInt closest(
      BsonValue value, List<BsonValue> candidates, Likeness likeness) {
    OptionalInt exact = positionOf(value, candidates, Likeness.STRICT);
    return exact.isPresent() ? exact : positionOf(value, candidates, likeness);
  }

  private static OptionalInt positionOf(
      BsonValue value, List<BsonValue> values, Likeness likeness) {
    return IntStream.range(0, values.size())
        .filter(i -> likeness.same(values.get(i), value))
        .findFirst();
  }
}
