package dev.sheaf.bench.result;

import static dev.sheaf.bench.result.Engine.DUCKDB;
import static dev.sheaf.bench.result.Engine.SHARDED;
import static dev.sheaf.bench.result.Engine.SHEAF;
import static dev.sheaf.bench.result.Figure.FigureTable.LATENCY;
import static dev.sheaf.bench.result.Figure.FigureTable.THROUGHPUT;
import static dev.sheaf.bench.result.Figure.FigureTable.UNDER_UPDATES;

import dev.sheaf.bench.result.Figure.FigureTable;
import dev.sheaf.bench.workload.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/** A run's figures as Markdown tables: first the ratios that Sheaf is held to, then all of them. */
public final class ResultsReport {
  private final Results results;
  private final StringBuilder text = new StringBuilder();

  private ResultsReport(Results results) {
    this.results = results;
  }

  public static String of(Results results) {
    ResultsReport report = new ResultsReport(results);
    report.summary();
    for (FigureTable table : FigureTable.values()) report.details(table);
    return report.text.toString();
  }

  /** Three significant digits, or the whole number if it has more. */
  public static String number(double value) {
    int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return String.format(Locale.ROOT, "%,." + decimals + "f", value);
  }

  private void summary() {
    Optional<Samples> overDuckDb = each(Query.scans(), q -> results.lead(DUCKDB, LATENCY.of(q)));
    Optional<Samples> underUpdates =
        each(Query.scans(), q -> results.slowdown(UNDER_UPDATES.of(q), LATENCY.of(q)));
    List<List<String>> rows = new ArrayList<>();
    overDuckDb
        .map(ratios -> times(ratios.geometricMean()))
        .ifPresent(x -> rows.add(List.of("The six scans, geometric mean", "DuckDB", x)));
    leadsOverSharded(Query.scans(), LATENCY)
        .ifPresent(x -> rows.add(List.of("Each scan", SHARDED.title(), x)));
    leadsOverSharded(Query.indexed(), LATENCY)
        .ifPresent(x -> rows.add(List.of("Each indexed query, latency", SHARDED.title(), x)));
    leadsOverSharded(Query.indexed(), THROUGHPUT)
        .ifPresent(x -> rows.add(List.of("The same, throughput", SHARDED.title(), x)));
    results
        .lead(SHARDED, LATENCY.of(Query.ORDER_DETAILS))
        .ifPresent(
            x -> rows.add(List.of("One order's customer and products", SHARDED.title(), times(x))));
    results
        .lead(SHARDED, LATENCY.of(Query.TEXT_SEARCH))
        .ifPresent(x -> rows.add(List.of("A text search's top 20", SHARDED.title(), times(x))));
    results
        .lead(SHARDED, Figure.LOAD)
        .map(ResultsReport::times)
        .ifPresent(x -> rows.add(List.of("Ingest from a topic", "its bulk load", x)));
    underUpdates
        .map(ratios -> times(ratios.geometricMean()) + " the time (" + range(ratios) + ")")
        .ifPresent(x -> rows.add(List.of("Scans under updates", "the same at rest", x)));
    slowdown(Figure.BUSY_LOOKUP_P99, Figure.LOOKUP_P99)
        .ifPresent(x -> rows.add(List.of("A lookup's p99 while scans run", "its p99 at rest", x)));
    slowdown(Figure.BACKLOG_WRITE_P99, Figure.LONE_WRITE_P99)
        .ifPresent(
            x -> rows.add(List.of("An insert's p99 beside a backlog", "its p99 at rest", x)));
    slowdown(Figure.MOVE_LOOKUP_P99, Figure.LOOKUP_BEFORE_MOVE_P99)
        .ifPresent(x -> rows.add(List.of("A lookup's p99 during a move", "its p99 at rest", x)));
    slowdown(Figure.STALLED_HEDGED_P99, Figure.STALLED_BROADCAST_P99)
        .ifPresent(x -> rows.add(List.of("A hedged broadcast's p99 under stalls", "unhedged", x)));
    text.append(Markdown.table(List.of("Work", "Against", "Sheaf"), 2, rows));
  }

  private Optional<String> slowdown(Figure figure, Figure against) {
    return results.slowdown(figure, against).map(ratio -> times(ratio) + " the time");
  }

  private Optional<String> leadsOverSharded(List<Query> queries, FigureTable table) {
    return each(queries, query -> results.lead(SHARDED, table.of(query))).map(ResultsReport::range);
  }

  /** The ratios of all the queries, or nothing if one was not measured. */
  private static Optional<Samples> each(
      List<Query> queries, Function<Query, Optional<Double>> ratio) {
    List<Double> ratios = queries.stream().flatMap(query -> ratio.apply(query).stream()).toList();
    return ratios.size() == queries.size()
        ? Optional.of(new Samples(ratios.stream().mapToDouble(Double::doubleValue)))
        : Optional.empty();
  }

  private void details(FigureTable table) {
    List<Engine> engines = results.enginesOf(table);
    List<String> heading = new ArrayList<>(List.of(table.heading));
    engines.forEach(engine -> heading.add(engine.title()));
    List<List<String>> rows = new ArrayList<>();
    for (Figure figure : results.rowsOf(table)) {
      List<String> row = new ArrayList<>(List.of(figure.title()));
      engines.forEach(engine -> row.add(cell(engine, figure)));
      rows.add(row);
    }
    text.append(Markdown.table(heading, 1, rows));
  }

  /** A peer's figure is followed by Sheaf's lead over it. */
  private String cell(Engine engine, Figure figure) {
    String value = results.get(engine, figure).map(ResultsReport::number).orElse("");
    if (engine == SHEAF) return value;
    return value + results.lead(engine, figure).map(lead -> " (" + times(lead) + ")").orElse("");
  }

  private static String range(Samples ratios) {
    return times(ratios.min()) + " to " + times(ratios.max());
  }

  static String times(double ratio) {
    return number(ratio) + "x";
  }
}
