package dev.sheaf.engine.regex;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Excerpt;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/**
 * A pattern in MongoDB's syntax (PCRE). A search stops at the deadline, and also after a fixed
 * number of steps, so that a runaway pattern is named as such. Safe for many threads.
 */
public final class Regex {
  /** MongoDB's limit. */
  private static final int MAX_PATTERN_CHARS = 32_764;

  /** About a second of backtracking on one string. */
  private static final int MAX_STEPS = 200_000_000;

  private static final int STEPS_PER_CHECK = 1 << 12;

  /** Early, so that many strings of middling cost do not add up unseen. */
  private static final int FIRST_CHECK = 1 << 10;

  private static final String SPECIAL = "\\^$.|?*+()[]{}";

  private final BsonRegularExpression source;
  private final Pattern pattern;

  private Regex(BsonRegularExpression source, Pattern pattern) {
    this.source = source;
    this.pattern = pattern;
  }

  public static Regex compile(String pattern, String options) {
    if (pattern.length() > MAX_PATTERN_CHARS) {
      throw invalid(pattern, "it is longer than " + MAX_PATTERN_CHARS + " characters");
    }
    if (pattern.indexOf('\0') >= 0) throw invalid(pattern, "it holds a NUL character");
    int flags = Pattern.UNIX_LINES | Pattern.UNICODE_CASE;
    for (char option : options.toCharArray()) flags |= flagOf(option, pattern);
    try {
      String translated = PcreSyntax.toJava(pattern, options);
      return new Regex(
          new BsonRegularExpression(pattern, options), Pattern.compile(translated, flags));
    } catch (PatternSyntaxException malformed) {
      throw invalid(pattern, malformed.getDescription());
    }
  }

  public BsonRegularExpression source() {
    return source;
  }

  /** What every matching string starts with, which may be nothing. */
  public String prefix() {
    String text = source.getPattern();
    boolean plain = source.getOptions().chars().allMatch(option -> option == 's' || option == 'u');
    if (!plain || !text.startsWith("^") || text.contains("|")) return "";
    int end = 1;
    while (end < text.length() && SPECIAL.indexOf(text.charAt(end)) < 0) end++;
    // A quantifier makes the last character optional, even from behind a comment or an empty quote.
    boolean optional =
        end < text.length()
            && ("?*{".indexOf(text.charAt(end)) >= 0
                || text.startsWith("(?#", end)
                || text.startsWith("\\Q", end)
                || text.startsWith("\\E", end));
    return text.substring(1, optional && end > 1 ? text.offsetByCodePoints(end, -1) : end);
  }

  /** Whether it matches just the strings that start with {@link #prefix}. */
  public boolean isPrefixOnly() {
    return !prefix().isEmpty() && prefix().length() == source.getPattern().length() - 1;
  }

  public boolean matches(String text, Deadline deadline) {
    return findNext(matcher(text, deadline));
  }

  /** Offers each match in turn, until the receiver answers false. */
  public void forEachMatch(String text, Deadline deadline, Predicate<MatchResult> wantsMore) {
    Matcher matcher = matcher(text, deadline);
    boolean more = true;
    while (more && findNext(matcher)) more = wantsMore.test(matcher);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Regex regex && source.equals(regex.source);
  }

  @Override
  public int hashCode() {
    return source.hashCode();
  }

  @Override
  public String toString() {
    return "/" + source.getPattern() + "/" + source.getOptions();
  }

  private Matcher matcher(String text, Deadline deadline) {
    // Transparent bounds make each of PcreSyntax's checkpoints ask for the text's length.
    return pattern.matcher(new MeteredText(text, deadline)).useTransparentBounds(true);
  }

  private boolean findNext(Matcher matcher) {
    try {
      return matcher.find();
    } catch (StackOverflowError deep) {
      // java.util.regex recurses once for each repeat of a group, and has no limit to set.
      throw tooCostly();
    }
  }

  private Refusal tooCostly() {
    return Refusal.badRequest(
        "regex_too_costly",
        ("The regular expression %s backtracks too much on one of the strings. Avoid nested"
                + " repeats, and write a repeated choice such as (a|b)* as [ab]*.")
            .formatted(Excerpt.of(new BsonString(source.getPattern()))));
  }

  private static int flagOf(char option, String pattern) {
    return switch (option) {
      case 'i' -> Pattern.CASE_INSENSITIVE;
      case 'm' -> Pattern.MULTILINE;
      case 's' -> Pattern.DOTALL;
      case 'x', 'u' -> 0;
      default -> throw invalid(pattern, "'" + option + "' is not one of the options i, m, s, u, x");
    };
  }

  private static Refusal invalid(String pattern, String reason) {
    return Refusal.badRequest(
        "invalid_regex",
        "The regular expression %s cannot be used: %s."
            .formatted(Excerpt.of(new BsonString(pattern)), reason));
  }

  /** A text that counts how often it is read, which is the only way to interrupt a search. */
  private final class MeteredText implements CharSequence {
    private final String text;
    private final Deadline deadline;
    private int steps;

    MeteredText(String text, Deadline deadline) {
      this.text = text;
      this.deadline = deadline;
    }

    @Override
    public char charAt(int index) {
      step();
      return text.charAt(index);
    }

    @Override
    public int length() {
      step();
      return text.length();
    }

    @Override
    public CharSequence subSequence(int start, int end) {
      return text.substring(start, end);
    }

    @Override
    public String toString() {
      return text;
    }

    private void step() {
      if (++steps % STEPS_PER_CHECK != FIRST_CHECK) return;
      deadline.check();
      if (steps > MAX_STEPS) throw tooCostly();
    }
  }
}
