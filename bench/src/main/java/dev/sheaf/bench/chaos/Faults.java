package dev.sheaf.bench.chaos;

import static java.util.stream.Collectors.joining;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.Pause;
import dev.sheaf.bench.history.History;
import dev.sheaf.bench.history.HistoryEvent.Fault;
import dev.sheaf.bench.server.ChaosCluster;
import dev.sheaf.bench.server.KafkaCluster;
import dev.sheaf.bench.server.Proxy;
import dev.sheaf.bench.server.Scratch;
import dev.sheaf.bench.server.Server;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Breaks processes, lines and clocks, and brings them back. The seed fixes each fault's kind,
 * victim and length.
 */
final class Faults {
  private static final int LONGEST_DOWNTIME_MILLIS = 5_000;

  /** Most pauses and cuts outlast the three seconds after which an instance is deposed. */
  private static final int SHORTEST_PAUSE_MILLIS = 1_500;

  private static final int LONGEST_PAUSE_MILLIS = 9_000;
  private static final int MOST_SKEW_SECONDS = 120;

  private static final List<Set<Proxy.Way>> CUTS =
      List.of(Set.of(Proxy.Way.REQUESTS), Set.of(Proxy.Way.REPLIES), Set.of(Proxy.Way.values()));

  /** Dealt in hands, each shuffled, so that even a short run meets the main kinds. */
  private static final List<List<FaultKind>> HANDS =
      List.of(
          List.of(
              FaultKind.DAMAGE_SEGMENTS,
              FaultKind.PAUSE,
              FaultKind.CUT_KAFKA,
              FaultKind.KILL_BROKER),
          List.of(
              FaultKind.LOSE_DISK,
              FaultKind.CUT_PEERS,
              FaultKind.SKEW_CLOCK,
              FaultKind.ISOLATE,
              FaultKind.CUT_BROKER),
          List.of(
              FaultKind.KILL,
              FaultKind.SKEW_CLOCK,
              FaultKind.CUT_KAFKA,
              FaultKind.STOP,
              FaultKind.LOSE_ALL_DISKS,
              FaultKind.PAUSE_BROKER));

  private final ChaosCluster cluster;
  private final Scratch scratch;
  private final Runnable awaitInstances;
  private final History history;
  private final Set<FaultKind> kinds;
  private final Random random;
  private final List<FaultKind> dealt = new ArrayList<>();

  Faults(
      ChaosCluster cluster,
      Scratch scratch,
      Runnable awaitInstances,
      History history,
      Set<FaultKind> wanted,
      long seed) {
    this.cluster = cluster;
    this.scratch = scratch;
    this.awaitInstances = awaitInstances;
    this.history = history;
    random = new Random(seed);
    kinds = EnumSet.copyOf(wanted);
    if (cluster.replicated().isEmpty()) {
      kinds.removeAll(Set.of(FaultKind.CUT_KAFKA, FaultKind.CUT_BROKER, FaultKind.ISOLATE));
    }
    if (!ChaosCluster.canSkewClocks() && kinds.remove(FaultKind.SKEW_CLOCK)) {
      System.err.println("No clock is skewed, since libfaketime is not installed.");
    }
    if (kinds.isEmpty()) throw new BenchFailure("None of those faults is possible on this cluster");
  }

  /** Returns once the victims run again, which is before they are ready. */
  void strike() {
    FaultKind kind = nextKind();
    int one = random.nextInt(ChaosCluster.INSTANCES);
    boolean isOfBroker =
        Set.of(FaultKind.KILL_BROKER, FaultKind.PAUSE_BROKER, FaultKind.CUT_BROKER).contains(kind);
    Server victim =
        isOfBroker
            ? cluster.brokers().get(one % cluster.brokers().size())
            : cluster.instances().get(one);
    List<Server> victims = kind == FaultKind.LOSE_ALL_DISKS ? cluster.instances() : List.of(victim);
    // An instance that finds no Kafka at its start ends, and nothing here would start it again.
    if (isOfBroker || kind == FaultKind.CUT_KAFKA || kind == FaultKind.ISOLATE) {
      awaitInstances.run();
    }
    // Kafka itself outlives only one broker's fault at a time.
    if (isOfBroker) {
      cluster
          .replicated()
          .ifPresent(kafka -> scratch.await("the brokers to catch up", kafka::isInSync));
    }
    note(
        kind.name().toLowerCase(Locale.ROOT),
        victims,
        () -> {
          switch (kind) {
            case PAUSE, PAUSE_BROKER ->
                victim.pauseFor(millis(SHORTEST_PAUSE_MILLIS, LONGEST_PAUSE_MILLIS));
            case STOP -> restart(victims, Server::stop);
            case KILL -> restart(victims, Server::kill);
            case KILL_BROKER ->
                restart(
                    victims,
                    cluster.replicated().isPresent()
                        ? broker -> KafkaCluster.cutPower(victims)
                        : Server::kill);
            case DAMAGE_SEGMENTS -> restart(victims, this::killAndDamage);
            case LOSE_DISK, LOSE_ALL_DISKS -> restart(victims, Server::killAndWipe);
            case CUT_KAFKA ->
                cut(kafka().linesOf(one).subList(0, 1 + random.nextInt(cluster.brokers().size())));
            case CUT_PEERS -> cut(List.of(cluster.lineTo(one)));
            case CUT_BROKER -> cut(List.of(kafka().lineTo(one)));
            case ISOLATE ->
                cut(
                    Stream.concat(kafka().linesOf(one).stream(), Stream.of(cluster.lineTo(one)))
                        .toList());
            case SKEW_CLOCK ->
                cluster.skewClock(one, random.nextInt(-MOST_SKEW_SECONDS, MOST_SKEW_SECONDS));
          }
        });
  }

  /** Upgrades one instance at a time, as the manual says. */
  void upgrade() {
    for (int instance = 0; instance < ChaosCluster.INSTANCES; instance++) {
      Server old = cluster.instances().get(instance);
      int which = instance;
      note(
          "upgrade",
          List.of(old),
          () -> {
            old.stop();
            cluster.upgrade(which);
            old.start();
          });
      awaitInstances.run();
    }
  }

  /** More than Kafka promises to outlive, so acknowledged writes are lost. */
  void cutAllPower() {
    note(
        "kill_all_brokers",
        cluster.brokers(),
        () -> {
          KafkaCluster.cutPower(kafka().brokers());
          cluster.instances().forEach(Server::killAndWipe);
          cluster.brokers().forEach(Server::start);
          scratch.await("the brokers to catch up", kafka()::isInSync);
          cluster.instances().forEach(Server::start);
        });
  }

  private void note(String kind, List<Server> victims, Runnable fault) {
    String names = victims.stream().map(Server::name).collect(joining(" "));
    long start = history.now();
    System.err.printf("%6.1f s  %s %s%n", start / 1e6, kind, names);
    victims.forEach(Server::checkAlive);
    fault.run();
    history.add(new Fault(kind, names, history.since(start)));
  }

  private KafkaCluster kafka() {
    return cluster.replicated().orElseThrow(() -> new BenchFailure("That needs three brokers"));
  }

  private void cut(List<Proxy> lines) {
    Set<Proxy.Way> ways = CUTS.get(random.nextInt(CUTS.size()));
    lines.forEach(line -> line.cut(ways));
    Pause.of(millis(SHORTEST_PAUSE_MILLIS, LONGEST_PAUSE_MILLIS));
    boolean resets = random.nextBoolean();
    lines.forEach(line -> line.heal(resets));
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
    System.err.printf("          %d segment files damaged%n", files);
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
