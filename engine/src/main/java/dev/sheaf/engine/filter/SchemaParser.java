package dev.sheaf.engine.filter;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.Decimals;
import dev.sheaf.engine.expression.Evaluator;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.regex.Regex;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Parses {@code $jsonSchema}: draft 4 of JSON Schema, with {@code bsonType} and without references.
 * A keyword about one type holds for values of any other.
 */
final class SchemaParser {
  private static final String OPERATOR = "$jsonSchema";
  private static final String[] KEYWORDS =
      ("type bsonType enum allOf anyOf oneOf not title description minimum maximum exclusiveMinimum"
              + " exclusiveMaximum multipleOf minLength maxLength pattern items additionalItems minItems"
              + " maxItems uniqueItems properties patternProperties additionalProperties required"
              + " minProperties maxProperties dependencies")
          .split(" ", -1);
  private static final Set<String> JSON_TYPES =
      Set.of("object", "array", "number", "boolean", "string", "null");

  private interface SchemaRule {
    boolean holds(BsonValue value, Deadline deadline);
  }

  private final BsonDocument spec;
  private final Members keywords;
  private final List<SchemaRule> rules = new ArrayList<>();

  private SchemaParser(BsonValue spec) {
    this.keywords = Members.of("a schema", spec, KEYWORDS);
    this.spec = spec.asDocument();
    Documents.forEach(
        this.spec,
        (keyword, value) -> {
          if (value.isNull()) throw invalid(keyword, Flaw.WRONG_TYPE, "cannot be null");
        });
  }

  /** An expression that is true of the documents that fit the schema. */
  static Expression asExpression(BsonValue spec) {
    SchemaRule schema;
    try {
      schema = parse(spec);
    } catch (Refusal refusal) {
      throw refusal.within(OPERATOR);
    }
    Function<List<Expression>, Evaluator> compiler =
        arguments ->
            scope ->
                BsonBoolean.valueOf(
                    schema.holds(
                        requireNonNull(arguments.get(0).evaluate(scope)), scope.deadline()));
    List<Expression> root = List.of(new Expression.Root());
    return new Expression.OperatorCall(
        OPERATOR,
        root,
        compiler.apply(root),
        new Expression.CallSource(spec, 0, 0, compiler),
        Collation.SIMPLE);
  }

  private static SchemaRule parse(BsonValue spec) {
    SchemaParser schema = new SchemaParser(spec);
    schema.readTypes();
    schema.readCombinations();
    schema.readScalars();
    schema.readItems();
    schema.readProperties();
    schema.readDependencies();
    return (value, deadline) -> {
      deadline.spend(FilterClause.STEPS_PER_TEST * (1L + schema.rules.size()));
      return schema.rules.stream().allMatch(rule -> rule.holds(value, deadline));
    };
  }

  private void readTypes() {
    keywords.string("title");
    keywords.string("description");
    if (spec.containsKey("type") && spec.containsKey("bsonType")) {
      throw invalid("type", Flaw.CONFLICT, "cannot be given with 'bsonType'");
    }
    String keyword = spec.containsKey("type") ? "type" : "bsonType";
    BsonValue given = spec.get(keyword);
    if (given == null) return;
    Set<BsonType> types = EnumSet.noneOf(BsonType.class);
    for (String name : names(keyword, given.isString() ? new BsonArray(List.of(given)) : given)) {
      boolean isJson = keyword.equals("type");
      BsonString alias = new BsonString(isJson && name.equals("boolean") ? "bool" : name);
      List<BsonType> named = ConditionParser.typesNamed(alias);
      if (named.isEmpty() || (isJson && !JSON_TYPES.contains(name))) {
        throw invalid(
            keyword,
            name.equals("integer") ? Flaw.MISPLACED : Flaw.UNKNOWN_VALUE,
            "does not know the type '%s'".formatted(name));
      }
      types.addAll(named);
    }
    rules.add((value, deadline) -> types.contains(value.getBsonType()));
  }

