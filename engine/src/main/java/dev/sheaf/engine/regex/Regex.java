package dev.sheaf.engine.regex;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.regex.RegexLiteral.Presence;
import dev.sheaf.engine.value.Excerpt;
import java.util.List;
import java.util.function.Predicate;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/**
 * A pattern in MongoDB's syntax (PCRE2). A search stops at the deadline, and also at fixed limits
 * of steps and memory, so that a runaway pattern fails alike on every run. Safe for many threads.
 */
public final class Regex {
  /** MongoDB's limit. */
  private static final int MAX_PATTERN_CHARS = 32_764;

  private static final int COMPILE_STEPS_PER_CHAR = 128;

  /** Each thread's search, which it keeps so that a test allocates nothing. */
  private static final ThreadLocal<@Nullable RegexSearch> SEARCHES = new ThreadLocal<>();

  private final BsonRegularExpression source;
  private final RegexProgram program;
  private final LiteralSearch literals;
  private final String prefix;
  private final boolean prefixOnly;

  /** One match of the pattern. It is valid only until the next. */
  public interface RegexMatch {
    /** Where the match starts, in code points. */
    int index();

    int groupCount();

    /**
     * Where a group starts in the searched array, or -1 if it took no part. Group 0 is the whole
     * match.
     */
    int start(int group);

    int end(int group);
  }

  private Regex(BsonRegularExpression source, RegexNode root, CaptureGroups groups) {
    this.source = source;
    this.program = RegexCompiler.compile(root, groups);
    this.literals = LiteralSearch.of(root);
    List<RegexNode> items = root.items();
    StringBuilder text = new StringBuilder();
    int end = 1;
    if (!items.isEmpty() && items.get(0) == RegexNode.Anchor.TEXT_START) {
      for (; end < items.size() && items.get(end) instanceof RegexNode.Char each; end++) {
        text.appendCodePoint(each.codePoint());
      }
      if (end < items.size()
          && items.get(end) instanceof RegexNode.Repeat repeat
          && repeat.min() > 0
          && repeat.body() instanceof RegexNode.Char first) {
        text.appendCodePoint(first.codePoint());
      }
    }
    this.prefix = text.toString();
    this.prefixOnly = end > 1 && end == items.size();
  }

  public static Regex compile(String pattern, String options) {
    try {
      if (pattern.length() > MAX_PATTERN_CHARS) {
        throw new BadPattern("it is longer than " + MAX_PATTERN_CHARS + " characters");
      }
      if (pattern.indexOf('\0') >= 0) throw new BadPattern("it holds a NUL character");
      CaptureGroups groups = new CaptureGroups();
      RegexNode root = RegexParser.parse(pattern, options, groups);
      return new Regex(new BsonRegularExpression(pattern, options), root, groups);
    } catch (BadPattern bad) {
      throw refusal(ErrorCode.INVALID_REGEX, pattern, "cannot be used: " + bad.getMessage() + ".");
    }
  }

  public BsonRegularExpression source() {
    return source;
  }

  /** What every matching string starts with, which may be nothing. */
  public String prefix() {
    return prefix;
  }

  /** Whether the pattern matches exactly the strings that start with {@link #prefix}. */
  public boolean isPrefixOnly() {
    return prefixOnly;
  }

  /** The estimated cost of compiling the pattern, in a {@link Deadline}'s steps. */
  public long compileSteps() {
    return (long) COMPILE_STEPS_PER_CHAR * source.getPattern().length();
  }

  public boolean matches(String text, Deadline deadline) {
    byte[] utf8 = text.getBytes(UTF_8);
    return matches(utf8, 0, utf8.length, deadline);
  }

  /**
   * Whether the pattern is found in the text that lies in {@code [start, end)}. It allocates only
   * for a search that backtracks heavily.
   */
  public boolean matches(byte[] utf8, int start, int end, Deadline deadline) {
    if (!program.mayStartAt(utf8, start, end)) return false;
    Presence match = literals.in(utf8, start, end, deadline);
    return match == Presence.UNSURE ? run(utf8, start, end, deadline) : match == Presence.PRESENT;
  }

  private boolean run(byte[] utf8, int start, int end, Deadline deadline) {
    RegexSearch search = threadsSearch();
    search.open(program, utf8, start, end, deadline, false);
    try {
      return find(search, start);
    } finally {
      search.release();
    }
  }

  /**
   * Offers each match in the text at {@code [first, limit)} in turn, as {@code $regexFindAll} finds
   * them, until {@code wantsMore} returns false.
   */
  public void forEachMatch(
      byte[] utf8, int first, int limit, Deadline deadline, Predicate<RegexMatch> wantsMore) {
    if (!mayMatchFrom(utf8, first, limit, true, deadline)) return;
    RegexSearch search = threadsSearch();
    search.open(program, utf8, first, limit, deadline, true);
    try {
      RegexInput subject = search.subject();
      int from = first;
      int counted = first;
      int index = 0;
      while (find(search, from)) {
        int start = search.start(0);
        index += subject.distance(counted, start);
        counted = start;
        if (!wantsMore.test(new Occurrence(search, index, program.groupCount()))) return;
        // Unlike Perl, MongoDB moves on after an empty match, and never looks at the very end
        // again.
        int end = search.end(0);
        from = end > Math.max(start, from) ? end : subject.after(end);
        if (from >= limit || !mayMatchFrom(utf8, from, limit, false, deadline)) return;
      }
    } finally {
      search.release();
    }
  }

  private RegexSearch threadsSearch() {
    RegexSearch search = SEARCHES.get();
    if (search == null) {
      search = new RegexSearch(program);
      SEARCHES.set(search);
    }
    return search;
  }

  private boolean mayMatchFrom(
      byte[] utf8, int from, int limit, boolean isFirst, Deadline deadline) {
    if (!program.mayStartAt(utf8, from, limit)) return false;
    if (!isFirst && !literals.stopsAtFirstMatch()) return true;
    return literals.in(utf8, from, limit, deadline) != Presence.ABSENT;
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

  private boolean find(RegexSearch search, int from) {
    try {
      return search.find(from);
    } catch (BadPattern costly) {
      throw refusal(
          ErrorCode.REGEX_TOO_COSTLY, source.getPattern(), String.valueOf(costly.getMessage()));
    }
  }

  private static Refusal refusal(ErrorCode code, String pattern, String problem) {
    return new Refusal(
        code,
        "The regular expression %s %s".formatted(Excerpt.of(new BsonString(pattern)), problem));
  }

  private record Occurrence(RegexSearch search, int index, int groupCount) implements RegexMatch {
    @Override
    public int start(int group) {
      return search.start(group);
    }

    @Override
    public int end(int group) {
      return search.end(group);
    }
  }

  /** Why a pattern cannot be compiled or run. It becomes a refusal that quotes the pattern. */
  static final class BadPattern extends RuntimeException {
    private static final long serialVersionUID = 1L;

    BadPattern(String reason) {
      super(reason, null, false, false);
    }
  }
}
