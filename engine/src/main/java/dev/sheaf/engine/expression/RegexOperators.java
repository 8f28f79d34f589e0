package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.regex.Regex;
import java.nio.charset.StandardCharsets;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** {@code $regexMatch}, {@code $regexFind} and {@code $regexFindAll}. */
final class RegexOperators {
  /** What an operator does once it has a text and a pattern. */
  @FunctionalInterface
  private interface PatternSearch {
    BsonValue run(String text, Regex regex, EvaluationScope scope);
  }

  private RegexOperators() {}

  static void defineIn(Operators table) {
    define(
        table,
        "$regexMatch",
        BsonBoolean.FALSE,
        (text, regex, scope) -> BsonBoolean.valueOf(regex.matches(text, scope.deadline())));
    define(table, "$regexFind", BsonNull.VALUE, RegexOperators::findFirst);
    define(
        table,
        "$regexFindAll",
        new BsonArray(),
        (text, regex, scope) -> find(text, regex, true, scope));
  }

  private static void define(Operators table, String name, BsonValue ifNull, PatternSearch search) {
    table.define(
        name,
        arguments -> {
          arguments.allow("input", "regex", "options");
          OperatorOption<String> input = arguments.option("input", Operands::string);
          Expression pattern = arguments.required("regex");
          Expression options = arguments.optional("options");
          Regex fixed = compileIfConstant(pattern, options);
          if (fixed != null && ifNull.isBoolean()) {
            return new PatternMatch(arguments.parsed().get(0), fixed);
          }
          if (fixed != null && ifNull.isNull()) {
            return new PatternFind(arguments.parsed().get(0), fixed);
          }
          return scope -> {
            String text = input.get(scope);
            Regex regex =
                fixed != null
                    ? fixed
                    : compile(Operands.value(pattern, scope), Operands.value(options, scope));
            if (fixed == null && regex != null) scope.deadline().spend(regex.compileSteps());
            return text == null || regex == null ? ifNull : search.run(text, regex, scope);
          };
        });
  }

  private static @Nullable Regex compileIfConstant(Expression pattern, Expression options) {
    if (!(pattern instanceof Expression.Literal source)) return null;
    if (options instanceof Expression.Literal flags) return compile(source.value(), flags.value());
    return options instanceof Expression.Missing ? compile(source.value(), BsonNull.VALUE) : null;
  }

  private static @Nullable Regex compile(BsonValue pattern, BsonValue options) {
    if (!options.isNull() && !options.isString()) {
      throw BadOperand.expected(Flaw.NOT_STRING, "a string", options).at("options");
    }
    String flags = options.isNull() ? "" : Operands.string(options);
    if (pattern.isNull()) return null;
    if (!(pattern instanceof BsonRegularExpression regex)) {
      if (pattern.isString()) return Regex.compile(Operands.string(pattern), flags);
      throw BadOperand.expected(Flaw.NOT_STRING, "a string", pattern).at("regex");
    }
    if (!options.isNull() && !regex.getOptions().isEmpty()) {
      throw new BadOperand(
          Flaw.CONFLICT, "takes options in 'regex' or in 'options', but not in both");
    }
    return Regex.compile(regex.getPattern(), regex.getOptions() + flags);
  }

  static BsonValue findFirst(String text, Regex regex, EvaluationScope scope) {
    BsonArray found = find(text, regex, false, scope);
    return found.isEmpty() ? BsonNull.VALUE : found.get(0);
  }

  private static BsonArray find(String text, Regex regex, boolean all, EvaluationScope scope) {
    byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
    BsonArray found = new BsonArray();
    regex.forEachMatch(
        utf8,
        0,
        utf8.length,
        scope.deadline(),
        match -> {
          BsonArray captures = new BsonArray();
          for (int group = 1; group <= match.groupCount(); group++) {
            captures.add(group(match, group, utf8, scope));
          }
          scope.reserveItems(3);
          found.add(
              new BsonDocument("match", group(match, 0, utf8, scope))
                  .append("idx", new BsonInt32(match.index()))
                  .append("captures", captures));
          return all;
        });
    return found;
  }

  private static BsonValue group(
      Regex.RegexMatch match, int group, byte[] utf8, EvaluationScope scope) {
    int start = match.start(group);
    String text =
        start < 0
            ? null
            : new String(utf8, start, match.end(group) - start, StandardCharsets.UTF_8);
    scope.reserve((long) EvaluationScope.VALUE_BYTES + (text == null ? 0 : text.length()));
    return text == null ? BsonNull.VALUE : new BsonString(text);
  }
}
