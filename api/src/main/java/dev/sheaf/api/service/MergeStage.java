package dev.sheaf.api.service;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.PathReader;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.filter.Condition;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.update.Update;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.DocumentValidator;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.MemberFinder;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.write.WriteRequest.TransactionWrite;
import dev.sheaf.topology.write.WriteRequest.UpdateRequest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** {@code $merge}: the write that each document of a result becomes. */
final class MergeStage {
  private static final BsonDocument NEW = new BsonDocument("new", new BsonString("$$ROOT"));

  private final String into;
  private final Optional<List<FieldPath>> on;
  private final BsonValue whenMatched;
  private final String whenNotMatched;
  private final Map<String, Expression> let = new LinkedHashMap<>();
  private final QueryContext context;

  MergeStage(BsonValue spec, QueryContext context) {
    Members members =
        Members.of(
            "$merge",
            spec.isString() ? new BsonDocument("into", spec) : spec,
            "into",
            "on",
            "whenMatched",
            "whenNotMatched",
            "let");
    this.context = context;
    this.into =
        PipelineOutput.nameIn(
            "$merge", members.value("into").orElseThrow(() -> members.missing("into")));
    this.on = members.value("on").map(given -> pathsOf(given, members));
    this.whenMatched = members.value("whenMatched").orElse(new BsonString("merge"));
    this.whenNotMatched = members.string("whenNotMatched").orElse("insert");
    if (!whenMatched.isArray()
        && Stream.of("merge", "replace", "keepExisting", "fail").noneMatch(this::matchedIs)) {
      throw members
          .wrongType(
              "whenMatched", "\"merge\", \"replace\", \"keepExisting\", \"fail\" or a pipeline")
          .because(whenMatched.isString() ? Flaw.UNKNOWN_VALUE : Flaw.WRONG_TYPE);
    }
    List<String> allowed =
        matchedIs("keepExisting") || matchedIs("fail")
            ? List.of("insert")
            : List.of("insert", "discard", "fail");
    if (!allowed.contains(whenNotMatched)) {
      throw members
          .wrongType("whenNotMatched", "one of " + allowed)
          .because(
              Set.of("discard", "fail").contains(whenNotMatched)
                  ? Flaw.CONFLICT
                  : Flaw.UNKNOWN_VALUE);
    }
    if (!whenMatched.isArray() && members.value("let").isPresent()) {
      throw new Refusal(
              ErrorCode.INVALID_STAGE, "'let' in $merge is for a pipeline as 'whenMatched'.")
          .because(Flaw.CONFLICT)
          .at("let");
    }
    if (!(whenMatched instanceof BsonArray stages)) return;
    BsonDocument variables = Documents.shallowCopy(NEW);
    members.document("let").ifPresent(variables::putAll);
    if (!variables.entrySet().containsAll(NEW.entrySet())) {
      throw members
          .wrongType("let", "without 'new', which is the result's document")
          .because(Flaw.OVERLAP);
    }
    variables.forEach((name, value) -> let.put(name, Expression.parse(value, context.collation())));
    Update.parse(
        Variables.asFields(let.keySet()).inPipeline(stages),
        Filter.all(),
        List.of(),
        context.collation(),
        Deadline.never());
  }

  private static List<FieldPath> pathsOf(BsonValue given, Members members) {
    List<BsonValue> names = given instanceof BsonArray several ? several : List.of(given);
    if (names.isEmpty() || !names.stream().allMatch(BsonValue::isString)) {
      throw members
          .wrongType("on", "a field's path, or an array of them")
          .because(
              names.isEmpty() ? Flaw.EMPTY : given.isArray() ? Flaw.NOT_STRING : Flaw.WRONG_TYPE);
    }
    return names.stream().map(name -> FieldPath.parse(name.asString().getValue())).toList();
  }

  String into() {
    return into;
  }

