package dev.sheaf.engine.filter;

import static dev.sheaf.engine.filter.FilterParser.invalid;
import static dev.sheaf.engine.filter.FilterParser.not;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.geo.Area;
import dev.sheaf.engine.geo.Nearness;
import dev.sheaf.engine.regex.Regex;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;

/** Parses a filter's conditions on one field. */
final class ConditionParser {
  private static final BsonString NO_OPTIONS = new BsonString("");

  private final FieldPath path;

  private ConditionParser(FieldPath path) {
    this.path = path;
  }

  static Filter parse(FieldPath path, BsonValue argument) {
    ConditionParser parser = new ConditionParser(path);
    return firstOperator(argument).isEmpty()
        ? parser.literal(argument)
        : parser.operators(argument.asDocument());
  }

  /** The field equals one of the values, of which there is at least one. */
  static Filter oneOf(FieldPath path, List<BsonValue> values) {
    return new Filter.Field(path, oneOf(values));
  }

  static Condition oneOf(List<BsonValue> values) {
    List<BsonValue> distinct = distinct(values);
    return distinct.size() == 1
        ? new Condition.Compare(Comparison.EQ, distinct.get(0))
        : new Condition.In(distinct);
  }

  /** The values sorted, keeping only the first of any that are equal. */
  static List<BsonValue> distinct(List<BsonValue> values) {
    BsonValue[] sorted = values.toArray(BsonValue[]::new);
    Arrays.sort(sorted, Values::compare);
    int count = 0;
    for (BsonValue value : sorted) {
      if (count == 0 || !Values.equal(value, sorted[count - 1])) sorted[count++] = value;
    }
    return List.of(Arrays.copyOf(sorted, count));
  }

  /** The fields of a DBRef look like operators but are not. */
  static boolean isReferenceField(String name) {
    return name.equals("$ref") || name.equals("$id") || name.equals("$db");
  }

  /** The operator that an object starts with, or "" for any other value. */
  private static String firstOperator(BsonValue value) {
    if (!value.isDocument() || value.asDocument().isEmpty()) return "";
    String name = value.asDocument().getFirstKey();
    return name.startsWith("$") && !isReferenceField(name) ? name : "";
  }

  private Filter operators(BsonDocument operators) {
    List<Filter> clauses = new ArrayList<>();
    Documents.forEach(
        operators, (name, argument) -> clauses.add(operator(name, argument, operators)));
    return Filter.allOf(clauses);
  }

  private Filter operator(String name, BsonValue argument, BsonDocument siblings) {
    return switch (name) {
      case "$eq" -> field(new Condition.Compare(Comparison.EQ, argument));
      case "$ne" -> not(compare(name, Comparison.EQ, argument));
      case "$lt" -> compare(name, Comparison.LT, argument);
      case "$lte" -> compare(name, Comparison.LTE, argument);
      case "$gt" -> compare(name, Comparison.GT, argument);
      case "$gte" -> compare(name, Comparison.GTE, argument);
      case "$in" -> in(name, argument);
      case "$nin" -> not(in(name, argument));
      case "$all" -> all(argument);
      case "$exists" -> exists(argument);
      case "$type" -> type(argument);
      case "$size" -> field(new Condition.Size(natural(name, argument)));
      case "$mod" -> mod(argument);
      case "$regex" -> regex(argument, siblings.get("$options", NO_OPTIONS));
      case "$options" -> {
        if (!siblings.containsKey("$regex")) throw invalid(name, "a $regex beside it", siblings);
        yield Filter.all();
      }
      case "$geoWithin", "$within" -> inArea(Area.within(argument), siblings);
      case "$geoIntersects" -> inArea(Area.intersecting(argument), siblings);
      case Nearness.IN_REACH -> inArea(Nearness.parse(argument).reach(), siblings);
      case "$near", "$nearSphere", "$geoNear" ->
          throw new Refusal(
                  ErrorCode.INVALID_FILTER,
                  "%s sorts its matches, so it must be at the top of a find's filter. Elsewhere, use $geoWithin or the stage $geoNear."
                      .formatted(name))
              .because(Flaw.MISPLACED)
              .within("$near");
      case "$not" -> negation(argument);
      case "$elemMatch" -> elemMatch(argument);
      case "$bitsAllSet" -> field(new Condition.Bits(bits(name, argument), true, true));
      case "$bitsAllClear" -> field(new Condition.Bits(bits(name, argument), true, false));
      case "$bitsAnySet" -> field(new Condition.Bits(bits(name, argument), false, true));
      case "$bitsAnyClear" -> field(new Condition.Bits(bits(name, argument), false, false));
      default ->
          throw new Refusal(
              ErrorCode.UNKNOWN_OPERATOR,
              "%s, on the field '%s', is not a supported filter operator. See docs/queries.md."
                  .formatted(name, path));
    };
  }

  private Filter field(Condition condition) {
    return new Filter.Field(path, condition);
  }

  private Filter inArea(Area area, BsonDocument siblings) {
    if (siblings.size() > 1) {
      throw invalid("A geospatial operator", "no other operator beside it", siblings);
    }
    return field(new Condition.InArea(area));
  }

  private Filter literal(BsonValue value) {
    return value.isRegularExpression()
        ? regex(value, NO_OPTIONS)
        : field(new Condition.Compare(Comparison.EQ, value));
  }

  private Filter compare(String name, Comparison op, BsonValue operand) {
    if (operand.isRegularExpression()) {
      throw invalid(name, "any value but a regular expression", operand);
    }
    return field(new Condition.Compare(op, operand));
  }

