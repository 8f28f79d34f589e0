package dev.sheaf.bench.cli;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.client.MongoDbClient;
import dev.sheaf.bench.client.SheafClient;
import dev.sheaf.bench.differential.Differential;
import dev.sheaf.bench.differential.Theme;
import dev.sheaf.bench.server.MongoCluster;
import dev.sheaf.bench.server.Scratch;
import dev.sheaf.bench.server.SheafCluster;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.bson.json.JsonMode;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

@Command(
    name = "differential",
    description =
        "Sends random documents, layouts, queries and writes to Sheaf and to a mongod, and prints"
            + " each difference as a small case.",
    sortOptions = false,
    usageHelpAutoWidth = true)
final class DifferentialCommand implements Callable<Integer> {
  private static final String HEAP = "1g";

  @Option(names = "--seed", description = "Of the first round (default: ${DEFAULT-VALUE}).")
  long seed = 1;

  @Option(names = "--rounds", description = "Of 100 cases each (default: ${DEFAULT-VALUE}).")
  int rounds = 100;

  @Option(
      names = "--themes",
      split = ",",
      paramLabel = "THEME",
      converter = ThemeName.class,
      description = "Draws rounds only of these: ${COMPLETION-CANDIDATES}.")
  List<Theme> themes = List.of(Theme.values());

  @Option(names = "--features", description = "Leaves out the theme core.")
  boolean features;

  @Option(
      names = "--max-differences",
      description = "Stops after this many (default: ${DEFAULT-VALUE}).")
  int maxDifferences = 10;

  @Option(names = "--instances", description = "Of Sheaf (default: ${DEFAULT-VALUE}).")
  int instances = 3;

  @Option(
      names = "--use",
      split = ",",
      paramLabel = "URL",
      description = "A running Sheaf, in place of a new one.")
  List<URI> running = List.of();

  @Option(names = "--help", usageHelp = true, description = "Shows this.")
  boolean help;

  static final class ThemeName implements ITypeConverter<Theme> {
    @Override
    public Theme convert(String name) {
      return Theme.valueOf(name.toUpperCase(Locale.ROOT));
    }
  }

  @Override
  public Integer call() {
    if (instances < 1 || rounds < 1 || maxDifferences < 1) {
      throw new BenchFailure("--instances, --rounds and --max-differences must be above 0");
    }
    List<Theme> drawn = themes.stream().filter(theme -> !features || theme != Theme.CORE).toList();
    if (drawn.isEmpty()) throw new BenchFailure("--features leaves none of the --themes");
    try (Scratch scratch = new Scratch();
        MongoDbClient mongoDb = new MongoCluster(scratch).startOracle();
        SheafClient sheaf =
            new SheafClient(
                running.isEmpty() ? SheafCluster.start(scratch, instances, HEAP).urls() : running,
                JsonMode.EXTENDED);
        Differential differential = new Differential(sheaf, mongoDb, maxDifferences)) {
      return differential.run(drawn, seed, rounds) ? 0 : 1;
    }
  }
}
