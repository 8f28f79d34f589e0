package dev.sheaf.engine.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.value.Values;
import java.util.List;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import org.bson.BsonArray;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Operators on strings. As in MongoDB, only ASCII letters have a case. */
final class StringOperators {
  private static final BsonString WHITESPACE =
      new BsonString(
          "\0 \t\n\u000B\f\r\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008"
              + "\u2009\u200A");

  private StringOperators() {}

  static void defineIn(Operators table) {
    table.untilNull("$concat", StringOperators::concat);
    table.single("$toUpper", value -> new BsonString(recase(value, 'a', 'A')));
    table.single("$toLower", value -> new BsonString(recase(value, 'A', 'a')));
    table.positional("$strcasecmp", 2, 2, (values, scope) -> compareIgnoringCase(values));
    table.single("$strLenCP", value -> new BsonInt32(codePoints(Operands.string(value))));
    table.single(
        "$strLenBytes", value -> new BsonInt32(Operands.string(value).getBytes(UTF_8).length));
    table.unary("$binarySize", StringOperators::binarySize);
    table.positional("$substrCP", 3, 3, (values, scope) -> substringOfCodePoints(values));
    table.positional("$substrBytes", 3, 3, (values, scope) -> substringOfBytes(values));
    table.positional("$substr", 3, 3, (values, scope) -> substringOfBytes(values));
    table.untilNull("$indexOfCP", 2, 4, indexOf(StringOperators::codePointIndex));
    table.untilNull("$indexOfBytes", 2, 4, indexOf(StringOperators::byteIndex));
    table.positional("$split", 2, 2, StringOperators::split);
    table.define("$trim", arguments -> trim(arguments, true, true));
    table.define("$ltrim", arguments -> trim(arguments, true, false));
    table.define("$rtrim", arguments -> trim(arguments, false, true));
    table.define("$replaceOne", arguments -> replace(arguments, 1));
    table.define("$replaceAll", arguments -> replace(arguments, Integer.MAX_VALUE));
  }

  private static BsonValue concat(List<BsonValue> values, EvaluationScope scope) {
    StringBuilder joined = new StringBuilder();
    for (BsonValue value : values) {
      if (value.isNull()) return value;
      String text = Operands.string(value);
      scope.reserve(text.length());
      joined.append(text);
    }
    return new BsonString(joined.toString());
  }

  private static BsonValue binarySize(BsonValue value) {
    byte[] bytes =
        value.isBinary() ? value.asBinary().getData() : Operands.string(value).getBytes(UTF_8);
    return new BsonInt32(bytes.length);
  }

  private static String recase(BsonValue value, char fromA, char toA) {
    char[] chars = Strings.coerce(value).toCharArray();
    for (int i = 0; i < chars.length; i++) {
      int letter = chars[i] - fromA;
      if (letter >= 0 && letter <= 'z' - 'a') chars[i] = (char) (toA + letter);
    }
    return new String(chars);
  }

  private static BsonValue compareIgnoringCase(List<BsonValue> values) {
    int order =
        Values.compareStrings(recase(values.get(0), 'a', 'A'), recase(values.get(1), 'a', 'A'));
    return new BsonInt32(Integer.signum(order));
  }

  private static int codePoints(String text) {
    return text.codePointCount(0, text.length());
  }

  /** The part from one code point up to another, either of which may lie past the end. */
  private static String between(String text, long from, long to) {
    int length = codePoints(text);
    return text.substring(
        text.offsetByCodePoints(0, (int) Math.min(from, length)),
        text.offsetByCodePoints(0, (int) Math.min(to, length)));
  }

  private static BsonValue substringOfCodePoints(List<BsonValue> values) {
    String text = Strings.coerce(values.get(0));
    long from = Operands.atLeast(0, values.get(1));
    return new BsonString(between(text, from, from + Operands.atLeast(0, values.get(2))));
  }

  private static BsonValue substringOfBytes(List<BsonValue> values) {
    byte[] bytes = Strings.coerce(values.get(0)).getBytes(UTF_8);
    int start = byteCount(values.get(1));
    int count = byteCount(values.get(2));
    if (start < 0) {
      throw BadOperand.expected(Flaw.OUT_OF_RANGE, "a start that is not negative", values.get(1));
    }
    int from = Math.min(start, bytes.length);
    int to = count < 0 ? bytes.length : from + Math.min(count, bytes.length - from);
    if (isInsideCharacter(bytes, from) || isInsideCharacter(bytes, to)) {
      throw new BadOperand(Flaw.MISPLACED, "would cut a character in two. Use $substrCP")
          .at(isInsideCharacter(bytes, from) ? "2" : "3");
    }
    return new BsonString(new String(bytes, from, to - from, UTF_8));
  }

