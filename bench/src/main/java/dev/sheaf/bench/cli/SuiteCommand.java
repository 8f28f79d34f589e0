package dev.sheaf.bench.cli;

import static dev.sheaf.bench.cli.BenchmarkCommand.time;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.race.BroadSuite;
import dev.sheaf.bench.race.Timing;
import dev.sheaf.bench.server.Scratch;
import dev.sheaf.bench.workload.BroadQuery;
import dev.sheaf.bench.workload.Corpus;
import dev.sheaf.bench.workload.QuerySuite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonElement;
import org.bson.BsonInt64;
import org.bson.BsonNumber;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags and the kept data of a command that times a suite on Sheaf and DuckDB. */
abstract class SuiteCommand implements Callable<Integer> {
  /** Written last, so that a load that was cut short is never used. */
  private static final String LOADED = "loaded.json";

  @Option(names = "--seed", description = "Of all that is drawn (default: ${DEFAULT-VALUE}).")
  long seed = 1;

  @Option(
      names = "--only",
      paramLabel = "REGEX",
      description = "Runs the queries in whose names it is found (default: all).")
  Pattern only = Pattern.compile("");

  @Option(names = "--heap", description = "Of each instance (default: ${DEFAULT-VALUE}).")
  String heap = "2g";

  @Option(
      names = "--warm-up",
      paramLabel = "SECONDS",
      description =
          "For each query after its first run, or 40 runs if those take less. DuckDB gets a third"
              + " (default: ${DEFAULT-VALUE}).")
  double warmUp = 1;

  @Option(
      names = "--seconds",
      description = "Behind each median. DuckDB gets 2 at most (default: ${DEFAULT-VALUE}).")
  double seconds = 0.5;

  @Option(
      names = "--repeats",
      description = "The fewest requests behind a median (default: ${DEFAULT-VALUE}).")
  int repeats = 3;

  @Option(
      names = "--keep",
      paramLabel = "DIR",
      description = "Leaves the loaded data in this new or empty folder.")
  @Nullable Path keep;

  @Option(
      names = "--use",
      paramLabel = "DIR",
      description = "Starts on the data that --keep left there, with its size and --seed.")
  @Nullable Path use;

  @Option(names = "--help", usageHelp = true, description = "Shows this.")
  boolean help;

  /** The size that the flags ask for, under its flag's name. */
  abstract BsonElement size();

  abstract QuerySuite suiteOf(BsonNumber size);

  @Override
  public Integer call() throws IOException, SQLException {
    if (repeats < 1 || seconds < 0 || warmUp < 0) {
      throw new BenchFailure("--repeats must be above 0, --seconds and --warm-up at least 0");
    }
    if (keep != null && use != null) throw new BenchFailure("Give --keep or --use, not both");
    if (use != null) {
      runOnKept(use);
    } else if (keep != null) {
      runAndKeep(keep);
    } else {
      runOnce();
    }
    return 0;
  }

  private void runOnce() throws IOException, SQLException {
    QuerySuite suite = suiteOf(size().getValue().asNumber());
    List<BroadQuery> queries = chosen(suite);
    List<Corpus> needed =
        suite.corpora().stream()
            .filter(corpus -> queries.stream().anyMatch(query -> query.reads(corpus)))
            .toList();
    try (Scratch scratch = new Scratch()) {
      runOf(suite).run(scratch, heap, needed, () -> {});
    }
  }

  /** Loads every corpus, since a later run may choose other queries. */
  private void runAndKeep(Path folder) throws IOException, SQLException {
    QuerySuite suite = suiteOf(size().getValue().asNumber());
    BroadSuite run = runOf(suite);
    try (Stream<Path> files = Files.list(Files.createDirectories(folder))) {
      if (files.findAny().isPresent()) throw new BenchFailure(folder + " is not empty");
    } catch (IOException e) {
      throw new BenchFailure("Cannot make the folder for --keep", e);
    }
    try (Scratch scratch = Scratch.keptIn(folder)) {
      run.run(scratch, heap, suite.corpora(), () -> markLoaded(folder));
    }
  }

  private void runOnKept(Path folder) throws IOException, SQLException {
    if (!Files.exists(folder.resolve(LOADED))) {
      throw new BenchFailure(folder + " does not hold a whole load. Make one with --keep.");
    }
    BsonDocument loaded = BsonDocument.parse(Files.readString(folder.resolve(LOADED)));
    String sizeName = size().getName();
    if (!loaded.containsKey(sizeName)) {
      throw new BenchFailure(folder + " holds another command's data. Make one with --keep.");
    }
    seed = loaded.getNumber("seed").longValue();
    BroadSuite run = runOf(suiteOf(loaded.getNumber(sizeName)));
    try (Scratch scratch = Scratch.keptIn(folder)) {
      run.run(scratch, heap, List.of(), () -> {});
    }
  }

  private void markLoaded(Path folder) {
    BsonDocument loaded = new BsonDocument(List.of(size())).append("seed", new BsonInt64(seed));
    try {
      Files.writeString(folder.resolve(LOADED), loaded.toJson());
    } catch (IOException e) {
      throw new BenchFailure("Cannot write in " + folder, e);
    }
  }

  private List<BroadQuery> chosen(QuerySuite suite) {
    List<BroadQuery> queries =
        suite.queries().stream().filter(query -> only.matcher(query.name()).find()).toList();
    if (queries.isEmpty()) throw new BenchFailure("No query's name matches " + only);
    return queries;
  }

  private BroadSuite runOf(QuerySuite suite) {
    Timing timing = new Timing(time(warmUp), time(seconds), repeats);
    return new BroadSuite(suite, chosen(suite), seed, timing);
  }
}
