package dev.sheaf.bench.chaos;

import dev.sheaf.bench.Pause;
import dev.sheaf.bench.chaos.link.HttpTransport;
import dev.sheaf.bench.chaos.link.Link;
import dev.sheaf.bench.chaos.link.LinkCall;
import dev.sheaf.bench.chaos.link.Plant;
import dev.sheaf.bench.chaos.link.Saboteur;
import dev.sheaf.bench.chaos.link.Transport;
import dev.sheaf.bench.chaos.user.Users;
import dev.sheaf.bench.history.History;
import dev.sheaf.bench.server.ChaosCluster;
import dev.sheaf.bench.server.Scratch;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * One chaos run.
 *
 * @param pace the time from one fault to the next. A fault waits until the shards answer after the
 *     last, and the following ones make up for that.
 */
public record Chaos(
    long seed,
    Set<FaultKind> kinds,
    Duration length,
    Duration pace,
    @Nullable Plant plant,
    boolean isReplicated,
    @Nullable Path release) {

  public void run(Path historyFile, Path logFolder) throws IOException {
    Files.deleteIfExists(historyFile);
    try (Scratch scratch = new Scratch(Optional.of(logFolder))) {
      ChaosCluster cluster = new ChaosCluster(scratch, isReplicated, release);
      try (History history = new History(historyFile)) {
        Transport http = new HttpTransport();
        Link link =
            new Link(cluster.urls(), plant == null ? http : new Saboteur(http, plant), history);
        Runnable awaitInstances =
            () ->
                scratch.await(
                    "the instances",
                    () -> cluster.urls().stream().allMatch(url -> hasStarted(url, link)));
        try (Users users = new Users(link, cluster.kafka(), new SplittableRandom(seed))) {
          link.haltOnFailure(
              () -> {
                Faults faults = new Faults(cluster, scratch, awaitInstances, history, kinds, seed);
                users.startWriters(cluster.urls());
                if (release != null) faults.upgrade();
                // The other clients check guarantees that need the latest format level.
                scratch.await(
                    "the format level",
                    () ->
                        link.insist(LinkCall.get("/v1/cluster")).getNumber("formatLevel").intValue()
                            > 1);
                users.startOthers();
                if (plant == Plant.POWER_CUT) faults.cutAllPower();
                strike(faults, users, scratch);
                users.finish();
                scratch.checkAlive();
              });
          if (link.isHalted()) scratch.dumpThreads();
        }
      }
    }
  }

  private static boolean hasStarted(URI instance, Link link) {
    return link.tryAt(instance, LinkCall.get("/health/ready")).isOk();
  }

  private void strike(Faults faults, Users users, Scratch scratch) {
    long start = System.nanoTime();
    for (Duration due = Duration.ZERO; ; due = due.plus(pace)) {
      Duration next = Collections.min(List.of(due, length));
      Pause.of(Collections.max(List.of(Duration.ZERO, next.minusNanos(System.nanoTime() - start))));
      if (due.compareTo(length) >= 0 || System.nanoTime() - start >= length.toNanos()) return;
      faults.strike();
      users.awaitService();
      scratch.checkAlive();
    }
  }
}
