package dev.sheaf.bench.result;

import static dev.sheaf.bench.result.Figure.FigureTable.LATENCY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.bench.workload.Query;
import java.util.List;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class ResultsReportTest {
  private final Results results = new Results();

  @Test
  void percentilesInterpolate() {
    assertThat(new Samples(DoubleStream.of(4, 1, 3, 2)).median()).isEqualTo(2.5);
    assertThat(new Samples(DoubleStream.of(7)).percentile(99)).isEqualTo(7);
    assertThat(new Samples(DoubleStream.iterate(0, n -> n + 1).limit(201)).percentile(99))
        .isEqualTo(198);
  }

  @Test
  void aRatioAboveOneAlwaysFavoursSheaf() {
    results.put(Engine.SHEAF, Figure.LOAD, 30_000);
    results.put(Engine.SHARDED, Figure.LOAD, 20_000);
    results.put(Engine.SHEAF, Figure.LONE_WRITE, 8);
    results.put(Engine.SHARDED, Figure.LONE_WRITE, 2);
    assertThat(ResultsReport.of(results))
        .contains("| load, with both indexes | 30,000 | 20,000 (1.50x) |")
        .contains("| one durable insert, median | 8.00 | 2.00 (0.25x) |");
  }

  @Test
  void theMeanOfTheScansIsGeometricAndNeedsAllSix() {
    for (Query scan : Query.scans()) {
      assertThat(ResultsReport.of(results)).doesNotContain("geometric mean");
      results.put(Engine.SHEAF, LATENCY.of(scan), 10);
      results.put(Engine.DUCKDB, LATENCY.of(scan), scan == Query.COUNT ? 640 : 10);
    }
    assertThat(ResultsReport.of(results))
        .contains("| The six scans, geometric mean | DuckDB | 2.00x |");
  }

  @Test
  void aSuitesMeanIsGivenWithAndWithoutTheAllowance() {
    List<BroadScore> scores =
        List.of(new BroadScore("even", 1, 0, 5, 5), new BroadScore("slow", 1, 0, 70, 10));
    assertThat(BroadScore.report(scores))
        .contains("| Geometric mean | 0.50x |", "| Geometric mean without the 10 ms | 0.38x |")
        .contains("| The worst, slow | 0.25x |");
  }

  @Test
  void theChartsAxisIsLogarithmic() {
    assertThat(Chart.of(results)).isEmpty();
    results.put(Engine.SHEAF, LATENCY.of(Query.COUNT), 1);
    results.put(Engine.DUCKDB, LATENCY.of(Query.COUNT), 10);
    assertThat(Chart.of(results).orElseThrow())
        .contains("<circle cx=\"220.0\"", "<circle cx=\"510.0\"", ">100</text>");
  }
}
