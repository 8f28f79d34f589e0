package dev.sheaf.bench.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GrammarTest {
  @ParameterizedTest
  @EnumSource
  void everyThemeExpandsToVariedJson(Theme theme) {
    for (int seed = 0; seed < 5; seed++) {
      Round round = new Round(theme, seed);
      assertThat(round.firstDocuments().get(Case.MAIN)).isNotEmpty();
      assertThat(Stream.generate(() -> round.next(Map.of()).body()).limit(400).distinct())
          .hasSizeGreaterThan(200);
    }
  }

  @Test
  void aLaterRuleReplacesOrExtendsAnEarlierOne() {
    Grammar grammar = new Grammar("both = <a><b>\na = 1\nb = 2\na := 3\nb |= 4");
    SplittableRandom random = new SplittableRandom(1);
    assertThat(Stream.generate(() -> grammar.expand("both", random).text()).limit(50).distinct())
        .containsExactlyInAnyOrder("32", "34");
  }

  @Test
  void aSeedFixesARound() {
    assertThat(firstCase(3)).isEqualTo(firstCase(3)).isNotEqualTo(firstCase(4));
    assertThat(firstCase(3).layout().document()).isNotEmpty();
  }

  @Test
  void shrinkingKeepsOnlyWhatTheFailureNeeds() {
    Grammar grammar =
        new Grammar(
            """
            layout = {} | 99x {indexes: []}
            options = {}
            request = {sum: <term>}
            term += 0 | 7 | 9x [<term 2-3>]
            """);
    SplittableRandom random = new SplittableRandom(1);
    List<BsonDocument> documents =
        Stream.of("{_id: 1, a: 1}", "{_id: 2, a: [1, {b: 2, c: 'x'}], d: 3}", "{_id: 3}")
            .map(BsonDocument::parse)
            .toList();
    Case large =
        new Case(
            grammar.expand("layout", random),
            Map.of(Case.MAIN, documents),
            CaseKind.FIND,
            grammar.expand("request", random),
            grammar.simplest("options"));
    assertThat(large.request().text()).contains("7", "[[");

    Case small =
        Shrinker.shrink(
            large,
            grammar,
            each ->
                each.request().text().contains("7") && each.documents().toString().contains("x"));

    assertThat(small.layout().text()).isEqualTo("{}");
    assertThat(small.request().text()).isEqualTo("{sum: 7}");
    assertThat(small.documentsOf(Case.MAIN))
        .containsExactly(BsonDocument.parse("{_id: 2, a: [{c: 'x'}]}"));
  }

  private static Case firstCase(long seed) {
    Round round = new Round(Theme.JOINS, seed);
    return round.next(round.firstDocuments());
  }
}
