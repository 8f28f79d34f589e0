package dev.sheaf.bench.cli;

import static java.util.stream.Collectors.joining;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.race.Plan;
import dev.sheaf.bench.race.Race;
import dev.sheaf.bench.race.RacePart;
import dev.sheaf.bench.result.Chart;
import dev.sheaf.bench.result.Engine;
import dev.sheaf.bench.result.ResultsReport;
import dev.sheaf.bench.server.MongoCluster;
import dev.sheaf.bench.server.Scratch;
import dev.sheaf.bench.server.SheafCluster;
import dev.sheaf.bench.workload.Orders;
import dev.sheaf.bench.workload.Query;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "bench/run",
    description = {
      "Times Sheaf, MongoDB and DuckDB on the same orders, and fails if their answers differ.",
      "Prints Markdown tables, with progress on standard error. MongoDB is found through MONGO_BIN"
          + " or PATH."
    },
    subcommands = {
      BroadCommand.class,
      TpchCommand.class,
      MergingCommand.class,
      DifferentialCommand.class,
      ChaosCommand.class,
      CheckCommand.class
    },
    sortOptions = false,
    usageHelpAutoWidth = true)
final class BenchmarkCommand implements Callable<Integer> {
  private static final int INSTANCES = 3;

  @Option(names = "--orders", description = "How many (default: ${DEFAULT-VALUE}).")
  int orders = 1_000_000;

  @Option(names = "--seed", description = "Of orders and parameters (default: ${DEFAULT-VALUE}).")
  long seed = 1;

  @Option(
      names = "--engines",
      split = ",",
      paramLabel = "ENGINE",
      description = "Any of ${COMPLETION-CANDIDATES}, in any case (default: all).")
  Set<Engine> engines = EnumSet.allOf(Engine.class);

  @Option(
      names = "--parts",
      split = ",",
      paramLabel = "PART",
      description = "Any of ${COMPLETION-CANDIDATES} (default: all). The load is always timed.")
  Set<RacePart> parts = EnumSet.allOf(RacePart.class);

  @Option(
      names = "--queries",
      split = ",",
      paramLabel = "QUERY",
      description = "Any of ${COMPLETION-CANDIDATES} (default: all).")
  Set<Query> queries = EnumSet.allOf(Query.class);

  @Option(names = "--heap", description = "Of each Sheaf instance (default: ${DEFAULT-VALUE}).")
  String heap = "2g";

  @Option(
      names = "--warm-up",
      paramLabel = "SECONDS",
      description =
          "For Sheaf's indexed queries, and again for its scans. Peers get a third (default:"
              + " ${DEFAULT-VALUE}).")
  double warmUp = 60;

  @Option(names = "--seconds", description = "Behind each figure (default: ${DEFAULT-VALUE}).")
  double seconds = 3;

  @Option(
      names = "--repeats",
      description = "The fewest requests behind a figure (default: ${DEFAULT-VALUE}).")
  int repeats = 2;

  @Option(names = "--chart", paramLabel = "FILE", description = "Writes the latencies as SVG.")
  @Nullable Path chart;

  @Option(names = "--keep", description = "Leaves Sheaf running, loaded, until Ctrl-C.")
  boolean keep;

  @Option(
      names = "--use",
      split = ",",
      paramLabel = "URL",
      description =
          "A running Sheaf to time, in all parts but HEDGE. It is loaded unless it has the"
              + " collection 'orders'.")
  List<URI> running = List.of();

  @Option(names = "--kafka", paramLabel = "HOST:PORT", description = "The broker, with --use.")
  String kafka = "";

  @Option(names = "--help", usageHelp = true, description = "Shows this.")
  boolean help;

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException {
    checkOptions();
    Race race =
        new Race(
            new Plan(
                new Orders(orders, seed), parts, queries, time(warmUp), time(seconds), repeats));
    boolean startsSheaf = engines.contains(Engine.SHEAF) && running.isEmpty();
    if (startsSheaf && parts.contains(RacePart.HEDGE)) {
      try (Scratch scratch = new Scratch()) {
        race.runStalls(
            SheafCluster.start(scratch, INSTANCES, "-Xmx" + heap, List.of("--standbys=1")),
            scratch);
      }
    }
    if (startsSheaf && keep) {
      // Sheaf goes last here, so that it is not running while the others are timed.
      runPeers(race);
      try (Scratch scratch = new Scratch()) {
        SheafCluster cluster = SheafCluster.start(scratch, INSTANCES, heap);
        race.runSheaf(cluster, scratch);
        report(race);
        hold(cluster);
      }
      return 0;
    }
    if (startsSheaf && !parts.equals(Set.of(RacePart.HEDGE))) {
      try (Scratch scratch = new Scratch()) {
        race.runSheaf(SheafCluster.start(scratch, INSTANCES, heap), scratch);
      }
    } else if (engines.contains(Engine.SHEAF) && !running.isEmpty()) {
      race.runSheaf(running, kafka);
    }
    runPeers(race);
    report(race);
    return 0;
  }

  private void checkOptions() {
    if (orders < 1 || repeats < 1 || seconds <= 0 || warmUp < 0) {
      throw new BenchFailure(
          "--orders, --repeats and --seconds must be above 0, --warm-up at least 0");
    }
    if (running.isEmpty() != kafka.isEmpty()) {
      throw new BenchFailure("Give --use and --kafka together");
    }
    if (chart != null && !Files.isDirectory(chart.toAbsolutePath().resolveSibling(""))) {
      throw new BenchFailure("The folder for --chart " + chart + " does not exist");
    }
    if (engines.contains(Engine.SHARDED) || engines.contains(Engine.MONGOD)) {
      MongoCluster.checkInstalled();
    }
  }

  private void runPeers(Race race) throws IOException, SQLException {
    if (engines.contains(Engine.DUCKDB)) race.runDuckDb();
    if (engines.contains(Engine.SHARDED)) race.runMongoDb(Engine.SHARDED);
    if (engines.contains(Engine.MONGOD)) race.runMongoDb(Engine.MONGOD);
  }

  private void report(Race race) throws IOException {
    System.out.println(race.describe());
    System.out.println("In brackets: how many times better Sheaf did.\n");
    System.out.print(ResultsReport.of(race.results()));
    Optional<String> svg = Chart.of(race.results());
    if (chart != null && svg.isPresent()) Files.writeString(chart, svg.get());
  }

  private void hold(SheafCluster cluster) throws InterruptedException {
    cluster.instances().forEach(each -> System.err.println(each.pid() + "\t" + each.data()));
    System.err.printf(
        "Those instances run until Ctrl-C. To keep them under one query for a minute:%n"
            + "bench/run --engines sheaf --orders %d --seed %d --use %s --kafka %s"
            + " --parts indexed,scans --queries by_country --warm-up 0 --seconds 60%n",
        orders,
        seed,
        cluster.urls().stream().map(URI::toString).collect(joining(",")),
        cluster.kafka());
    Thread.sleep(Long.MAX_VALUE);
  }

  static Duration time(double seconds) {
    return Duration.ofMillis(Math.round(seconds * 1000));
  }
}
