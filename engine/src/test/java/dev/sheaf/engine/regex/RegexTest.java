package dev.sheaf.engine.regex;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.QueryCases;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.InHand;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.MemoryPool;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RegexTest {
  @TestFactory
  List<DynamicTest> readsPatternsAsPcreDoes() throws IOException {
    return QueryCases.read(RegexTest.class, "patterns.cases", (unused, line) -> matchesOf(line));
  }

  private static List<BsonArray> matchesOf(String line) {
    List<String> given = BsonArray.parse(line).stream().map(v -> v.asString().getValue()).toList();
    Regex regex = Regex.compile(given.get(0), given.get(1));
    List<BsonArray> matches = new ArrayList<>();
    for (FoundMatches.FoundMatch match : FoundMatches.of(regex, given.get(2), Deadline.never())) {
      BsonArray found = new BsonArray(List.of(new BsonInt32(match.index())));
      match
          .groups()
          .forEach(text -> found.add(text == null ? BsonNull.VALUE : new BsonString(text)));
      matches.add(found);
    }
    assertThat(regex.matches(given.get(2), Deadline.never())).isEqualTo(!matches.isEmpty());
    return matches;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      ^abc;       '';  abc;  true
      \\Aa\\.b;   '';  a.b;  true
      ^a b;       x;   ab;   true
      ^abc?;      '';  ab;   false
      ^ab(?#)*;   '';  a;    false
      ^ab+;       '';  ab;   false
      ^ab.c;      '';  ab;   false
      ^ab$;       '';  ab;   false
      ^a(b|c);    '';  a;    false
      ^12a;       i;   12;   false
      ^a|b;       '';  '';   false
      ^a;         m;   '';   false
      abc;        '';  '';   false
      """)
  void aPrefixIsWhatEveryMatchStartsWith(
      String pattern, String options, String prefix, boolean settles) {
    Regex regex = Regex.compile(pattern, options);
    assertThat(regex.prefix()).isEqualTo(prefix);
    assertThat(regex.isPrefixOnly()).isEqualTo(settles);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "^(?:\\w|\\s)+$",
        "^(\\w|\\s)+$",
        "(\\w|\\s)+",
        "^(?:[^\"\\\\]|\\\\.)*$",
        "^(\\w+ ?)*$",
        "^(.|\\n)*?$"
      })
  void aRepeatedGroupReadsTheLongestText(String pattern) {
    String text = "ab ".repeat((4 << 20) / 3);
    List<String> matches =
        FoundMatches.of(Regex.compile(pattern, ""), text, Deadline.never()).stream()
            .map(match -> match.groups().get(0))
            .toList();
    assertThat(matches.equals(List.of(text))).as("one match, of the whole text").isTrue();
  }

  @Test
  void recursionNeedsNoStack() {
    String text = "(".repeat(50_000) + ")".repeat(50_000);
    assertThat(Regex.compile("^(\\((?1)?\\))$", "").matches(text, Deadline.never())).isTrue();
  }

  @Test
  void groupsNestAsDeeplyAsInPcre() {
    String deepest = "(".repeat(250) + "a" + ")+".repeat(250);
    assertThat(Regex.compile(deepest, "").matches("a", Deadline.never())).isTrue();
    assertThatThrownBy(() -> Regex.compile("(" + deepest + ")", ""))
        .hasMessageContaining("nest too deeply");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"^(\\w+\\s?)*$", "(a+)+b", "^(a|aa)+$", ".*\\d", "\\w+@\\w+", "(aa|b)*\\d"})
  void aFailingSearchIsNotExponential(String pattern) {
    int length = 300;
    Deadline deadline = Deadline.never();
    assertThat(Regex.compile(pattern, "").matches("a".repeat(length) + "!@", deadline)).isFalse();
    assertThat(deadline.steps()).isLessThan(20L * length * length);
  }

  @Test
  void theSameSearchSpendsTheSameSteps() {
    Regex regex = Regex.compile("(\\w+) \\1$", "");
    Deadline once = Deadline.never();
    Deadline again = Deadline.never();
    regex.matches("some words ".repeat(100), once);
    regex.matches("some words ".repeat(100), again);
    assertThat(once.steps()).isGreaterThan(1100).isEqualTo(again.steps());
  }

  @Test
  void backtrackingStopsAtTheDeadline() {
    Deadline passed = Deadline.never();
    passed.cancel();

    assertThatThrownBy(() -> Regex.compile("(.*a){20}$", "").matches("a".repeat(40) + "b", passed))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("timeoutMs");
  }

  @Test
  void aRunawaySearchEndsWithoutADeadline() {
    Regex regex = Regex.compile("^.*.*\\d", "");
    assertThatThrownBy(() -> regex.matches("a".repeat(100_000), Deadline.never()))
        .hasMessageContaining("backtracks too much");
  }

  @Test
  void openChoicesAreBoundedAndCountAgainstTheQuery() {
    Regex regex = Regex.compile("^(?:a|.b?)*(?:a|\\d)", "");
    String text = "a".repeat(4 << 20);
    MemoryBudget memory = new MemoryBudget(1 << 20, new MemoryPool(1 << 20));

    assertThatThrownBy(() -> regex.matches(text, Deadline.never().branch(new InHand(memory, 1))))
        .hasMessageContaining("needs more memory");
    assertThatThrownBy(() -> regex.matches(text + "aa", Deadline.never()))
        .hasMessageContaining("too many choices open");
  }
}