  private void readCombinations() {
    keywords
        .array("enum")
        .ifPresent(
            given -> {
              Set<BsonValue> allowed = setOf(given);
              if (given.isEmpty() || allowed.size() < given.size()) throw notDistinct("enum");
              rules.add((value, deadline) -> allowed.contains(unordered(value)));
            });
    keywords
        .document("not")
        .map(SchemaParser::parse)
        .ifPresent(schema -> rules.add((value, deadline) -> !schema.holds(value, deadline)));
    for (String keyword : List.of("allOf", "anyOf", "oneOf")) {
      keywords
          .array(keyword)
          .ifPresent(
              given -> {
                if (given.isEmpty()) {
                  throw invalid(keyword, Flaw.OUT_OF_RANGE, "needs at least one schema");
                }
                List<SchemaRule> schemas = given.stream().map(SchemaParser::parse).toList();
                int least = keyword.equals("allOf") ? schemas.size() : 1;
                int most = keyword.equals("oneOf") ? 1 : schemas.size();
                rules.add(
                    (value, deadline) -> {
                      long held =
                          schemas.stream().filter(schema -> schema.holds(value, deadline)).count();
                      return held >= least && held <= most;
                    });
              });
    }
  }

  private void readScalars() {
    readBound("minimum", "exclusiveMinimum", Comparison.GTE, Comparison.GT);
    readBound("maximum", "exclusiveMaximum", Comparison.LTE, Comparison.LT);
    BsonValue factor = number("multipleOf");
    if (factor != null) {
      if (Values.compare(factor, new BsonInt32(0)) <= 0) {
        throw invalid("multipleOf", Flaw.EMPTY, "must be positive");
      }
      about(
          Arithmetic::isNumber,
          (value, deadline) -> Arithmetic.isZero(Decimals.remainder(value, factor)));
    }
    readSize(
        "Length",
        BsonValue::isString,
        value -> (int) value.asString().getValue().codePoints().count());
    keywords
        .string("pattern")
        .map(pattern -> Regex.compile(pattern, ""))
        .ifPresent(
            regex ->
                about(
                    BsonValue::isString,
                    (value, deadline) -> regex.matches(value.asString().getValue(), deadline)));
  }

  private void readBound(String keyword, String exclusive, Comparison closed, Comparison open) {
    BsonValue bound = number(keyword);
    if (bound == null) {
      if (spec.containsKey(exclusive)) {
        throw invalid(exclusive, Flaw.MISSING_FIELD, "needs '%s'".formatted(keyword));
      }
      return;
    }
    ValuePredicate within =
        ComparisonPredicate.of(keywords.flag(exclusive, false) ? open : closed, bound);
    about(Arithmetic::isNumber, (value, deadline) -> within.test(value));
  }

  private void readSize(String of, Predicate<BsonValue> applies, ToIntFunction<BsonValue> size) {
    keywords
        .whole("min" + of, 0, Long.MAX_VALUE)
        .ifPresent(least -> about(applies, (value, deadline) -> size.applyAsInt(value) >= least));
    keywords
        .whole("max" + of, 0, Long.MAX_VALUE)
        .ifPresent(most -> about(applies, (value, deadline) -> size.applyAsInt(value) <= most));
  }

  private void readItems() {
    readSize("Items", BsonValue::isArray, value -> value.asArray().size());
    if (keywords.flag("uniqueItems", false)) {
      about(
          BsonValue::isArray,
          (value, deadline) -> setOf(value.asArray()).size() == value.asArray().size());
    }
    SchemaRule additional = schemaOrFlag("additionalItems");
    BsonValue items = spec.get("items");
    if (items == null) return;
    List<SchemaRule> first =
        items instanceof BsonArray each
            ? each.stream().map(SchemaParser::parse).toList()
            : List.of();
    SchemaRule rest = items.isArray() ? additional : parse(items);
    about(
        BsonValue::isArray,
        (value, deadline) -> {
          int index = 0;
          for (BsonValue item : value.asArray()) {
            if (!(index < first.size() ? first.get(index++) : rest).holds(item, deadline)) {
              return false;
            }
          }
          return true;
        });
  }

