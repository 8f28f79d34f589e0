package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.aggregate.sequence.AutoBuckets;
import dev.sheaf.engine.aggregate.sequence.Densifier;
import dev.sheaf.engine.aggregate.sequence.Granularity;
import dev.sheaf.engine.aggregate.sequence.Windows;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Reads the stages that go through sorted rows. Each becomes a sort, and a {@link RowSequence} on
 * the router.
 */
record SequenceParser(StageParser parser) {
  private static final String KEY = HiddenFields.named("key");
  private static final BsonValue KEY_PATH = new BsonString("$" + KEY);
  private static final BsonValue ASCENDING = new BsonInt32(1);

  List<Stage> windows(BsonDocument spec) {
    Members members = Members.of("$setWindowFields", spec, "partitionBy", "sortBy", "output");
    BsonDocument sortBy = members.document("sortBy").orElseGet(BsonDocument::new);
    BsonDocument outputs = members.document("output").orElseThrow(() -> members.missing("output"));
    BsonValue partitionBy = members.value("partitionBy").orElse(BsonNull.VALUE);
    Expression partition = Expression.parse(partitionBy, parser.collation());
    if (partition instanceof Expression.Literal literal && literal.value().isArray()) {
      throw Windows.partitionIsArray();
    }
    boolean isComputed =
        !(partition instanceof Expression.Literal
            || (partition instanceof Expression.FieldReference field
                && !sortBy.containsKey(field.path().toString())));
    List<Stage> stages = new ArrayList<>();
    if (isComputed) {
      stages.addAll(
          parser.stage(
              HiddenFields.set(
                  KEY,
                  new BsonDocument(
                      "$ifNull", new BsonArray(List.of(partitionBy, BsonNull.VALUE))))));
      partition = Expression.parse(KEY_PATH);
      outputs = HiddenFields.hiding(KEY).inExpression(outputs).asDocument();
    }
    BsonDocument order =
        partition instanceof Expression.FieldReference field
            ? new BsonDocument(field.path().toString(), ASCENDING)
            : new BsonDocument();
    order.putAll(sortBy);
    if (!order.isEmpty()) stages.addAll(parser.stage(new BsonDocument("$sort", order)));
    stages.add(
        new Stage.Sequential(
            "$setWindowFields",
            spec,
            new Windows(partition, SortOrder.parse(sortBy, parser.collation()), outputs)));
    if (isComputed) stages.addAll(parser.stage(HiddenFields.unset(KEY)));
    return stages;
  }

  /** A method is a window function, and a value is an {@code $ifNull}. */
  List<Stage> fill(BsonDocument spec) {
    Members members =
        Members.of("$fill", spec, "partitionBy", "partitionByFields", "sortBy", "output");
    BsonDocument methods = new BsonDocument();
    BsonDocument values = new BsonDocument();
    Documents.forEach(
        members.document("output").orElseThrow(() -> members.missing("output")),
        (field, rule) -> {
          Members how = Members.of("'%s' in $fill".formatted(field), rule, "value", "method");
          BsonValue own = new BsonString("$" + FieldPath.parse(field));
          BsonValue value = rule.asDocument().get("value");
          String method = how.string("method").orElse("");
          if (value != null
              ? !method.isEmpty()
              : !method.equals("locf") && !method.equals("linear")) {
            throw StageParser.invalid(
                Flaw.CONFLICT,
                "'%s' in $fill takes either a 'value', or \"locf\" or \"linear\" as its 'method'."
                    .formatted(field));
          }
          if (value != null) {
            values.put(field, new BsonDocument("$ifNull", new BsonArray(List.of(own, value))));
          } else {
            methods.put(
                field, new BsonDocument(method.equals("locf") ? "$locf" : "$linearFill", own));
          }
        });
    BsonDocument window = new BsonDocument("output", methods);
    members.document("sortBy").ifPresent(order -> window.put("sortBy", order));
    members.value("partitionBy").ifPresent(key -> window.put("partitionBy", key));
    if (members.value("partitionByFields").isPresent()) {
      BsonDocument key = new BsonDocument();
      pathsIn(members).forEach(path -> key.put("f" + key.size(), new BsonString("$" + path)));
      if (window.put("partitionBy", key) != null) {
        throw StageParser.invalid(
            Flaw.CONFLICT, "$fill takes partitionBy or partitionByFields, but not both.");
      }
    }
    List<Stage> stages = new ArrayList<>(methods.isEmpty() ? List.of() : windows(window));
    if (!values.isEmpty()) stages.addAll(parser.stage(new BsonDocument("$addFields", values)));
    return stages;
  }

