package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.group.Aggregation;
import dev.sheaf.engine.aggregate.group.GroupOutput;
import dev.sheaf.engine.aggregate.group.ReversibleSum;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.PathValues;
import dev.sheaf.engine.value.Values;
import dev.sheaf.engine.vector.SinkValues;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Runs a pipeline in the plainest way, as the oracle of property tests: one stage at a time, on a
 * list of documents, with the row evaluator. It rewrites nothing and uses no vector.
 */
public final class RowByRow {
  private static final Deadline NEVER = Deadline.never();

  /** Of equal values, the one that a group reports comes first. */
  private static final Comparator<BsonValue> BY_SPELLING =
      (left, right) ->
          SinkValues.compareSpellings(SinkValues.encode(left), 0, SinkValues.encode(right), 0);

  private static final Comparator<BsonValue> ASCENDING = Values::compare;

  private RowByRow() {}

  /** The documents are in the order of their stored keys. */
  public static List<BsonDocument> run(List<BsonDocument> documents, BsonArray pipeline) {
    return run(documents, pipeline, Map.of());
  }

  /** With the collections that its joins and unions name. */
  public static List<BsonDocument> run(
      List<BsonDocument> documents, BsonArray pipeline, Map<String, List<BsonDocument>> others) {
    return run(documents, pipeline, true, others);
  }

  private static List<BsonDocument> run(
      List<BsonDocument> given,
      BsonArray pipeline,
      boolean isScanned,
      Map<String, List<BsonDocument>> others) {
    List<BsonDocument> documents = given;
    boolean isLeading = isScanned;
    for (BsonValue spec : pipeline) {
      if (spec.asDocument().get("$lookup") instanceof BsonDocument join) {
        documents = documents.stream().map(each -> joined(each, join, others)).toList();
        isLeading = false;
        continue;
      }
      if (spec.asDocument().get("$unionWith") instanceof BsonString other) {
        documents =
            Stream.concat(documents.stream(), others.get(other.getValue()).stream()).toList();
        isLeading = false;
        continue;
      }
      BsonValue branches = spec.asDocument().get("$facet");
      if (branches != null) {
        documents = List.of(facet(documents, branches.asDocument(), others));
        isLeading = false;
        continue;
      }
      for (Stage stage : new StageParser(Collation.SIMPLE).parse(new BsonArray(List.of(spec)))) {
        documents = apply(stage, documents, isLeading);
        isLeading &= stage instanceof Stage.Match;
      }
    }
    return documents;
  }

  private static BsonDocument facet(
      List<BsonDocument> documents, BsonDocument branches, Map<String, List<BsonDocument>> others) {
    BsonDocument results = new BsonDocument();
    branches.forEach(
        (name, branch) ->
            results.put(name, new BsonArray(run(documents, branch.asArray(), false, others))));
    return results;
  }

  /** Runs the join's whole pipeline for one document. */
  private static BsonDocument joined(
      BsonDocument document, BsonDocument join, Map<String, List<BsonDocument>> others) {
    Variables variables = Variables.NONE;
    for (Map.Entry<String, BsonValue> variable :
        join.getDocument("let", new BsonDocument()).entrySet()) {
      variables =
          variables.with(
              variable.getKey(), Expression.parse(variable.getValue()).evaluate(document, NEVER));
    }
    BsonArray pipeline = variables.inPipeline(join.getArray("pipeline", new BsonArray()));
    if (join.containsKey("localField")) {
      BsonArray values = new BsonArray();
      PathValues.forEach(
          document, FieldPath.parse(join.getString("localField").getValue()), values::add);
      if (values.isEmpty()) values.add(BsonNull.VALUE);
      pipeline.add(
          0,
          new BsonDocument(
              "$match",
              new BsonDocument(
                  join.getString("foreignField").getValue(), new BsonDocument("$in", values))));
    }
    return Documents.shallowCopy(document)
        .append(
            join.getString("as").getValue(),
            new BsonArray(
                run(others.get(join.getString("from").getValue()), pipeline, false, others)));
  }

  private static List<BsonDocument> apply(
      Stage stage, List<BsonDocument> documents, boolean isLeading) {
    if (stage instanceof Stage.Limit limit) return documents.stream().limit(limit.count()).toList();
    if (stage instanceof Stage.Skip skip) return documents.stream().skip(skip.count()).toList();
    if (stage instanceof Stage.Group group) return group(group, documents);
    if (stage instanceof Stage.Sort sort) {
      return sorted(
          isLeading && sort.order().endsDescending() ? reversed(documents) : documents,
          sort.order());
    }
    RowStream<PipelineRow> rows =
        RowStream.of(documents).map(each -> new PipelineRow(new byte[0], each));
    return SplitDocuments.all(
        ((Stage.Transform) stage).apply(rows, NEVER).map(PipelineRow::document));
  }

  private static List<BsonDocument> sorted(List<BsonDocument> documents, SortOrder order) {
    return documents.stream()
        .map(each -> Map.entry(new ByteKey(order.keyOf(each)), each))
        .sorted(Map.Entry.comparingByKey())
        .map(Map.Entry::getValue)
        .toList();
  }