  private void readProperties() {
    readSize("Properties", BsonValue::isDocument, value -> value.asDocument().size());
    keywords
        .value("required")
        .ifPresent(given -> about(BsonValue::isDocument, hasAll(names("required", given))));
    Map<String, SchemaRule> named = schemasIn("properties");
    Map<Regex, SchemaRule> patterned = new LinkedHashMap<>();
    schemasIn("patternProperties")
        .forEach((pattern, schema) -> patterned.put(Regex.compile(pattern, ""), schema));
    SchemaRule additional = schemaOrFlag("additionalProperties");
    named.forEach(
        (name, schema) ->
            about(
                BsonValue::isDocument,
                (value, deadline) -> {
                  BsonValue property = propertyOf(value, name);
                  return property == null || schema.holds(property, deadline);
                }));
    if (patterned.isEmpty() && !spec.containsKey("additionalProperties")) return;
    about(
        BsonValue::isDocument,
        (value, deadline) ->
            value.asDocument().entrySet().stream()
                .allMatch(
                    property -> {
                      List<SchemaRule> schemas =
                          patterned.entrySet().stream()
                              .filter(each -> each.getKey().matches(property.getKey(), deadline))
                              .map(Map.Entry::getValue)
                              .toList();
                      boolean isAdditional =
                          schemas.isEmpty() && !named.containsKey(property.getKey());
                      return (isAdditional ? List.of(additional) : schemas)
                          .stream().allMatch(schema -> schema.holds(property.getValue(), deadline));
                    }));
  }

  private void readDependencies() {
    Documents.forEach(
        keywords.document("dependencies").orElseGet(BsonDocument::new),
        (name, given) -> {
          SchemaRule needed = given.isArray() ? hasAll(names("dependencies", given)) : parse(given);
          about(
              BsonValue::isDocument,
              (value, deadline) ->
                  propertyOf(value, name) == null || needed.holds(value, deadline));
        });
  }

  private void about(Predicate<BsonValue> applies, SchemaRule rule) {
    rules.add((value, deadline) -> !applies.test(value) || rule.holds(value, deadline));
  }

  private static SchemaRule hasAll(Set<String> names) {
    return (value, deadline) -> {
      FilterClause.spendOn(names.size(), deadline);
      return names.stream().allMatch(name -> propertyOf(value, name) != null);
    };
  }

  /** As in MongoDB, a name with dots is a path through objects. */
  private static @Nullable BsonValue propertyOf(BsonValue object, String name) {
    BsonValue reached = object;
    for (String part : name.split("\\.", -1)) {
      reached = reached instanceof BsonDocument inner ? inner.get(part) : null;
    }
    return reached;
  }

  private Map<String, SchemaRule> schemasIn(String keyword) {
    Map<String, SchemaRule> schemas = new LinkedHashMap<>();
    Documents.forEach(
        keywords.document(keyword).orElseGet(BsonDocument::new),
        (name, given) -> schemas.put(name, parse(given)));
    return schemas;
  }

  private SchemaRule schemaOrFlag(String keyword) {
    BsonValue given = spec.get(keyword, BsonBoolean.TRUE);
    return given instanceof BsonBoolean flag ? (value, deadline) -> flag.getValue() : parse(given);
  }

  private @Nullable BsonValue number(String keyword) {
    BsonValue given = spec.get(keyword);
    if (given == null || Arithmetic.isNumber(given)) return given;
    throw keywords.wrongType(keyword, "a number");
  }

  private static Set<String> names(String keyword, BsonValue given) {
    if (!(given instanceof BsonArray items) || !items.stream().allMatch(BsonValue::isString)) {
      throw invalid(keyword, Flaw.WRONG_TYPE, "takes an array of names");
    }
    Set<String> names =
        new TreeSet<>(items.stream().map(name -> name.asString().getValue()).toList());
    if (names.isEmpty() || names.size() < items.size()) throw notDistinct(keyword);
    return names;
  }

  private static Set<BsonValue> setOf(BsonArray values) {
    Set<BsonValue> set = new TreeSet<>(Values::compare);
    values.forEach(value -> set.add(unordered(value)));
    return set;
  }

  /** In JSON Schema, the order of an object's fields does not count. */
  private static BsonValue unordered(BsonValue value) {
    if (value instanceof BsonArray items) {
      return new BsonArray(items.stream().map(SchemaParser::unordered).toList());
    }
    if (!(value instanceof BsonDocument object)) return value;
    BsonDocument sorted = new BsonDocument();
    new TreeMap<>(object).forEach((name, member) -> sorted.put(name, unordered(member)));
    return sorted;
  }

  private static Refusal notDistinct(String keyword) {
    return invalid(keyword, Flaw.EMPTY, "needs at least one item, and none twice");
  }

  private static Refusal invalid(String keyword, Flaw flaw, String complaint) {
    return new Refusal(
            ErrorCode.INVALID_FILTER, "'%s' in a schema %s.".formatted(keyword, complaint))
        .because(flaw)
        .at(keyword);
  }
}
