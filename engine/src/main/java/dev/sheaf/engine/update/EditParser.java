package dev.sheaf.engine.update;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.PositionMatcher;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.update.FieldEdit.Modifier;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Reads an object of update operators, and refuses paths that overlap. */
final class EditParser {
  private final List<FieldEdit> edits = new ArrayList<>();
  private final List<Rename> renames = new ArrayList<>();
  private final List<FieldPath> paths = new ArrayList<>();
  private final Set<String> filterNames = new TreeSet<>();

  private final Collation collation;
  private final Deadline deadline;

  private EditParser(Collation collation, Deadline deadline) {
    this.collation = collation;
    this.deadline = deadline;
  }

  static OperatorUpdate parse(
      BsonDocument spec,
      Filter filter,
      List<BsonValue> arrayFilters,
      Collation collation,
      Deadline deadline) {
    EditParser parser = new EditParser(collation, deadline);
    Documents.forEach(
        spec,
        (operator, fields) -> {
          if (!Update.isOperator(operator)) throw UpdateErrors.mixed(spec.getFirstKey(), operator);
          parser.read(operator, fields);
        });
    checkApart(parser.paths);
    boolean positional =
        parser.paths.stream().anyMatch(path -> path.parts().stream().anyMatch(PathPart::isMatched));
    return new OperatorUpdate(
        parser.edits,
        parser.renames,
        ArrayFilters.parse(arrayFilters, parser.filterNames, collation, deadline),
        new PositionMatcher(positional ? filter : Filter.all(), deadline),
        deadline);
  }

  private void read(String operator, BsonValue fields) {
    Consumer<UpdateClause> reader = readerOf(operator);
    UpdateErrors.object(operator, fields)
        .forEach(
            (path, operand) -> {
              try {
                reader.accept(new UpdateClause(operator, path(path), operand));
              } catch (Refusal refusal) {
                throw refusal.at("update").within(operator);
              }
            });
  }

  private Consumer<UpdateClause> readerOf(String operator) {
    return switch (operator) {
      case "$set", "$setOnInsert" -> adding(clause -> (current, now) -> clause.operand());
      case "$unset" -> clause -> edits.add(FieldEdit.unset(clause.path()));
      case "$rename" -> this::rename;
      case "$inc" -> adding(FieldModifiers::increment);
      case "$mul" -> adding(FieldModifiers::multiply);
      case "$min" -> adding(clause -> FieldModifiers.extreme(clause, -1, collation));
      case "$max" -> adding(clause -> FieldModifiers.extreme(clause, 1, collation));
      case "$currentDate" -> adding(FieldModifiers::currentDate);
      case "$bit" -> adding(FieldModifiers::bit);
      case "$push" -> adding(clause -> ArrayModifiers.push(clause, collation, deadline));
      case "$addToSet" -> adding(clause -> ArrayModifiers.addToSet(clause, collation));
      case "$pop" -> removing(ArrayModifiers::pop);
      case "$pull" -> removing(clause -> ArrayModifiers.pull(clause, collation, deadline));
      case "$pullAll" -> removing(clause -> ArrayModifiers.pullAll(clause, collation));
      default ->
          throw new Refusal(
                  ErrorCode.UNKNOWN_OPERATOR,
                  "The update operator %s is unknown. See docs/queries.md.".formatted(operator))
              .at("update");
    };
  }

  private Consumer<UpdateClause> adding(Function<UpdateClause, Modifier> modifier) {
    return clause -> add(clause, modifier.apply(clause), FieldEdit.sizeOf(clause.operand()));
  }

  private Consumer<UpdateClause> removing(Function<UpdateClause, Modifier> modifier) {
    return clause -> add(clause, modifier.apply(clause), 0);
  }

  private void add(UpdateClause clause, Modifier modifier, int operandBytes) {
    edits.add(new FieldEdit(clause.operator(), clause.path(), modifier, operandBytes));
  }

  private void rename(UpdateClause clause) {
    Rename rename = Rename.parse(clause);
    renames.add(rename);
    paths.add(rename.to());
  }

  private FieldPath path(String text) {
    FieldPath path = FieldPath.parseLenient(text);
    if (text.startsWith("$")) throw invalidPath(path, "it must start with a field's name");
    if (path.parts().stream().filter(PathPart::isMatched).count() > 1) {
      throw invalidPath(path, "it has more than one '$'. Use $[name] and arrayFilters");
    }
    for (String part : path.parts()) {
      if (part.isEmpty()) {
        throw invalidPath(path, "it has an empty field name").because(Flaw.EMPTY_NAME);
      }
      if (PathPart.isWildcard(part)) {
        if (!PathPart.filterName(part).isEmpty()) filterNames.add(PathPart.filterName(part));
      } else if (part.startsWith("$") && !PathPart.isMatched(part)) {
        throw invalidPath(path, "a field name in it starts with '$'");
      }
    }
    paths.add(path);
    return path;
  }

  /** Refuses paths that overlap. Once sorted, only neighbours need to be compared. */
  private static void checkApart(List<FieldPath> paths) {
    record Split(FieldPath path, String[] parts) {}
    List<Split> sorted =
        paths.stream()
            .map(path -> new Split(path, path.parts().toArray(String[]::new)))
            .sorted((left, right) -> Arrays.compare(left.parts(), right.parts()))
            .toList();
    for (int i = 1; i < sorted.size(); i++) {
      String[] one = sorted.get(i - 1).parts();
      String[] other = sorted.get(i).parts();
      int fork = Arrays.mismatch(one, other);
      if (fork < 0
          || fork == one.length
          || PathPart.isWildcard(one[fork]) != PathPart.isWildcard(other[fork])) {
        throw UpdateErrors.collision(sorted.get(i - 1).path(), sorted.get(i).path());
      }
    }
  }

  private static Refusal invalidPath(FieldPath path, String reason) {
    return new Refusal(
        ErrorCode.INVALID_PATH, "'%s' is not a path to update: %s.".formatted(path, reason));
  }
}