  List<Stage> densify(BsonDocument spec) {
    Members members = Members.of("$densify", spec, "field", "partitionByFields", "range");
    FieldPath field =
        FieldPath.parse(members.string("field").orElseThrow(() -> members.missing("field")));
    List<FieldPath> partition = pathsIn(members);
    Densifier densifier =
        new Densifier(
            field,
            partition,
            members.document("range").orElseThrow(() -> members.missing("range")),
            parser.collation());
    // A partition's values are compared whole, so they are sorted inside an object.
    BsonDocument key = new BsonDocument();
    partition.forEach(
        path ->
            key.put(
                "f" + key.size(),
                new BsonDocument(
                    "$ifNull",
                    new BsonArray(List.of(new BsonString("$" + path), BsonNull.VALUE)))));
    List<Stage> stages =
        new ArrayList<>(
            parser.stage(HiddenFields.set(KEY, new BsonDocument("$mergeObjects", key))));
    stages.addAll(
        parser.stage(
            new BsonDocument(
                "$sort", new BsonDocument(KEY, ASCENDING).append(field.toString(), ASCENDING))));
    stages.addAll(parser.stage(HiddenFields.unset(KEY)));
    stages.add(new Stage.Sequential("$densify", spec, densifier));
    return stages;
  }

  /** Sorts by the value, marks each row with its bucket's bounds, and groups by those. */
  List<Stage> bucketAuto(BsonDocument spec) {
    Members members =
        Members.of("$bucketAuto", spec, "groupBy", "buckets", "output", "granularity");
    BsonValue groupBy = members.value("groupBy").orElseThrow(() -> members.missing("groupBy"));
    GroupParser.computed("'groupBy' in $bucketAuto", groupBy, parser.collation());
    long buckets =
        members
            .whole("buckets", 1, Integer.MAX_VALUE)
            .orElseThrow(() -> members.missing("buckets"));
    BsonDocument outputs =
        members
            .document("output")
            .filter(given -> !given.isEmpty())
            .orElse(GroupParser.counter("count"));
    if (outputs.containsKey("_id")) {
      throw StageParser.invalid(
          Flaw.CONFLICT, "$bucketAuto cannot compute a field named _id. Choose another name.");
    }
    // Inside an object, an array sorts whole and not as its least item.
    BsonValue wrapped =
        new BsonDocument(
            "$mergeObjects",
            new BsonDocument(
                AutoBuckets.VALUE,
                new BsonDocument("$ifNull", new BsonArray(List.of(groupBy, BsonNull.VALUE)))));
    List<Stage> stages = new ArrayList<>(parser.stage(HiddenFields.set(KEY, wrapped)));
    stages.addAll(parser.stage(new BsonDocument("$sort", new BsonDocument(KEY, ASCENDING))));
    stages.add(
        new Stage.Sequential(
            "$bucketAuto",
            spec,
            new AutoBuckets(
                FieldPath.parse(KEY),
                buckets,
                members.string("granularity").map(Granularity::named).orElse(null),
                parser.collation())));
    stages.addAll(
        parser.stage(
            new BsonDocument(
                "$group",
                HiddenFields.hiding(KEY)
                    .inExpression(outputs)
                    .asDocument()
                    .append("_id", KEY_PATH))));
    return stages;
  }

  private static List<FieldPath> pathsIn(Members members) {
    BsonArray names = members.array("partitionByFields").orElseGet(BsonArray::new);
    if (!names.stream().allMatch(BsonValue::isString)) {
      throw members.wrongType("partitionByFields", "an array of field paths");
    }
    return names.stream().map(name -> FieldPath.parse(name.asString().getValue())).toList();
  }
}