  /** As in MongoDB, a decimal is rounded, and one that does not fit a long counts as negative. */
  private static int byteCount(BsonValue value) {
    double count = Arithmetic.doubleOf(Operands.number(value));
    boolean fits = count >= -0x1p63 && count < 0x1p63;
    if (value.isDecimal128()) return fits ? (int) Math.rint(count) : -1;
    if (value.isDouble() && !fits) {
      throw BadOperand.expected(Flaw.OVERFLOW, "a number that fits a long", value);
    }
    return (int) count;
  }

  private static boolean isInsideCharacter(byte[] utf8, int position) {
    return position < utf8.length && (utf8[position] & 0xC0) == 0x80;
  }

  private record SubstringSearch(
      String text, String sought, int from, int to, EvaluationScope scope) {}

  private static Operators.PositionalFunction indexOf(ToIntFunction<SubstringSearch> index) {
    return (values, scope) -> {
      if (values.get(0).isNull()) return BsonNull.VALUE;
      String text = Operands.string(values.get(0));
      String sought = Operands.string(values.get(1));
      int from = values.size() > 2 ? Operands.atLeast(0, values.get(2)) : 0;
      int to = values.size() > 3 ? Operands.atLeast(0, values.get(3)) : Integer.MAX_VALUE;
      return new BsonInt32(index.applyAsInt(new SubstringSearch(text, sought, from, to, scope)));
    };
  }

  /** As in MongoDB, a match need only start before the end of the range. */
  private static int codePointIndex(SubstringSearch search) {
    String text = search.text();
    if (text.isEmpty()) return search.sought().isEmpty() && search.from() == 0 ? 0 : -1;
    if (search.from() >= codePoints(text)) return -1;
    int start = text.offsetByCodePoints(0, search.from());
    int found = Strings.indexOf(text, search.sought(), start, search.scope());
    int index = found < 0 ? -1 : text.codePointCount(0, found);
    return index < search.to() ? index : -1;
  }

  /** Unlike in {@link #codePointIndex}, the whole match must lie in the range. */
  private static int byteIndex(SubstringSearch search) {
    String bytes = Strings.asBytes(search.text());
    int to = Math.min(search.to(), bytes.length());
    if (search.from() > to) return -1;
    return Strings.indexOf(
        bytes.substring(0, to), Strings.asBytes(search.sought()), search.from(), search.scope());
  }

  private static BsonValue split(List<BsonValue> values, EvaluationScope scope) {
    if (values.get(0).isNull() || values.get(1).isNull()) return BsonNull.VALUE;
    String text = Operands.string(values.get(0));
    String separator = Operands.string(values.get(1));
    if (separator.isEmpty()) {
      throw new BadOperand(Flaw.EMPTY, "needs a separator that is not empty");
    }
    BsonArray pieces = new BsonArray();
    int from = 0;
    while (from <= text.length()) {
      int found = Strings.indexOf(text, separator, from, scope);
      int to = found < 0 ? text.length() : found;
      scope.reserveItems(1);
      pieces.add(new BsonString(text.substring(from, to)));
      from = to + separator.length();
    }
    return pieces;
  }

  private static Evaluator trim(OperatorArguments arguments, boolean left, boolean right) {
    arguments.allow("input", "chars");
    OperatorOption<String> input = arguments.option("input", Operands::string);
    OperatorOption<Set<Integer>> chars =
        arguments.option(
            "chars",
            WHITESPACE,
            value -> Operands.string(value).codePoints().boxed().collect(Collectors.toSet()));
    return scope -> {
      String text = input.get(scope);
      Set<Integer> unwanted = text == null ? null : chars.get(scope);
      if (text == null || unwanted == null) return BsonNull.VALUE;
      int from = 0;
      int to = text.length();
      while (left && from < to && unwanted.contains(text.codePointAt(from))) {
        from = text.offsetByCodePoints(from, 1);
      }
      while (right && from < to && unwanted.contains(text.codePointBefore(to))) {
        to = text.offsetByCodePoints(to, -1);
      }
      return new BsonString(text.substring(from, to));
    };
  }

  private static Evaluator replace(OperatorArguments arguments, int most) {
    arguments.allow("input", "find", "replacement");
    OperatorOption<String> input = arguments.option("input", Operands::string);
    OperatorOption<String> find = arguments.option("find", Operands::string);
    OperatorOption<String> replacement = arguments.option("replacement", Operands::string);
    return scope -> {
      String text = input.get(scope);
      String sought = find.get(scope);
      String substitute = replacement.get(scope);
      if (text == null || sought == null || substitute == null) return BsonNull.VALUE;
      StringBuilder result = new StringBuilder();
      int copied = 0;
      int found = Strings.indexOf(text, sought, 0, scope);
      for (int count = 0; found >= 0 && count < most; count++) {
        scope.reserve(substitute.length());
        result.append(text, copied, found).append(substitute);
        copied = found + sought.length();
        if (found == text.length()) break;
        // An empty string is found between every two characters.
        int next = sought.isEmpty() ? text.offsetByCodePoints(found, 1) : copied;
        found = Strings.indexOf(text, sought, next, scope);
      }
      return new BsonString(result.append(text, copied, text.length()).toString());
    };
  }
}