  private static List<BsonDocument> group(Stage.Group group, List<BsonDocument> documents) {
    Aggregation aggregation = group.aggregation();
    Function<BsonDocument, BsonValue> idOf =
        each -> aggregation.idOf(aggregation.key().evaluate(each, NEVER));
    Map<BsonValue, List<BsonDocument>> groups = new TreeMap<>(ASCENDING);
    for (BsonDocument each : documents) {
      groups.computeIfAbsent(idOf.apply(each), first -> new ArrayList<>()).add(each);
    }
    List<BsonDocument> results = new ArrayList<>();
    for (List<BsonDocument> rows : groups.values()) {
      BsonDocument result =
          new BsonDocument("_id", rows.stream().map(idOf).min(BY_SPELLING).orElseThrow());
      for (GroupOutput output : aggregation.outputs()) {
        List<BsonValue> values = new ArrayList<>();
        for (BsonDocument row : output.order() == null ? rows : sorted(rows, output.order())) {
          values.add(output.argument().evaluate(row, NEVER));
        }
        result.put(output.name(), accumulate(output.operator(), values, countOf(group, output)));
      }
      results.add(result);
    }
    return results;
  }

  private static int countOf(Stage.Group group, GroupOutput output) {
    if (!output.operator().endsWith("N")) return 1;
    BsonDocument spec = group.spec().asDocument();
    return spec.getDocument("output", spec)
        .getDocument(output.name())
        .getDocument(output.operator())
        .getInt32("n")
        .getValue();
  }

  /** A missing value is null among the values. */
  private static BsonValue accumulate(String operator, List<BsonValue> values, int count) {
    List<BsonValue> all =
        values.stream().map(each -> each == null ? BsonNull.VALUE : each).toList();
    List<BsonValue> present = values.stream().filter(Objects::nonNull).toList();
    List<BsonValue> known = present.stream().filter(each -> !each.isNull()).toList();
    List<BsonValue> least =
        known.stream().sorted(ASCENDING.thenComparing(BY_SPELLING)).limit(count).toList();
    List<BsonValue> greatest =
        known.stream()
            .sorted(ASCENDING.reversed().thenComparing(BY_SPELLING))
            .limit(count)
            .toList();
    return switch (operator) {
      case "$sum", "$avg" -> sum(known, operator.equals("$avg"));
      case "$stdDevPop", "$stdDevSamp" -> deviation(known, operator.equals("$stdDevPop") ? 0 : 1);
      case "$min" -> least.isEmpty() ? BsonNull.VALUE : least.get(0);
      case "$max" -> greatest.isEmpty() ? BsonNull.VALUE : greatest.get(0);
      case "$minN" -> new BsonArray(least);
      case "$maxN" -> new BsonArray(greatest);
      case "$first", "$top" -> all.get(0);
      case "$last", "$bottom" -> all.get(all.size() - 1);
      case "$firstN", "$topN" -> new BsonArray(all.subList(0, Math.min(count, all.size())));
      case "$lastN", "$bottomN" ->
          new BsonArray(all.subList(Math.max(0, all.size() - count), all.size()));
      case "$push" -> new BsonArray(present);
      case "$addToSet" -> {
        Set<BsonValue> set = new TreeSet<>(ASCENDING);
        present.stream().sorted(BY_SPELLING).forEachOrdered(set::add);
        yield new BsonArray(List.copyOf(set));
      }
      default -> {
        BsonDocument merged = new BsonDocument();
        known.forEach(each -> merged.putAll(each.asDocument()));
        yield merged;
      }
    };
  }

  private static BsonValue sum(List<BsonValue> values, boolean averages) {
    ReversibleSum sum = new ReversibleSum();
    values.stream().filter(Arithmetic::isNumber).forEach(number -> sum.change(number, 1));
    return sum.result(averages);
  }

  private static BsonValue deviation(List<BsonValue> values, int lostDegrees) {
    double[] numbers =
        values.stream().filter(Arithmetic::isNumber).mapToDouble(Arithmetic::doubleOf).toArray();
    if (numbers.length <= lostDegrees) return BsonNull.VALUE;
    if (!Arrays.stream(numbers).allMatch(Double::isFinite)) return new BsonDouble(Double.NaN);
    BigDecimal sum = BigDecimal.ZERO;
    BigDecimal squares = BigDecimal.ZERO;
    for (double number : numbers) {
      sum = sum.add(new BigDecimal(number));
      squares = squares.add(new BigDecimal(number).pow(2));
    }
    BigDecimal spread = squares.multiply(BigDecimal.valueOf(numbers.length)).subtract(sum.pow(2));
    BigDecimal divisor = BigDecimal.valueOf((long) numbers.length * (numbers.length - lostDegrees));
    return new BsonDouble(Math.sqrt(spread.divide(divisor, MathContext.DECIMAL128).doubleValue()));
  }

  private static List<BsonDocument> reversed(List<BsonDocument> documents) {
    List<BsonDocument> copy = new ArrayList<>(documents);
    Collections.reverse(copy);
    return copy;
  }
}
