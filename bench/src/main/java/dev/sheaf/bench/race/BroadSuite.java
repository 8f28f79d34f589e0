package dev.sheaf.bench.race;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.client.Answer;
import dev.sheaf.bench.client.Likeness;
import dev.sheaf.bench.client.Refused;
import dev.sheaf.bench.client.SheafClient;
import dev.sheaf.bench.race.EngineTurn.TimedRequest;
import dev.sheaf.bench.race.Timing.TimedRuns;
import dev.sheaf.bench.result.BroadScore;
import dev.sheaf.bench.server.Scratch;
import dev.sheaf.bench.server.SheafCluster;
import dev.sheaf.bench.workload.BroadQuery;
import dev.sheaf.bench.workload.Corpus;
import dev.sheaf.bench.workload.QuerySuite;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.LongFunction;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.json.JsonMode;

/**
 * One run of the broad suite or of TPC-H. DuckDB takes its turn before Sheaf starts, so that
 * neither takes a core from the other.
 */
public final class BroadSuite {
  private static final int INSTANCES = 3;

  /** Users do not repeat a query for minutes before it has to be fast. */
  private static final int MAX_WARM_UP_RUNS = 40;

  /** A longer window is for profiling Sheaf, and would not change DuckDB's median. */
  private static final Duration LONGEST_DUCKDB_WINDOW = Duration.ofSeconds(2);

  private final QuerySuite suite;
  private final List<BroadQuery> queries;
  private final long seed;
  private final Timing timing;
  private final List<BroadScore> scores = new ArrayList<>();
  private final List<String> failures = new ArrayList<>();

  /** One engine's runs of one query. The first run's answer leads the others. */
  private record QueryRuns(double firstMillis, double medianMillis, List<Answer> answers) {}

  public BroadSuite(QuerySuite suite, List<BroadQuery> queries, long seed, Timing timing) {
    this.suite = suite;
    this.queries = queries;
    this.seed = seed;
    this.timing = timing;
  }

  /**
   * Loads the given corpora, times the queries and prints the report. Any other corpus that the
   * queries read must be in the directory already.
   *
   * @param loaded called once both engines hold all the data
   * @throws BenchFailure after the report, if Sheaf failed a query or answered it differently
   */
  public void run(Scratch scratch, String heap, List<Corpus> corpora, Runnable loaded)
      throws IOException, SQLException {
    List<CorpusFile> files = new ArrayList<>();
    for (Corpus corpus : corpora) files.add(CorpusFile.write(corpus, scratch));

    List<QueryRuns> expected;
    String version;
    try (DuckDbConnection duckDb = DuckDbConnection.inFile(scratch.path("duckdb.db"))) {
      version = duckDb.version();
      for (CorpusFile file : files) file.copyTo(duckDb, suite.createTable(file.corpus()));
      duckDb.moveToMemory();
      System.err.println("DuckDB: timing " + queries.size() + " queries");
      expected = queries.stream().map(query -> timeDuckDb(query, duckDb)).toList();
    }

    SheafCluster cluster = SheafCluster.start(scratch, INSTANCES, heap);
    System.err.println(cluster.describe());
    try (SheafClient client = new SheafClient(cluster.urls(), JsonMode.RELAXED)) {
      for (CorpusFile file : files) file.moveTo(client, cluster.kafka());
      loaded.run();
      scratch.settle();
      for (int i = 0; i < queries.size(); i++) {
        scratch.checkAlive();
        score(queries.get(i), client, expected.get(i));
      }
    }
    report(version);
    if (scratch.isKept()) cluster.stop();
    if (!failures.isEmpty()) {
      throw new BenchFailure("These queries failed: " + String.join(", ", failures));
    }
  }

  /** The first row in which Sheaf's answer differs from DuckDB's, in words. */
  static Optional<String> difference(List<BsonValue> sheaf, List<BsonValue> duckDb) {
    for (int i = 0; i < Math.min(sheaf.size(), duckDb.size()); i++) {
      BsonDocument row = SqlValues.asRow(sheaf.get(i));
      if (!Likeness.TO_THE_CENT.same(row, duckDb.get(i))) {
        return Optional.of(
            "Row %d differs.%nSheaf:  %s%nDuckDB: %s".formatted(i + 1, row, duckDb.get(i)));
      }
    }
    return sheaf.size() == duckDb.size()
        ? Optional.empty()
        : Optional.of("Sheaf gave %d rows, and DuckDB %d.".formatted(sheaf.size(), duckDb.size()));
  }

  /** Native code needs less of a warm-up: only its caches have to fill. */
  private QueryRuns timeDuckDb(BroadQuery query, DuckDbConnection duckDb) {
    Duration window = Collections.min(List.of(timing.window(), LONGEST_DUCKDB_WINDOW));
    return time(
        new Timing(timing.warmUp().dividedBy(3), window, timing.repeats()),
        number -> {
          String sql = query.sql(seed, number);
          return () -> {
            try {
              List<BsonValue> answer = duckDb.query(sql);
              return () -> answer;
            } catch (SQLException e) {
              throw new BenchFailure("DuckDB failed at " + query.name(), e);
            }
          };
        });
  }

  /** A failure ends only its own query, so that one run shows all that are wrong. */
  private void score(BroadQuery query, SheafClient client, QueryRuns duckDb) {
    try {
      QueryRuns sheaf = time(timing, TimedRequest.numbered(query, seed, client));
      compare(query, sheaf.answers(), duckDb.answers());
      BroadScore score =
          new BroadScore(
              query.name(),
              duckDb.answers().get(0).decode().size(),
              sheaf.firstMillis(),
              sheaf.medianMillis(),
              duckDb.medianMillis());
      scores.add(score);
      System.err.println(score.describe());
    } catch (BenchFailure | Refused failure) {
      failures.add(query.name());
      System.err.println(query.name() + " failed. " + failure.getMessage());
    }
  }

  private void compare(BroadQuery query, List<Answer> sheaf, List<Answer> duckDb) {
    for (int i = 0; i < duckDb.size(); i++) {
      Optional<String> difference = difference(sheaf.get(i).decode(), duckDb.get(i).decode());
      if (difference.isEmpty()) continue;
      long number = Timing.FIRST_REQUEST + i;
      throw new BenchFailure(
          "%s%nRequest: %s%nSQL: %s"
              .formatted(difference.get(), query.request(seed, number), query.sql(seed, number)));
    }
  }

  private static QueryRuns time(Timing timing, LongFunction<TimedRequest> requests) {
    List<Answer> answers = new ArrayList<>();
    TimedRequest first = requests.apply(Timing.FIRST_REQUEST);
    double firstMillis = Clients.millisOf(() -> answers.add(first.send()));
    timing.warmUp(requests, MAX_WARM_UP_RUNS);
    TimedRuns timed = timing.time(requests);
    answers.addAll(timed.answers());
    return new QueryRuns(firstMillis, timed.millis().median(), answers);
  }

  private void report(String duckDbVersion) {
    System.out.printf(
        Locale.ROOT,
        "%s (seed %d) on %d cores; Java %s, DuckDB %s. Sheaf's answers"
            + " agreed with DuckDB's for %d of %d queries.%n"
            + "A ratio is DuckDB's median over Sheaf's, with 10 ms added to both.%n%n",
        suite.describe(),
        seed,
        Runtime.getRuntime().availableProcessors(),
        System.getProperty("java.version"),
        duckDbVersion,
        scores.size(),
        queries.size());
    System.out.print(BroadScore.report(scores));
  }
}