  private Filter in(String name, BsonValue argument) {
    List<Filter> choices = new ArrayList<>();
    List<BsonValue> values = new ArrayList<>();
    for (BsonValue item : literals(name, argument)) {
      if (item.isRegularExpression()) choices.add(literal(item));
      else values.add(item);
    }
    if (!values.isEmpty()) choices.add(oneOf(path, values));
    return FilterParser.anyOf(choices);
  }

  private static List<BsonValue> literals(String name, BsonValue argument) {
    if (!argument.isArray()) throw invalid(name, "an array", argument);
    List<BsonValue> items = argument.asArray().getValues();
    for (BsonValue item : items) {
      if (!firstOperator(item).isEmpty()) throw invalid(name, "values, not operators", item);
    }
    return items;
  }

  private Filter all(BsonValue argument) {
    if (argument instanceof BsonArray items) {
      if (items.isEmpty()) return Filter.none();
      if (items.stream().allMatch(item -> firstOperator(item).equals("$elemMatch"))) {
        return Filter.allOf(items.stream().map(item -> operators(item.asDocument())).toList());
      }
    }
    return Filter.allOf(literals("$all", argument).stream().map(this::literal).toList());
  }

  private Filter exists(BsonValue argument) {
    boolean absent =
        argument.isNull()
            || (argument.isBoolean() && !argument.asBoolean().getValue())
            || Values.equal(argument, new BsonInt32(0));
    Filter exists = field(new Condition.Exists());
    return absent ? not(exists) : exists;
  }

  private Filter type(BsonValue argument) {
    Set<BsonType> types = EnumSet.noneOf(BsonType.class);
    for (BsonValue name : argument.isArray() ? argument.asArray() : List.of(argument)) {
      List<BsonType> named = typesNamed(name);
      if (named.isEmpty()) {
        throw invalid("$type", "a type's name or number", name)
            .because(
                name.isString() || Arithmetic.isNumber(name)
                    ? Flaw.UNKNOWN_VALUE
                    : Flaw.WRONG_TYPE);
      }
      types.addAll(named);
    }
    if (types.isEmpty()) throw invalid("$type", "at least one type", argument);
    return field(new Condition.Type(types));
  }

  static List<BsonType> typesNamed(BsonValue name) {
    return EnumSet.complementOf(EnumSet.of(BsonType.END_OF_DOCUMENT)).stream()
        .filter(type -> names(name, type))
        .toList();
  }

  private static boolean names(BsonValue name, BsonType type) {
    if (!name.isString()) return Values.equal(name, new BsonInt32((byte) type.getValue()));
    String text = name.asString().getValue();
    return switch (type) {
      case INT32, INT64, DOUBLE, DECIMAL128 ->
          text.equals("number") || text.equals(Values.typeName(type));
      default -> text.equals(Values.typeName(type));
    };
  }

  private Filter mod(BsonValue argument) {
    if (argument instanceof BsonArray pair && pair.size() == 2) {
      long divisor = WholeNumbers.truncated(pair.get(0)).orElse(0);
      OptionalLong remainder = WholeNumbers.truncated(pair.get(1));
      if (divisor != 0 && remainder.isPresent()) {
        return field(new Condition.Mod(divisor, remainder.getAsLong()));
      }
    }
    throw invalid("$mod", "[divisor, remainder], with a divisor other than 0", argument);
  }

  private Filter regex(BsonValue pattern, BsonValue options) {
    if (!options.isString()) throw invalid("$options", "a string", options);
    String flags = options.asString().getValue();
    if (pattern.isString()) {
      return field(new Condition.Matches(Regex.compile(pattern.asString().getValue(), flags)));
    }
    if (!pattern.isRegularExpression()) throw invalid("$regex", "a string", pattern);
    String own = pattern.asRegularExpression().getOptions();
    if (!own.isEmpty() && !flags.isEmpty()) {
      throw invalid("$regex", "its options either in the pattern or in $options", pattern);
    }
    return field(
        new Condition.Matches(
            Regex.compile(pattern.asRegularExpression().getPattern(), own + flags)));
  }

  private Filter negation(BsonValue argument) {
    if (argument.isRegularExpression()) return not(literal(argument));
    if (firstOperator(argument).isEmpty()) {
      throw invalid("$not", "an object of operators, or a regular expression", argument);
    }
    return not(operators(argument.asDocument()));
  }

  private Filter elemMatch(BsonValue argument) {
    if (!argument.isDocument()) throw invalid("$elemMatch", "an object", argument);
    String first = firstOperator(argument);
    if (!first.isEmpty() && !FilterParser.isLogical(first)) {
      return field(new Condition.ItemMatch(operators(argument.asDocument())));
    }
    Filter filter = Filter.parse(argument.asDocument());
    if (filter.hasExpr()) {
      throw invalid(
          "$elemMatch", "a filter without $expr, which sees only whole documents", argument);
    }
    return field(new Condition.ElemMatch(filter));
  }

  private static List<Integer> bits(String name, BsonValue mask) {
    if (mask.isArray()) return mask.asArray().stream().map(bit -> natural(name, bit)).toList();
    if (mask.isBinary()) return BitSet.valueOf(mask.asBinary().getData()).stream().boxed().toList();
    long number = WholeNumbers.exact(mask).orElse(-1);
    if (number < 0) {
      throw invalid(name, "a whole number of at least 0, binary data or bit positions", mask)
          .because(Arithmetic.isNumber(mask) ? Flaw.OUT_OF_RANGE : Flaw.WRONG_TYPE);
    }
    return BitSet.valueOf(new long[] {number}).stream().boxed().toList();
  }

  private static int natural(String name, BsonValue argument) {
    long number = WholeNumbers.exact(argument).orElse(-1);
    if (number < 0 || number > Integer.MAX_VALUE) {
      throw invalid(name, "a whole number from 0 to " + Integer.MAX_VALUE, argument);
    }
    return (int) number;
  }
}
