package dev.sheaf.bench.chaos;

import static java.util.stream.Collectors.joining;

import dev.sheaf.bench.Pause;
import dev.sheaf.bench.history.History;
import dev.sheaf.bench.history.HistoryEvent.Fault;
import dev.sheaf.bench.server.Server;
import dev.sheaf.bench.server.SheafCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;

/** Breaks processes and brings them back. The seed fixes each fault's kind, victim and length. */
final class Faults {
  private static final int LONGEST_DOWNTIME_MILLIS = 5_000;

  /** Most pauses outlast the three seconds after which an instance is deposed. */
  private static final int SHORTEST_PAUSE_MILLIS = 1_500;

  private static final int LONGEST_PAUSE_MILLIS = 9_000;

  /** Dealt in two hands, each shuffled, so that even a short run meets the four main kinds. */
  private static final List<List<FaultKind>> HANDS =
      List.of(
          List.of(
              FaultKind.DAMAGE_SEGMENTS,
              FaultKind.PAUSE,
              FaultKind.LOSE_DISK,
              FaultKind.KILL_BROKER),
          List.of(
              FaultKind.KILL,
              FaultKind.PAUSE,
              FaultKind.STOP,
              FaultKind.LOSE_ALL_DISKS,
              FaultKind.PAUSE_BROKER));

  private final SheafCluster cluster;
  private final Runnable awaitInstances;
  private final History history;
  private final Set<FaultKind> kinds;
  private final Random random;
  private final List<FaultKind> dealt = new ArrayList<>();

  Faults(
      SheafCluster cluster,
      Runnable awaitInstances,
      History history,
      Set<FaultKind> kinds,
      long seed) {
    this.kinds = kinds;
    this.cluster = cluster;
    this.awaitInstances = awaitInstances;
    this.history = history;
    random = new Random(seed);
  }

  /** Returns once the victims run again, which is before they are ready. */
  void strike() {
    FaultKind kind = nextKind();
    List<Server> victims =
        switch (kind) {
          case KILL_BROKER, PAUSE_BROKER -> List.of(cluster.broker());
          case LOSE_ALL_DISKS -> cluster.instances();
          case KILL, STOP, PAUSE, LOSE_DISK, DAMAGE_SEGMENTS ->
              List.of(cluster.instances().get(random.nextInt(cluster.instances().size())));
        };
    // An instance that finds no Kafka at its start ends, and nothing here would start it again.
    if (victims.contains(cluster.broker())) awaitInstances.run();
    String names = victims.stream().map(Server::name).collect(joining(" "));
    long start = history.now();
    System.err.printf("%6.1f s  %s %s%n", start / 1e6, kind, names);
    victims.forEach(Server::checkAlive);
    switch (kind) {
      case PAUSE, PAUSE_BROKER ->
          victims.get(0).pauseFor(millis(SHORTEST_PAUSE_MILLIS, LONGEST_PAUSE_MILLIS));
      case STOP -> restart(victims, Server::stop);
      case KILL, KILL_BROKER -> restart(victims, Server::kill);
      case DAMAGE_SEGMENTS -> restart(victims, this::killAndDamage);
      case LOSE_DISK, LOSE_ALL_DISKS -> restart(victims, Server::killAndWipe);
    }
    history.add(new Fault(kind.name().toLowerCase(Locale.ROOT), names, history.since(start)));
  }

  private void restart(List<Server> victims, Consumer<Server> end) {
    victims.forEach(end);
    Pause.of(millis(0, LONGEST_DOWNTIME_MILLIS));
    victims.forEach(Server::start);
  }

  /** Damage under a running instance would be hidden by its cache. */
  private void killAndDamage(Server instance) {
    instance.kill();
    int files = SegmentDamage.inflict(instance.data(), new Random(random.nextLong()));
    System.err.printf("         %d segment files damaged%n", files);
  }

  private FaultKind nextKind() {
    if (dealt.isEmpty()) {
      for (List<FaultKind> hand : HANDS) {
        dealt.addAll(hand);
        Collections.shuffle(dealt.subList(dealt.size() - hand.size(), dealt.size()), random);
      }
      dealt.retainAll(kinds);
    }
    return dealt.remove(0);
  }

  private Duration millis(int least, int most) {
    return Duration.ofMillis(random.nextInt(least, most));
  }
}
