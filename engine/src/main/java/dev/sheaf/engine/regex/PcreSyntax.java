package dev.sheaf.engine.regex;

import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a PCRE pattern for java.util.regex where the two would read it differently. What Java
 * lacks, such as recursion and conditions, is left for it to refuse.
 */
final class PcreSyntax {
  /** An empty lookahead. A search that backtracks without reading any text still passes these. */
  private static final String CHECKPOINT = "(?=)";

  /** Java's own \b takes letters of all scripts for word characters; PCRE's takes ASCII. */
  private static final String WORD_EDGE = "(?:(?<=\\w)(?!\\w)|(?<!\\w)(?=\\w))";

  /** PCRE's limit. */
  private static final int MAX_NESTED_GROUPS = 250;

  private static final Pattern REPEAT = Pattern.compile("([*+?]|\\{\\d+(?:,\\d*)?})[+?]?");
  private static final Pattern COMMENT = Pattern.compile("\\(\\?#[^)]*\\)|\\\\Q\\\\E|\\\\E");
  private static final Pattern SPACING = Pattern.compile("\\s+|#[^\n]*");
  private static final Pattern NAMED_GROUP = Pattern.compile("\\(\\?(?:P?<(\\w+)>|'(\\w+)')");
  private static final Pattern FLAGS = Pattern.compile("\\(\\?([imsx]*)(?:-([imsx]*))?([:)])");
  private static final Pattern PLAIN_GROUP = Pattern.compile("\\(\\?(?:[=!>]|<[=!])");
  private static final Pattern REFERENCE =
      Pattern.compile("\\\\g?([1-9]\\d?)|\\\\[kg][<{'](\\w+)[>}']|\\(\\?P=(\\w+)\\)");
  private static final Pattern QUOTED = Pattern.compile("(?s)\\\\Q(.*?)(?:\\\\E|\\z)");
  private static final Pattern PROPERTY = Pattern.compile("\\\\([pP])\\{(\\w+)}");
  private static final Pattern OCTAL = Pattern.compile("\\\\0([0-7]{0,2})");
  private static final Pattern ESCAPE = Pattern.compile("(?s)\\\\(?:x\\{\\p{XDigit}+}|c?.)");
  private static final Pattern POSIX_CLASS = Pattern.compile("\\[:(\\^?)([a-z]+):]");

  private final String pattern;
  private final StringBuilder java = new StringBuilder();
  private final Map<String, Integer> groupNumbers = new HashMap<>();
  private final Deque<Boolean> extendedOutside = new ArrayDeque<>();

  /** The options that have been on anywhere so far. */
  private final BitSet optionsSeen = new BitSet();

  private boolean extended;
  private boolean repeatable;
  private int groups;
  private int position;

  private PcreSyntax(String pattern, String options) {
    this.pattern = pattern;
    this.extended = options.contains("x");
    options.chars().forEach(optionsSeen::set);
  }

  /** Under the option x, spacing and comments are dropped. */
  static String toJava(String pattern, String options) {
    PcreSyntax syntax = new PcreSyntax(pattern, options);
    while (syntax.position < pattern.length()) syntax.token();
    return syntax.java.toString();
  }

  private void token() {
    char first = pattern.charAt(position);
    if ((first == '(' || first == '\\') && take(COMMENT) != null) return;
    if (extended && take(SPACING) != null) return;
    Matcher repeat = "*+?{".indexOf(first) < 0 ? null : take(REPEAT);
    if (repeat != null) {
      if (!repeatable) throw error("'" + repeat.group() + "' follows nothing that can repeat");
      java.append(repeat.group());
      repeatable = false;
      return;
    }
    repeatable = first != '^' && first != '$' && first != '|';
    if ((first == '(' || first == '\\') && reference()) return;
    switch (first) {
      case '\\' -> escape(false);
      case '[' -> characterClass();
      case '(' -> openGroup();
      case ')' -> closeGroup();
      case '{' -> copyEscaped();
      case '^' -> {
        // Under the option m, Java's ^ fails on an empty text.
        java.append(optionsSeen.get('m') ? "(?:\\A|^)" : "^");
        position++;
      }
      default -> java.append(pattern.charAt(position++));
    }
  }

  private boolean reference() {
    Matcher reference = take(REFERENCE);
    if (reference == null) return false;
    String name = firstGroup(reference);
    Integer number = name.matches("\\d{1,4}") ? Integer.valueOf(name) : groupNumbers.get(name);
    if (number == null || number > groups) throw error("no group '" + name + "' comes before it");
    java.append("(?:\\").append(number).append(CHECKPOINT).append(')');
    return true;
  }

