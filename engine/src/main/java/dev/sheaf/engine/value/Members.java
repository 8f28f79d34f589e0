package dev.sheaf.engine.value;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import java.math.BigDecimal;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * Reads the named fields of a request, a definition or an operator's argument, and refuses an
 * unknown field or a wrong type by name. A field that is null counts as not given.
 */
public final class Members {
  private final String owner;
  private final BsonDocument document;

  private Members(String owner, BsonDocument document) {
    this.owner = owner;
    this.document = document;
  }

  /** {@code owner} names the object in messages, such as "a find request" or "$unwind". */
  public static Members of(String owner, BsonValue value, String... known) {
    if (!value.isDocument()) {
      throw new Refusal(
              ErrorCode.WRONG_TYPE,
              "Expected an object for %s, but got %s.".formatted(owner, shown(value)))
          .because(Flaw.NOT_OBJECT);
    }
    Set<String> names = new HashSet<>(List.of(known));
    for (String name : value.asDocument().keySet()) {
      if (!names.contains(name)) {
        throw new Refusal(
                ErrorCode.UNKNOWN_FIELD,
                "Unknown field '%s' in %s. It takes: %s."
                    .formatted(name, owner, String.join(", ", known)))
            .at(name);
      }
    }
    return new Members(owner, value.asDocument());
  }

  public Optional<BsonValue> value(String name) {
    return Optional.ofNullable(document.get(name)).filter(value -> !value.isNull());
  }

  public Optional<BsonDocument> document(String name) {
    return typed(name, BsonValue::isDocument, Flaw.NOT_OBJECT, "an object")
        .map(BsonValue::asDocument);
  }

  public Optional<BsonArray> array(String name) {
    return typed(name, BsonValue::isArray, Flaw.NOT_ARRAY, "an array").map(BsonValue::asArray);
  }

  public Optional<String> string(String name) {
    return typed(name, BsonValue::isString, Flaw.NOT_STRING, "a string")
        .map(value -> value.asString().getValue());
  }

  /** One of the choices, or the first if the member is absent. */
  public String choice(String name, String... choices) {
    String chosen = string(name).orElse(choices[0]);
    if (List.of(choices).contains(chosen)) return chosen;
    throw wrongType(name, "one of " + List.of(choices)).because(Flaw.UNKNOWN_VALUE);
  }

  public Optional<FieldPath> path(String name) {
    try {
      return string(name).map(FieldPath::parse);
    } catch (Refusal refusal) {
      throw refusal.at(name);
    }
  }

  public boolean flag(String name, boolean otherwise) {
    return typed(name, BsonValue::isBoolean, Flaw.NOT_BOOLEAN, "true or false")
        .map(value -> value.asBoolean().getValue())
        .orElse(otherwise);
  }

  /** A whole number of any numeric type, from {@code min} to {@code max} inclusive. */
  public Optional<Long> whole(String name, long min, long max) {
    return value(name)
        .map(
            value -> {
              if (isWhole(value, min, max)) return Values.exact(value).longValue();
              Flaw flaw =
                  Values.rankOf(value) != TypeRank.NUMBER
                      ? Flaw.NOT_NUMBER
                      : isWhole(value, Long.MIN_VALUE, Long.MAX_VALUE)
                          ? Flaw.OUT_OF_RANGE
                          : Flaw.NOT_WHOLE;
              throw wrongType(name, wholeNumber(min, max)).because(flaw);
            });
  }

  /** Such a number, as a message names it. */
  public static String wholeNumber(long min, long max) {
    return max == Long.MAX_VALUE
        ? "a whole number of at least " + min
        : "a whole number from %d to %d".formatted(min, max);
  }

  /** The refusal for a field that was given, but is not what {@code expected} describes. */
  public Refusal wrongType(String name, String expected) {
    return new Refusal(
            ErrorCode.WRONG_TYPE,
            "'%s' in %s must be %s, but it is %s."
                .formatted(name, owner, expected, shown(value(name).orElseThrow())))
        .at(name);
  }

  /** The refusal for a field that must be given, to pass to {@code orElseThrow}. */
  public Refusal missing(String name) {
    return new Refusal(
            ErrorCode.MISSING_FIELD, "The field '%s' is missing from %s.".formatted(name, owner))
        .at(name);
  }

  private Optional<BsonValue> typed(
      String name, Predicate<BsonValue> fits, Flaw flaw, String expected) {
    Optional<BsonValue> value = value(name);
    if (value.isPresent() && !fits.test(value.get())) throw wrongType(name, expected).because(flaw);
    return value;
  }

  public static boolean isWhole(BsonValue value, long min, long max) {
    if (Values.rankOf(value) != TypeRank.NUMBER || !Values.isFinite(value)) return false;
    BigDecimal exact = Values.exact(value);
    return exact.compareTo(BigDecimal.valueOf(min)) >= 0
        && exact.compareTo(BigDecimal.valueOf(max)) <= 0
        && exact.stripTrailingZeros().scale() <= 0;
  }

  private static String shown(BsonValue value) {
    return Values.typeName(value.getBsonType()) + " " + Excerpt.of(value);
  }
}
