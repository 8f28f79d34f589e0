package dev.sheaf.engine.view;

import static dev.sheaf.engine.view.ViewPipeline.invalid;

import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import java.util.List;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Keeps out of views the regular expressions that can run out of stack. Where that happens varies
 * from run to run, so a row that was added might not be worked out again for its removal.
 */
final class SteadyPatterns {
  private static final int MAX_CHARS = 1_000;
  private static final List<String> SEARCHES =
      List.of("$regexMatch", "$regexFind", "$regexFindAll");

  /** An escape or a class, in which brackets and repeats are only characters. */
  private static final Pattern ATOM =
      Pattern.compile("(?s)\\\\[^RX]|\\[\\^?+]?+(?:\\\\.|[^]\\\\])*+]");

  /**
   * Each repeat of a group takes stack. Under the option x, blanks and comments may come between.
   */
  private static final Pattern REPEATED_GROUP =
      Pattern.compile("(?:\\)|\\\\[RX])(?:\\s|#[^\\n]*+)*+(?:[*+]|\\{(?!\\d(?:,\\d)?}))");

  private SteadyPatterns() {}

  /** For a pipeline that has been parsed, or any part of it. */
  static void check(BsonValue spec) {
    if (spec instanceof BsonRegularExpression regex) checkPattern(regex.getPattern());
    if (spec instanceof BsonArray items) items.forEach(SteadyPatterns::check);
    if (spec instanceof BsonDocument members) {
      Documents.forEach(members, SteadyPatterns::checkMember);
    }
  }

  private static void checkMember(String name, BsonValue value) {
    if (name.equals("$regex") && value instanceof BsonString text) checkPattern(text.getValue());
    if (SEARCHES.contains(name) && value instanceof BsonDocument search) {
      BsonValue regex = search.get("regex", BsonNull.VALUE);
      if (!(Expression.parse(regex) instanceof Expression.Literal constant)) {
        throw invalid("In a view, 'regex' in %s must be a constant.".formatted(name));
      }
      if (constant.value() instanceof BsonString text) checkPattern(text.getValue());
    }
    check(value);
  }

  private static void checkPattern(String pattern) {
    if (pattern.length() > MAX_CHARS) {
      throw invalid(
          "In a view, a regular expression may have %d characters. Shorten it."
              .formatted(MAX_CHARS));
    }
    if (REPEATED_GROUP.matcher(ATOM.matcher(pattern).replaceAll("a")).find()) {
      throw invalid(
          "The regular expression %s repeats a group, which a view allows up to 9 times. Write (a|b)* as [ab]*, or use it in a query on the view."
              .formatted(Excerpt.of(new BsonString(pattern))));
    }
  }
}
