package dev.sheaf.bench.differential;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntUnaryOperator;
import java.util.random.RandomGenerator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes random JSON, as MongoDB's shell writes it, from rules in the {@code .grammar} resources:
 *
 * <pre>{@code
 * # A comment.
 * name = first | 3x thrice as likely | ~ | {a: <other>, b: [<other 0-3>]}
 *   | a rule may go on over indented lines
 * }</pre>
 *
 * {@code ~} is nothing, and {@code <other 0-3>} up to three expansions with commas between. The
 * first alternative is the simplest. A rule written {@code name +=} nests: a few levels deep only
 * its first alternative is taken, so that one must not lead back to the rule.
 *
 * <p>A theme's file may change a common rule: {@code name :=} replaces its alternatives, and {@code
 * name |=} adds to them.
 */
final class Grammar {
  private static final List<String> FILES =
      List.of("data", "filters", "expressions", "reads", "writes");
  private static final int MAX_NESTING = 3;
  private static final Pattern RULE = Pattern.compile("(\\w+) ([+:|]?)= (.*)");
  private static final Pattern WEIGHTED = Pattern.compile("(\\d+)x (.*)");
  private static final Pattern REFERENCE = Pattern.compile("<(\\w+)(?: (\\d+)-(\\d+))?>");

  private record Reference(String rule, int fewest, int most) {}

  private record Alternative(List<String> texts, List<Reference> references) {}

  /** An alternative is listed as many times as its weight. */
  private record Rule(boolean nests, List<Alternative> alternatives) {}

  private final Map<String, Rule> rules = new HashMap<>();

  Grammar(String source) {
    String uncommented =
        source.lines().filter(line -> !line.startsWith("#")).collect(joining("\n"));
    uncommented.replaceAll("\n +", " ").lines().filter(line -> !line.isBlank()).forEach(this::add);
  }

  /** The common rules, and then those of the given files. */
  static Grammar load(String... more) {
    return new Grammar(
        Stream.concat(FILES.stream(), Stream.of(more)).map(Grammar::read).collect(joining("\n")));
  }

  Phrase expand(String rule, RandomGenerator random) {
    return expand(rule, random::nextInt, 0);
  }

  Phrase simplest(String rule) {
    return expand(rule, choices -> 0, 0);
  }

  private Phrase expand(String name, IntUnaryOperator choose, int nesting) {
    Rule rule = Objects.requireNonNull(rules.get(name), name);
    int depth = rule.nests() ? nesting + 1 : nesting;
    int choices = rule.nests() && depth > MAX_NESTING ? 1 : rule.alternatives().size();
    Alternative alternative = rule.alternatives().get(choose.applyAsInt(choices));
    List<Phrase.Slot> slots = new ArrayList<>();
    for (Reference to : alternative.references()) {
      int count = to.fewest() + choose.applyAsInt(to.most() - to.fewest() + 1);
      slots.add(
          new Phrase.Slot(
              to.fewest(),
              Stream.generate(() -> expand(to.rule(), choose, depth)).limit(count).toList()));
    }
    return new Phrase(name, alternative.texts(), slots);
  }

  private void add(String line) {
    Matcher rule = RULE.matcher(line);
    if (!rule.matches()) throw new IllegalArgumentException("Not a rule: " + line);
    List<Alternative> alternatives = new ArrayList<>();
    for (String text : rule.group(3).split(" \\| ", -1)) {
      Matcher weighted = WEIGHTED.matcher(text);
      alternatives.addAll(
          weighted.matches()
              ? Collections.nCopies(Integer.parseInt(weighted.group(1)), parse(weighted.group(2)))
              : List.of(parse(text)));
    }
    String name = rule.group(1);
    String sign = rule.group(2);
    if (sign.equals(":") || sign.equals("|")) {
      Rule common = Objects.requireNonNull(rules.get(name), name);
      if (sign.equals("|")) alternatives.addAll(0, common.alternatives());
      rules.put(name, new Rule(common.nests(), alternatives));
    } else if (rules.put(name, new Rule(sign.equals("+"), alternatives)) != null) {
      throw new IllegalArgumentException("Two rules are named " + name);
    }
  }

  private static Alternative parse(String text) {
    List<Reference> references =
        REFERENCE
            .matcher(text)
            .results()
            .map(
                found ->
                    new Reference(found.group(1), count(found.group(2)), count(found.group(3))))
            .toList();
    return new Alternative(List.of(REFERENCE.split(text.equals("~") ? "" : text, -1)), references);
  }

  private static int count(@Nullable String digits) {
    return digits == null ? 1 : Integer.parseInt(digits);
  }

  private static String read(String name) {
    try (InputStream in = Grammar.class.getResourceAsStream(name + ".grammar")) {
      return new String(Objects.requireNonNull(in, name).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
