package dev.sheaf.engine.view;

import java.time.zone.ZoneRulesProvider;
import java.util.Set;
import java.util.function.BiPredicate;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.codecs.pojo.annotations.BsonProperty;

/**
 * The versions of the code and data that decide a pipeline's result. A view removes a document's
 * rows by computing them again, so it must be rebuilt when a version that it uses changes.
 *
 * @param expressions goes up whenever a filter, an expression or a stage gives another result
 * @param patterns the same for regular expressions and a few operators, so that other views are
 *     spared
 * @param zones the version of the time zone data, which comes with Java
 */
public record EvaluatorVersion(
    @BsonProperty("expressions") int expressions,
    @BsonProperty("patterns") int patterns,
    @BsonProperty("zones") String zones) {
  /** The version assumed for a view that has none recorded. */
  public static final EvaluatorVersion UNNOTED = new EvaluatorVersion(1, 1, "unknown");

  private static final Set<String> VERSIONED_WITH_PATTERNS =
      Set.of(
          "$filter",
          "$indexOfCP",
          "$indexOfBytes",
          "$toString",
          "$convert",
          "$substr",
          "$substrBytes",
          "$log");

  private static final EvaluatorVersion CURRENT =
      new EvaluatorVersion(1, 2, ZoneRulesProvider.getVersions("UTC").lastKey());

  public static EvaluatorVersion current() {
    return CURRENT;
  }

  /** Describes only the versions that this pipeline may depend on. */
  public String asUsedBy(BsonArray pipeline) {
    return "expressions "
        + expressions
        + (has(
                pipeline,
                (name, value) ->
                    name.startsWith("$regex")
                        || VERSIONED_WITH_PATTERNS.contains(name)
                        || value.isRegularExpression())
            ? ", patterns " + patterns
            : "")
        + (has(pipeline, (name, value) -> name.equals("timezone")) ? ", zones " + zones : "");
  }

  static boolean has(BsonValue within, BiPredicate<String, BsonValue> wanted) {
    if (within instanceof BsonArray items) {
      return items.stream().anyMatch(item -> wanted.test("", item) || has(item, wanted));
    }
    return within instanceof BsonDocument fields
        && fields.entrySet().stream()
            .anyMatch(
                field ->
                    wanted.test(field.getKey(), field.getValue()) || has(field.getValue(), wanted));
  }

  /** Whether a filter, an update or a stage may give another result each time. */
  static boolean usesChance(BsonValue spec) {
    return has(
        spec, (operator, value) -> operator.equals("$rand") || operator.equals("$sampleRate"));
  }

  /** Whether its result may also differ between instances, whose time zone data need not agree. */
  public static boolean mayVary(BsonValue spec) {
    return usesChance(spec) || has(spec, (name, value) -> name.equals("timezone"));
  }
}
