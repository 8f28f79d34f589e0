package dev.sheaf.engine.regex;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RegexTest {
  @ParameterizedTest(name = "/{0}/{1} on {2}")
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      ^$;           m;  '';   true
      (?m)^b;       ''; a/b;  true
      ^b;           ''; a/b;  false
      a$;           ''; a/;   true
      a.b;          ''; a/b;  false
      a.b;          s;  a/b;  true
      é;            i;  É;    true
      \\p{Lu};      i;  a;    false
      a\\b;         ''; aé;   true
      [[:alpha:]];  ''; é;    false
      [a&&b];       ''; &;    true
      []];          ''; ];    true
      a{,2};        ''; a{,2}; true
      (?P<n>a)(?P=n); ''; aa; true
      a b#c;        x;  ab;   true
      [a ]b;        x;  ' b'; true
      \\Qa.b\\E;    ''; axb;  false
      """)
  void readsPatternsAsPcreDoes(String pattern, String options, String lines, boolean matches) {
    assertThat(Regex.compile(pattern, options).matches(lines.replace('/', '\n'), Deadline.never()))
        .isEqualTo(matches);
  }

  @ParameterizedTest
  @ValueSource(strings = {"(", "[a", "a**", "a\\", "(?R)", "(a)\\2", "(?i)[\\p{Lu}]"})
  void refusesWhatItCannotRead(String pattern) {
    assertThatThrownBy(() -> Regex.compile(pattern, ""))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("cannot be used");
  }

  @ParameterizedTest
  @CsvSource({
    "^abc, '', abc",
    "^abc?, '', ab",
    "^ab.c, '', ab",
    "^a|b, '', ''",
    "^a, i, ''",
    "^a, m, ''",
    "abc, '', ''"
  })
  void aPrefixIsWhatEveryMatchStartsWith(String pattern, String options, String prefix) {
    assertThat(Regex.compile(pattern, options).prefix()).isEqualTo(prefix);
  }

  @Test
  void backtrackingStopsAtTheDeadline() {
    Deadline passed = Deadline.never();
    passed.cancel();

    assertThatThrownBy(() -> Regex.compile("(.*a){20}b", "").matches("a".repeat(40), passed))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("timeoutMs");
  }
}
