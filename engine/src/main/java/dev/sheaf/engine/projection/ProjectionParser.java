package dev.sheaf.engine.projection;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.text.TextSearch;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import java.util.List;
import java.util.function.BiConsumer;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Reads a projection into rules, and settles whether it includes or excludes. */
final class ProjectionParser {
  private static final String POSITIONAL = ".$";

  private final FieldRule.Branch root = new FieldRule.Branch();

  /**
   * The find's filter. Null in a stage, which has no $elemMatch, positional "$" or short $slice.
   */
  private final @Nullable Filter findFilter;

  private final Collation collation;

  private @Nullable FieldPath included;
  private @Nullable FieldPath excluded;
  private boolean startsByExcluding;
  private @Nullable Boolean idIncluded;
  private @Nullable Positional positional;

  private ProjectionParser(@Nullable Filter findFilter, Collation collation) {
    this.collation = collation;
    this.findFilter = findFilter;
  }

  static Projection find(BsonDocument spec, Filter filter, Collation collation) {
    return new ProjectionParser(filter, collation).selection(spec);
  }

  static Projection project(BsonDocument spec, Collation collation) {
    if (spec.isEmpty()) {
      throw invalid(Flaw.EMPTY, "projection", "$project needs at least one field.");
    }
    return new ProjectionParser(null, collation).selection(spec);
  }

  static Projection addFields(BsonDocument spec, Collation collation) {
    FieldRule.Branch root = new FieldRule.Branch();
    forEachLeaf(
        "",
        spec,
        (name, value) ->
            root.add(
                new FieldRule.Compute(FieldPath.parse(name), Expression.parse(value, collation))));
    return new Projection(root, true, null);
  }

  static Projection unset(BsonValue spec) {
    List<BsonValue> paths = spec.isArray() ? spec.asArray() : List.of(spec);
    if (paths.isEmpty() || !paths.stream().allMatch(BsonValue::isString)) {
      throw invalid(
          paths.isEmpty() ? Flaw.EMPTY : spec.isArray() ? Flaw.NOT_STRING : Flaw.WRONG_TYPE,
          "paths",
          "$unset needs a field path or an array of them, but got %s.".formatted(Excerpt.of(spec)));
    }
    FieldRule.Branch root = new FieldRule.Branch();
    paths.forEach(
        path -> root.add(new FieldRule.Select(FieldPath.parse(path.asString().getValue()))));
    return new Projection(root, true, null);
  }

  /** Flattens {@code {a: {b: 1}}} to {@code "a.b"}, stopping at an operator's object. */
  private static void forEachLeaf(
      String prefix, BsonDocument spec, BiConsumer<String, BsonValue> action) {
    Documents.forEach(
        spec,
        (name, value) -> {
          if (value instanceof BsonDocument inner
              && !inner.isEmpty()
              && !inner.getFirstKey().startsWith("$")) {
            forEachLeaf(FieldPath.parse(prefix + name) + ".", inner, action);
          } else {
            action.accept(prefix + name, value);
          }
        });
  }

  private Projection selection(BsonDocument spec) {
    forEachLeaf("", spec, this::field);
    if (included != null && excluded != null) {
      throw invalid(
          Flaw.CONFLICT,
          startsByExcluding ? "inclusion" : "exclusion",
          ("A projection cannot both include '%s' and exclude '%s'. List only the fields to keep,"
                  + " or only those to drop; _id alone may differ.")
              .formatted(included, excluded));
    }
    boolean matches = root.leaves().anyMatch(FieldRule.FirstMatch.class::isInstance);
    if (matches && positional != null) {
      throw invalid(
          Flaw.CONFLICT,
          "$elemMatch",
          "A projection cannot have both $elemMatch and a positional '$'. Keep one.");
    }
    boolean includes =
        included != null || (excluded == null && (matches || Boolean.TRUE.equals(idIncluded)));
    // If _id was named and already has a rule, add it anyway, so that the two are refused as a
    // collision.
    boolean idHasRule = root.child("_id") != null;
    boolean keepsId = idIncluded == null || idIncluded;
    if (idHasRule ? idIncluded != null : keepsId == includes) {
      root.add(new FieldRule.Select(FieldPath.ID));
    }
    return new Projection(root, !includes, positional);
  }

