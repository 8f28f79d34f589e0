package dev.sheaf.bench.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class BroadQueryTest {
  static List<QuerySuite> suites() {
    return List.of(new BroadWorkload(1, 1), new Tpch(0.2));
  }

  @ParameterizedTest
  @MethodSource("suites")
  void everyQueryHasItsOwnNameAndVariesInBothLanguages(QuerySuite suite) {
    List<BroadQuery> queries = suite.queries();
    assertThat(queries).extracting(BroadQuery::name).doesNotHaveDuplicates();
    for (BroadQuery query : queries) {
      assertThat(LongStream.range(0, 10).mapToObj(n -> query.request(1, n)).distinct())
          .as(query.name())
          .hasSizeGreaterThan(1);
      assertThat(LongStream.range(0, 10).mapToObj(n -> query.sql(1, n)).distinct())
          .as(query.name())
          .hasSizeGreaterThan(1);
    }
  }

  @Test
  void parametersOnOneLineAreDrawnTogether() {
    String source =
        "draw low, high: 1, 2 | 3, 4\ndraw step: 7\n\nquery: q\ncount: {}\nsql: ${low} ${high} ${step}";
    BroadQuery query = BroadQuery.parse("tickets", source).get(0);
    assertThat(LongStream.range(0, 20).mapToObj(n -> query.sql(1, n)))
        .containsOnly("1 2 7", "3 4 7");
  }

  @Test
  void aPipelineReadsTheCollectionsThatItsSqlNames() {
    Tpch tpch = new Tpch(0.2);
    assertThat(tpch.queries()).hasSize(22);
    for (BroadQuery query : tpch.queries()) {
      for (Corpus corpus : tpch.corpora()) {
        String named = ".*(FROM|JOIN) " + corpus.collection() + "\\b.*";
        assertThat(query.reads(corpus))
            .as("%s reads %s", query.name(), corpus.collection())
            .isEqualTo(query.sql(1, 0).matches(named));
      }
    }
  }

  @Test
  void aQueryWithoutSqlIsRefusedAndNotSkipped() {
    assertThatThrownBy(() -> BroadQuery.parse("tickets", "query: half\ncount: {}"))
        .hasMessageContaining("query: half");
  }
}
