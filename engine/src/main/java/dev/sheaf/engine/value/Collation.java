package dev.sheaf.engine.value;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.ibm.icu.text.Collator;
import com.ibm.icu.text.RawCollationKey;
import com.ibm.icu.text.RuleBasedCollator;
import com.ibm.icu.util.ULocale;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A language's rules for comparing strings. All that sorts, groups or indexes by one works on
 * {@link #keyOf keys}, which compare by their bytes as the values do by the rules. Safe for many
 * threads.
 */
public final class Collation {
  /** Compares strings by their UTF-8 bytes. */
  public static final Collation SIMPLE =
      new Collation(new BsonDocument("locale", new BsonString("simple")), null);

  /** Making a collator takes longer than a lookup does. */
  private static final Cache<ByteKey, Collation> RECENT =
      Caffeine.newBuilder().maximumSize(64).executor(Runnable::run).build();

  private final BsonDocument spec;
  private final @Nullable RuleBasedCollator collator;

  private Collation(BsonDocument spec, @Nullable RuleBasedCollator collator) {
    this.spec = spec;
    this.collator = collator;
  }

  /** Reads MongoDB's form. Null or an empty object is {@link #SIMPLE}. */
  public static Collation parse(@Nullable BsonValue spec) {
    if (spec == null
        || spec.equals(SIMPLE.spec)
        || (spec.isDocument() && spec.asDocument().isEmpty())) {
      return SIMPLE;
    }
    return RECENT.get(ByteKey.of(spec), absent -> create(spec));
  }

  public boolean isSimple() {
    return collator == null;
  }

  /** With every option filled in, so that equal collations read alike. */
  public BsonDocument describe() {
    return spec;
  }

  /** Whether a collation has any say in how the value compares. */
  public static boolean holdsStrings(BsonValue value) {
    if (value instanceof BsonDocument object) {
      return object.values().stream().anyMatch(Collation::holdsStrings);
    }
    return value instanceof BsonArray items
        ? items.stream().anyMatch(Collation::holdsStrings)
        : value.isString();
  }

  /** The value with each string in it replaced by its sort key, one character to a byte. */
  public BsonValue keyOf(BsonValue value) {
    if (collator == null) return value;
    if (value instanceof BsonString text) {
      RawCollationKey key = collator.getRawCollationKey(text.getValue(), null);
      return new BsonString(new String(key.bytes, 0, key.size - 1, StandardCharsets.ISO_8859_1));
    }
    if (value instanceof BsonArray items) {
      return new BsonArray(items.stream().map(this::keyOf).toList());
    }
    if (!(value instanceof BsonDocument object)) return value;
    BsonDocument keys = new BsonDocument();
    Documents.forEach(object, (name, member) -> keys.put(name, keyOf(member)));
    return keys;
  }

  public int compare(BsonValue left, BsonValue right) {
    if (collator != null && left instanceof BsonString one && right instanceof BsonString other) {
      return collator.compare(one.getValue(), other.getValue());
    }
    return Values.compare(keyOf(left), keyOf(right));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other == this || (other instanceof Collation collation && spec.equals(collation.spec));
  }

  @Override
  public int hashCode() {
    return spec.hashCode();
  }

  private static Collation create(BsonValue spec) {
    Members given =
        Members.of(
            "a collation",
            spec,
            "locale",
            "strength",
            "caseLevel",
            "caseFirst",
            "numericOrdering",
            "alternate",
            "maxVariable",
            "normalization",
            "backwards",
            "version");
    String locale = given.string("locale").orElseThrow(() -> given.missing("locale"));
    if (locale.equals("simple")) {
      throw invalid(
          "The locale \"simple\" takes no other option. Leave them out, or name a language.");
    }
    RuleBasedCollator rules = rulesOf(locale);
    int strength =
        given
            .whole("strength", 1, 5)
            .map(Long::intValue)
            .orElse(Math.min(4, rules.getStrength()) + 1);
    rules.setStrength(strength == 5 ? Collator.IDENTICAL : strength - 1);
    rules.setCaseLevel(given.flag("caseLevel", rules.isCaseLevel()));
    rules.setNumericCollation(given.flag("numericOrdering", rules.getNumericCollation()));
    rules.setFrenchCollation(given.flag("backwards", rules.isFrenchCollation()));
    boolean normalizes =
        given.flag("normalization", rules.getDecomposition() != Collator.NO_DECOMPOSITION);
    rules.setDecomposition(
        normalizes ? Collator.CANONICAL_DECOMPOSITION : Collator.NO_DECOMPOSITION);
    String caseFirst =
        choice(
            given,
            "caseFirst",
            rules.isUpperCaseFirst() ? "upper" : "off",
            "upper",
            "lower",
            "off");
    rules.setUpperCaseFirst(caseFirst.equals("upper"));
    rules.setLowerCaseFirst(caseFirst.equals("lower"));
    String alternate =
        choice(
            given,
            "alternate",
            rules.isAlternateHandlingShifted() ? "shifted" : "non-ignorable",
            "non-ignorable",
            "shifted");
    rules.setAlternateHandlingShifted(alternate.equals("shifted"));
    String maxVariable = choice(given, "maxVariable", "punct", "punct", "space");
    rules.setMaxVariable(
        maxVariable.equals("space")
            ? Collator.ReorderCodes.SPACE
            : Collator.ReorderCodes.PUNCTUATION);
    return described(locale, rules, strength, given);
  }

  /** Refuses options that contradict each other, and fills in those that were left out. */
  private static Collation described(
      String locale, RuleBasedCollator rules, int strength, Members given) {
    String caseFirst =
        rules.isUpperCaseFirst() ? "upper" : rules.isLowerCaseFirst() ? "lower" : "off";
    if (strength == 1 && rules.isFrenchCollation()) {
      throw invalid(
          "'backwards' orders accents, which a strength of 1 ignores. Raise 'strength', or set it to false.");
    }
    if (strength < 3
        && !rules.isCaseLevel()
        && !given.string("caseFirst").orElse("off").equals("off")) {
      throw invalid("'caseFirst' needs a 'strength' of at least 3, or \"caseLevel\": true.");
    }
    BsonDocument full =
        new BsonDocument("locale", new BsonString(locale))
            .append("caseLevel", BsonBoolean.valueOf(rules.isCaseLevel()))
            .append(
                "caseFirst",
                new BsonString(strength < 3 && !rules.isCaseLevel() ? "off" : caseFirst))
            .append("strength", new BsonInt32(strength))
            .append("numericOrdering", BsonBoolean.valueOf(rules.getNumericCollation()))
            .append(
                "alternate",
                new BsonString(rules.isAlternateHandlingShifted() ? "shifted" : "non-ignorable"))
            .append(
                "maxVariable",
                new BsonString(
                    rules.getMaxVariable() == Collator.ReorderCodes.SPACE ? "space" : "punct"))
            .append(
                "normalization",
                BsonBoolean.valueOf(rules.getDecomposition() != Collator.NO_DECOMPOSITION))
            .append("backwards", BsonBoolean.valueOf(rules.isFrenchCollation()));
    return new Collation(full, (RuleBasedCollator) rules.freeze());
  }

  /** ICU falls back to its root rules for any name, so a mistyped one has to be caught here. */
  private static RuleBasedCollator rulesOf(String name) {
    if (name.matches("[a-z]{2,3}(_[A-Za-z]{2,5}){0,3}(@collation=[a-z0-9]{1,20})?")) {
      ULocale locale = new ULocale(name);
      String variant = locale.getKeywordValue("collation");
      if (List.of(Collator.getAvailableULocales()).contains(new ULocale(locale.getLanguage()))
          && (variant == null
              || List.of(Collator.getKeywordValuesForLocale("collation", locale, false))
                  .contains(variant))) {
        return (RuleBasedCollator) Collator.getInstance(locale);
      }
    }
    throw invalid(
        "%s is not a locale with a collation. Write it as \"en\", \"fr_CA\" or \"de@collation=phonebook\"."
            .formatted(Excerpt.of(new BsonString(name))));
  }

  private static String choice(Members given, String name, String otherwise, String... choices) {
    String chosen = given.string(name).orElse(otherwise);
    if (List.of(choices).contains(chosen)) return chosen;
    throw given.wrongType(name, "one of " + List.of(choices));
  }

  private static Refusal invalid(String detail) {
    return new Refusal(ErrorCode.INVALID_COLLATION, detail);
  }
}
