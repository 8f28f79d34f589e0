package dev.sheaf.bench.cli;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.chaos.Chaos;
import dev.sheaf.bench.chaos.FaultKind;
import dev.sheaf.bench.chaos.link.Plant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "chaos",
    description =
        "Kills, pauses and wipes the processes of a new cluster while clients use it, then checks"
            + " what they saw.",
    sortOptions = false,
    usageHelpAutoWidth = true)
final class ChaosCommand implements Callable<Integer> {
  @Option(names = "--seed", description = "Of faults and requests (default: ${DEFAULT-VALUE}).")
  long seed = 1;

  @Option(names = "--minutes", description = "Of faults (default: ${DEFAULT-VALUE}).")
  double minutes = 30;

  @Option(
      names = "--pace",
      paramLabel = "SECONDS",
      description = "From one fault to the next (default: ${DEFAULT-VALUE}).")
  int pace = 15;

  @Option(
      names = "--faults",
      split = ",",
      paramLabel = "KIND",
      description = "Any of ${COMPLETION-CANDIDATES} (default: all).")
  Set<FaultKind> faults = EnumSet.allOf(FaultKind.class);

  @Option(
      names = "--plant",
      paramLabel = "FAULT",
      description = "One of ${COMPLETION-CANDIDATES}, which the check must then report.")
  @Nullable Plant plant;

  @Option(
      names = "--embedded",
      description = "Uses the embedded broker in place of three stock ones.")
  boolean isEmbedded;

  @Option(
      names = "--release",
      paramLabel = "LAUNCHER",
      description =
          "Starts on this earlier release's bin/sheaf, and upgrades one instance at a time.")
  @Nullable Path release;

  @Option(
      names = "--out",
      paramLabel = "FOLDER",
      description = "For history.jsonl and the processes' logs (default: ${DEFAULT-VALUE}).")
  Path out = Path.of("target", "chaos");

  @Option(names = "--help", usageHelp = true, description = "Shows this.")
  boolean help;

  @Override
  public Integer call() {
    if (!(minutes > 0) || pace < 1) throw new BenchFailure("--minutes and --pace must be above 0");
    if (faults.isEmpty()) throw new BenchFailure("--faults must name at least one kind");
    Duration length = Duration.ofSeconds(Math.round(minutes * 60));
    Path history = out.resolve("history.jsonl");
    try {
      Files.createDirectories(out);
      new Chaos(seed, faults, length, Duration.ofSeconds(pace), plant, !isEmbedded, release)
          .run(history, out);
    } catch (IOException e) {
      throw new BenchFailure("Cannot write to the folder " + out + ", so choose another --out", e);
    }
    System.out.println("Seed " + seed + ". The history and the logs are in " + out + ".");
    return CheckCommand.check(history);
  }
}
