package dev.sheaf.bench.result;

import static dev.sheaf.bench.result.ResultsReport.number;
import static dev.sheaf.bench.result.ResultsReport.times;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** How one query of a suite did. The last two times are medians. */
public record BroadScore(
    String query, int rows, double firstMillis, double sheafMillis, double duckDbMillis) {
  /** Added to both times, so that a difference that no user would notice counts for little. */
  private static final double ALLOWANCE_MILLIS = 10;

  private static final List<String> HEADING =
      List.of("Query", "Rows", "Sheaf's first run, ms", "Sheaf, ms", "DuckDB, ms", "Ratio");

  /** A table of the queries, then one of their geometric means and the worst. */
  public static String report(List<BroadScore> scores) {
    if (scores.isEmpty()) return "";
    double mean = new Samples(scores.stream().mapToDouble(BroadScore::ratio)).geometricMean();
    double plainMean =
        new Samples(scores.stream().mapToDouble(BroadScore::plainRatio)).geometricMean();
    BroadScore worst = Collections.min(scores, Comparator.comparingDouble(BroadScore::ratio));
    return Markdown.table(HEADING, 1, scores.stream().map(BroadScore::cells).toList())
        + Markdown.table(
            List.of("Of " + scores.size() + " queries", "Ratio"),
            1,
            List.of(
                List.of("Geometric mean", times(mean)),
                List.of("Geometric mean without the 10 ms", times(plainMean)),
                List.of("The worst, " + worst.query(), times(worst.ratio()))));
  }

  public String describe() {
    return "%s: Sheaf %s ms, DuckDB %s ms, %s"
        .formatted(query, number(sheafMillis), number(duckDbMillis), times(ratio()));
  }

  private double ratio() {
    return (duckDbMillis + ALLOWANCE_MILLIS) / (sheafMillis + ALLOWANCE_MILLIS);
  }

  private double plainRatio() {
    return duckDbMillis / sheafMillis;
  }

  private List<String> cells() {
    return List.of(
        query,
        Integer.toString(rows),
        number(firstMillis),
        number(sheafMillis),
        number(duckDbMillis),
        times(ratio()));
  }
}