  /** The fields that tell which document a row is for. Refuses any that could name several. */
  List<FieldPath> keyIn(CollectionLayout layout) {
    List<FieldPath> identity =
        Stream.concat(Stream.of(FieldPath.ID), layout.key().pattern().paths().stream())
            .distinct()
            .toList();
    List<FieldPath> key = on.orElse(identity);
    if (key.contains(FieldPath.ID) && whenMatched.isArray() && !context.collation().isSimple()) {
      throw new Refusal(
          ErrorCode.INVALID_STAGE,
          "$merge matches an _id by its bytes, so its pipeline cannot have a collation. Leave that out.");
    }
    Predicate<List<FieldPath>> isKey = paths -> Set.copyOf(paths).equals(Set.copyOf(key));
    // A row that lacks one of the fields is refused, so a sparse index will do.
    Filter present =
        Filter.allOf(
            key.stream()
                .<Filter>map(path -> new Filter.Field(path, new Condition.Exists()))
                .toList());
    boolean isUnique =
        layout.indexes().stream()
            .anyMatch(
                index ->
                    index.unique()
                        && isKey.test(index.key().paths())
                        && index.options().holdAllOf(present)
                        && index.options().collation().equals(context.collation()));
    if (isUnique || isKey.test(identity)) return key;
    throw new Refusal(
            ErrorCode.INVALID_STAGE,
            "'on' in $merge must name one document of '%s'. Give %s, or the fields of a unique index."
                .formatted(into, identity))
        .because(Flaw.NO_MATCH)
        .within("$merge");
  }

  /** Empty if the row is to be discarded. */
  Optional<TransactionWrite> writeOf(BsonDocument row, List<FieldPath> key, Deadline deadline) {
    DocumentValidator.check(Documents.bytesOf(row));
    BsonDocument filter = new BsonDocument();
    for (FieldPath path : key) {
      BsonValue value = PathReader.read(row, path, MemberFinder.PLAIN);
      if (value == null && path.equals(FieldPath.ID)) return withoutId(row);
      if (value == null || value.isArray() || value.isNull()) {
        throw new Refusal(
                ErrorCode.WRONG_TYPE,
                "$merge matches on '%s', which one document lacks, or has as null or an array."
                    .formatted(path))
            .because(value != null && value.isArray() ? Flaw.WRONG_COUNT : Flaw.MISSING_FIELD)
            .within("$merge");
      }
      filter.put(path.toString(), new BsonDocument("$eq", value));
    }
    if (matchedIs("fail")) return Optional.of(PipelineOutput.insertOf(into, row));
    BsonDocument variables = new BsonDocument();
    let.forEach(
        (name, expression) -> {
          BsonValue value = expression.evaluate(row, deadline);
          variables.put(
              name,
              value == null ? new BsonString("$$REMOVE") : new BsonDocument("$literal", value));
        });
    // An _id and a shard key are told apart by their bytes, whatever the collation.
    QueryContext own =
        new QueryContext(
            key.contains(FieldPath.ID) ? Collation.SIMPLE : context.collation(),
            variables,
            context.nowMillis());
    UpdateRequest update =
        new UpdateRequest(
            filter,
            updateOf(row),
            new BsonArray(),
            false,
            whenNotMatched.equals("insert"),
            Hint.NONE,
            own,
            whenNotMatched.equals("insert") ? row : null);
    return Optional.of(
        new TransactionWrite(into, update, whenNotMatched.equals("fail") ? 1L : null));
  }

  /** It would get a new id, so nothing matches it. */
  private Optional<TransactionWrite> withoutId(BsonDocument row) {
    if (whenNotMatched.equals("fail")) {
      throw new Refusal(
          ErrorCode.EXPECTATION_FAILED, "A document has no _id, so $merge finds no match for it.");
    }
    return whenNotMatched.equals("insert")
        ? Optional.of(PipelineOutput.insertOf(into, row))
        : Optional.empty();
  }

  private BsonValue updateOf(BsonDocument row) {
    if (whenMatched.isArray()) return whenMatched;
    if (matchedIs("keepExisting")) return new BsonArray();
    BsonValue given = new BsonDocument("$literal", row);
    BsonValue result =
        matchedIs("replace")
            ? given
            : new BsonDocument(
                "$mergeObjects", new BsonArray(List.of(new BsonString("$$ROOT"), given)));
    return new BsonArray(List.of(new BsonDocument("$replaceWith", result)));
  }

  private boolean matchedIs(String mode) {
    return whenMatched.equals(new BsonString(mode));
  }
}