  private void field(String name, BsonValue value) {
    boolean isFlag = value.isBoolean() || Arithmetic.isNumber(value);
    if (findFilter != null && name.endsWith(POSITIONAL)) {
      if (positional != null || !isFlag || !Expression.isTrue(value)) {
        throw invalid(
            positional != null ? Flaw.WRONG_COUNT : Flaw.WRONG_TYPE,
            "positional",
            "'%s' must be set to 1, and be the only positional '$'.".formatted(name));
      }
      included = FieldPath.parse(name.substring(0, name.length() - POSITIONAL.length()));
      positional = new Positional(included, new ItemFinder(findFilter));
      root.add(new FieldRule.Select(included));
    } else if (isFlag) {
      select(FieldPath.parse(name), Expression.isTrue(value));
    } else {
      FieldPath path = FieldPath.parse(name);
      FieldRule.Leaf special = findFilter == null ? null : findOperator(path, value);
      root.add(special != null ? special : compute(path, value));
    }
  }

  private void select(FieldPath path, boolean include) {
    if (path.equals(FieldPath.ID)) {
      idIncluded = include;
      return;
    }
    if (include) {
      included = path;
    } else {
      excluded = path;
      startsByExcluding |= included == null;
    }
    root.add(new FieldRule.Select(path));
  }

  private FieldRule.Leaf compute(FieldPath path, BsonValue value) {
    if (value instanceof BsonDocument object && object.isEmpty()) {
      throw invalid(
          Flaw.EMPTY,
          "field",
          "'%s' is projected as an empty object. For that value, write {\"$literal\": {}}."
              .formatted(path));
    }
    // As in MongoDB, a find that asks only for the text score gets the whole document with it.
    boolean isScore = value instanceof BsonDocument call && call.containsKey(TextSearch.SCORE);
    if (!isScore || findFilter == null) included = path;
    return new FieldRule.Compute(path, Expression.parse(value, collation));
  }

  private FieldRule.@Nullable Leaf findOperator(FieldPath path, BsonValue value) {
    if (!(value instanceof BsonDocument object) || object.size() != 1) return null;
    if (object.containsKey("$elemMatch")) {
      if (path.length() > 1) {
        throw invalid(
            Flaw.DOT_IN_NAME,
            "$elemMatch",
            "$elemMatch projects only a top-level field, not '%s'.".formatted(path));
      }
      return new FieldRule.FirstMatch(
          path, new ItemFinder(Filter.parse(new BsonDocument(path.toString(), object), collation)));
    }
    BsonValue slice = object.get("$slice");
    return slice == null ? null : slice(path, slice);
  }

  /**
   * Parses a count or [skip, limit]. Returns null for anything else, which is the expression
   * $slice.
   */
  private static FieldRule.@Nullable Leaf slice(FieldPath path, BsonValue spec) {
    if (Arithmetic.isNumber(spec)) {
      long count = clamped(spec);
      return new FieldRule.Slice(path, Math.min(count, 0), Math.abs(count));
    }
    if (!(spec instanceof BsonArray pair)
        || pair.size() != 2
        || !pair.stream().allMatch(Arithmetic::isNumber)) {
      return null;
    }
    if (clamped(pair.get(1)) <= 0) {
      throw invalid(
          Flaw.OUT_OF_RANGE,
          "$slice",
          "The limit in the $slice of '%s' must be positive.".formatted(path));
    }
    return new FieldRule.Slice(path, clamped(pair.get(0)), clamped(pair.get(1)));
  }

  private static int clamped(BsonValue number) {
    return (int) Arithmetic.doubleOf(number);
  }

  private static Refusal invalid(Flaw flaw, String part, String detail) {
    return new Refusal(ErrorCode.INVALID_PROJECTION, detail).because(flaw).at(part);
  }
}