  private void openGroup() {
    repeatable = false;
    Matcher flags = take(FLAGS);
    if (flags == null || flags.group(3).equals(":")) extendedOutside.push(extended);
    if (extendedOutside.size() > MAX_NESTED_GROUPS) throw error("its groups nest too deeply");
    if (flags != null) {
      flags.group(1).chars().forEach(optionsSeen::set);
      if (flags.group(1).contains("x")) extended = true;
      if (flags.group(2) != null && flags.group(2).contains("x")) extended = false;
      java.append(flags.group().replace("x", ""));
      return;
    }
    Matcher plain = take(PLAIN_GROUP);
    if (plain != null) {
      java.append(plain.group());
      return;
    }
    groups++;
    java.append('(');
    Matcher named = take(NAMED_GROUP);
    if (named != null) {
      groupNumbers.put(firstGroup(named), groups);
    } else if (pattern.startsWith("?", ++position) || pattern.startsWith("*", position)) {
      throw error("recursion, conditions, branch resets and verbs are not supported");
    }
  }

  private void closeGroup() {
    if (extendedOutside.isEmpty()) throw error("a ')' closes no group");
    extended = extendedOutside.pop();
    java.append(CHECKPOINT).append(')');
    position++;
  }

  private void characterClass() {
    java.append(pattern.charAt(position++));
    if (pattern.startsWith("^", position)) java.append(pattern.charAt(position++));
    if (pattern.startsWith("]", position)) copyEscaped();
    while (position < pattern.length() && pattern.charAt(position) != ']') {
      char next = pattern.charAt(position);
      Matcher posix = next == '[' ? take(POSIX_CLASS) : null;
      if (posix != null) {
        posixClass(posix.group(2), !posix.group(1).isEmpty());
      } else if (next == '\\') {
        escape(true);
      } else if (next == '[' || next == '&') {
        copyEscaped();
      } else {
        java.append(pattern.charAt(position++));
      }
    }
    if (position == pattern.length()) throw error("a '[' is never closed");
    java.append(pattern.charAt(position++));
  }

  private void posixClass(String name, boolean negated) {
    if (name.equals("word")) {
      java.append(negated ? "\\W" : "\\w");
      return;
    }
    String javaName =
        switch (name) {
          case "ascii" -> "ASCII";
          case "xdigit" -> "XDigit";
          default -> Character.toUpperCase(name.charAt(0)) + name.substring(1);
        };
    java.append(negated ? "\\P{" : "\\p{").append(javaName).append('}');
  }

  private void escape(boolean inClass) {
    Matcher quoted = take(QUOTED);
    if (quoted != null) {
      quoted.group(1).codePoints().forEach(this::literal);
      return;
    }
    Matcher property = take(PROPERTY);
    if (property != null) {
      property(property.group(1), property.group(2), inClass);
      return;
    }
    Matcher octal = take(OCTAL);
    if (octal != null) {
      literal(Integer.parseInt("0" + octal.group(1), 8));
      return;
    }
    Matcher escape = take(ESCAPE);
    if (escape == null) throw error("it ends in a backslash");
    String text = escape.group();
    if (!inClass && "bBAZzG".indexOf(text.charAt(1)) >= 0) repeatable = false;
    switch (text) {
      case "\\b" -> java.append(inClass ? "\\x08" : WORD_EDGE);
      case "\\B" -> java.append(inClass ? text : "(?!" + WORD_EDGE + ")");
      case "\\N" -> java.append("[^\\n]");
      case "\\u" -> throw error("write \\x{...} in place of \\u");
      default -> java.append(text);
    }
  }

  /** The option i leaves a property alone in PCRE, but in Java it widens one of a case to all. */
  private void property(String letter, String name, boolean inClass) {
    if (inClass && optionsSeen.get('i') && name.matches("L[ult]")) {
      throw error(
          "under the option i, write \\%s{%s} outside the brackets".formatted(letter, name));
    }
    String property = "\\%s{Is%s}".formatted(letter, name);
    java.append(inClass ? property : "(?-i:" + property + ")");
  }

  private void literal(int codePoint) {
    java.append("\\x{").append(Integer.toHexString(codePoint)).append('}');
  }

  private void copyEscaped() {
    java.append('\\').append(pattern.charAt(position++));
  }

  /** Moves past the token if it comes next. */
  private @Nullable Matcher take(Pattern token) {
    Matcher matcher = token.matcher(pattern).region(position, pattern.length());
    if (!matcher.lookingAt()) return null;
    position = matcher.end();
    return matcher;
  }

  private static String firstGroup(Matcher matcher) {
    int group = 1;
    while (matcher.group(group) == null) group++;
    return matcher.group(group);
  }

  private PatternSyntaxException error(String reason) {
    return new PatternSyntaxException(reason, pattern, position);
  }
}
