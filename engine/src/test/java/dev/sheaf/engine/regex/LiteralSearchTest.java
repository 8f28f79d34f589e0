package dev.sheaf.engine.regex;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.regex.RegexLiteral.Presence;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class LiteralSearchTest {
  /** Cases that differ in one bit, in several bits, and in length, and what masks could confuse. */
  private static final List<String> ALPHABETS =
      List.of(
          "abAB\n",
          "kK\u212AsS\u017Fa",
          "@`aA{\n",
          "\u0440\u0420\u0400\u0460\u043E\u041E\u1C82",
          "\u03C3\u03C2\u03A3\u03C0\u00E5\u00C5\u212B\u00DF\u1E9E");

  private static final List<String> SHAPES =
      List.of(
          "#",
          "^#",
          "#$",
          "^#$",
          "#\\z",
          ".*#.*",
          "^.*#",
          ".?^#$\\n?",
          "#|#",
          "^#|#$",
          "(#|#)#",
          "^(?:#|#|)(#)$",
          "#.#",
          "^#.*#$",
          "(#)+#?",
          "(?>#|#)#",
          "(?i:#)#",
          "(?<=#)#",
          "#(?!#)",
          "(#$|#.)\\n",
          "#\\K#");

  static LongStream seeds() {
    return LongStream.range(0, 10);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void literalsNeverChangeAnAnswer(long seed) {
    Random random = new Random(seed);
    String alphabet = ALPHABETS.get((int) seed % ALPHABETS.size());
    for (int round = 0; round < 300; round++) {
      StringBuilder pattern = new StringBuilder();
      for (char each : SHAPES.get(random.nextInt(SHAPES.size())).toCharArray()) {
        if (each != '#') pattern.append(each);
        else pattern.append("\\Q").append(text(random, alphabet, 1, 3)).append("\\E");
      }
      String options = List.of("", "i", "i", "im").get(random.nextInt(4));
      Regex regex = Regex.compile(pattern.toString(), options);
      // A branch without literals, which never matches, leaves all to the program.
      Regex plain = Regex.compile(pattern + "|(*F)", options);
      for (int texts = 0; texts < 20; texts++) {
        String before = text(random, alphabet, 0, 3);
        String text = text(random, alphabet, 0, random.nextBoolean() ? 4 : 30);
        byte[] array = (before + text + text(random, alphabet, 0, 12)).getBytes(UTF_8);
        int start = before.getBytes(UTF_8).length;
        int end = start + text.getBytes(UTF_8).length;
        List<String> expected = matchesOf(plain, text);

        assertThat(regex.matches(array, start, end, Deadline.never()))
            .as("%s in '%s'", regex, text)
            .isEqualTo(!expected.isEmpty());
        assertThat(matchesOf(regex, text)).as("%s in '%s'", regex, text).isEqualTo(expected);
      }
    }
  }

  private static String text(Random random, String alphabet, int least, int most) {
    StringBuilder text = new StringBuilder();
    for (int left = random.nextInt(least, most + 1); left > 0; left--) {
      text.append(alphabet.charAt(random.nextInt(alphabet.length())));
    }
    return text.toString();
  }

  private static List<String> matchesOf(Regex regex, String text) {
    List<String> found = new ArrayList<>();
    FoundMatches.of(regex, text, Deadline.never())
        .forEach(match -> found.add(match.index() + match.groups().get(0)));
    return found;
  }

  @ParameterizedTest(name = "/{0}/{1} in {2}")
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          google;          '';  www.google.com;   PRESENT
          google;          '';  www.Google.com;   ABSENT
          .*google.*;      i;   www.GooGle.com;   PRESENT
          ^(GET|PUT) /;    '';  PUT /a;           PRESENT
          ^(GET|PUT) /;    '';  a PUT /;          ABSENT
          \\.pdf$;         i;   a.PDF;            PRESENT
          desk;            i;   a DESK;           PRESENT
          desk;            i;   a disk;           ABSENT
          desk;            i;   a de\u017F\u212A; UNSURE
          caf\u00E9;       i;   CAF\u00C9;        PRESENT
          google\\.\\w+;   '';  google.com;       UNSURE
          google\\.\\w+;   '';  google/com;       ABSENT
          (bing|yahoo)\\d; '';  google1;          ABSENT
          ^.*google;       '';  google;           UNSURE
          """)
  void literalsSettleWhatTheyCan(String pattern, String options, String text, Presence expected) {
    LiteralSearch search =
        LiteralSearch.of(RegexParser.parse(pattern, options, new CaptureGroups()));
    byte[] utf8 = text.getBytes(UTF_8);

    assertThat(search.in(utf8, 0, utf8.length, Deadline.never())).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"google", "(?i)SEARCH|desk", "^https?://(?:www\\.)?([^/]+)/.*\\d$"})
  void aTestAllocatesNothing(String pattern) {
    Regex regex = Regex.compile(pattern, "");
    byte[] text = "https://www.google.com/search?q=1".getBytes(UTF_8);
    Deadline deadline = Deadline.never();
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    assertThat(regex.matches(text, 0, text.length, deadline)).isTrue();

    int tests = 10_000;
    long before = threads.getCurrentThreadAllocatedBytes();
    for (int left = tests; left > 0; left--) regex.matches(text, 0, text.length, deadline);

    assertThat((threads.getCurrentThreadAllocatedBytes() - before) / tests).isLessThan(8);
  }

  @Test
  void aLongSearchStopsAtTheDeadline() {
    Deadline passed = Deadline.never();
    passed.cancel();

    assertThatThrownBy(() -> Regex.compile("google", "").matches("a".repeat(100_000), passed))
        .isInstanceOf(Refusal.class);
  }

  @Test
  void aLiteralThatAlmostFitsEverywhereIsLeftToTheProgram() {
    Regex regex = Regex.compile("z".repeat(100) + "e", "");

    assertThat(regex.matches("z".repeat(5000), Deadline.never())).isFalse();
    assertThat(regex.matches("z".repeat(5000) + "e", Deadline.never())).isTrue();
  }

  @Test
  void findingAllMatchesReadsTheTextOnlyAFewTimes() {
    Deadline deadline = Deadline.never();
    String text = "one ".repeat(20_000);

    FoundMatches.of(Regex.compile("two|one", ""), text, deadline);

    assertThat(deadline.steps()).isLessThan(10L * text.length());
  }
}
