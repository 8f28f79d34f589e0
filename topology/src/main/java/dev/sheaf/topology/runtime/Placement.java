package dev.sheaf.topology.runtime;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which instance runs each task. Each gets an even share, with as few moves as that takes.
 * A task whose new instance is still far behind stays with its best copy, while the new one warms
 * up as a standby. Instances and tasks are their positions in the lists given.
 */
final class Placement {
  /** Records that an instance restores in about a tenth of a second. */
  static final long WARM_LAG = 10_000;

  private static final int NOWHERE = -1;

  /** What an instance has of a task; with no copy at all, the lag is the whole changelog. */
  record Copy(boolean active, boolean standby, long lag) {}

  record Instance(@Nullable String zone, List<Copy> copies) {}

  private final List<Instance> instances;
  private final int tasks;
  private final int[] wanted;
  private final int[] active;
  private final List<Set<Integer>> standbys = new ArrayList<>();

  Placement(List<Instance> instances, int standbysEach) {
    this.instances = instances;
    this.tasks = instances.get(0).copies().size();
    this.wanted = evenShares();
    this.active = IntStream.range(0, tasks).map(this::runnerOf).toArray();
    placeStandbys(Math.min(standbysEach, instances.size() - 1));
  }

  int activeOf(int task) {
    return active[task];
  }

  Set<Integer> standbysOf(int task) {
    return standbys.get(task);
  }

  boolean isWarming() {
    return !Arrays.equals(wanted, active);
  }

  private int[] evenShares() {
    int[] owners = new int[tasks];
    int[] held = new int[instances.size()];
    for (int task = 0; task < tasks; task++) {
      int each = task;
      owners[task] =
          everyInstance().filter(i -> copy(i, each).active()).findFirst().orElse(NOWHERE);
      if (owners[task] != NOWHERE) held[owners[task]]++;
    }
    int[] shares = shares(held);
    while (!Arrays.equals(held, shares)) {
      Move move = cheapestMove(owners, held, shares);
      if (owners[move.task()] != NOWHERE) held[owners[move.task()]]--;
      owners[move.task()] = move.to();
      held[move.to()]++;
    }
    return owners;
  }

  /** Those that hold most already, and then those with the best copies, take the remainder. */
  private int[] shares(int[] held) {
    List<Integer> fullestFirst =
        everyInstance()
            .boxed()
            .sorted(
                Comparator.<Integer>comparingInt(i -> -held[i]).thenComparingLong(this::totalLag))
            .toList();
    int[] shares = new int[instances.size()];
    for (int rank = 0; rank < shares.length; rank++) {
      shares[fullestFirst.get(rank)] =
          tasks / shares.length + (rank < tasks % shares.length ? 1 : 0);
    }
    return shares;
  }

  private record Move(int task, int to, long lag, boolean hasCopy) {}

  private Move cheapestMove(int[] owners, int[] held, int[] shares) {
    List<Move> moves = new ArrayList<>();
    for (int task = 0; task < tasks; task++) {
      if (owners[task] != NOWHERE && held[owners[task]] <= shares[owners[task]]) continue;
      for (int to = 0; to < shares.length; to++) {
        Copy copy = copy(to, task);
        if (held[to] < shares[to]) moves.add(new Move(task, to, copy.lag(), copy.standby()));
      }
    }
    // A copy that has begun to warm keeps its turn, even if a smaller task has less to read.
    return moves.stream()
        .min(Comparator.<Move, Boolean>comparing(move -> !move.hasCopy()).thenComparing(Move::lag))
        .orElseThrow();
  }

  private int runnerOf(int task) {
    int best =
        everyInstance()
            .boxed()
            .min(
                Comparator.<Integer>comparingLong(i -> copy(i, task).lag())
                    .thenComparing(i -> !copy(i, task).active()))
            .orElseThrow();
    boolean warm = copy(wanted[task], task).lag() - copy(best, task).lag() <= WARM_LAG;
    return warm ? wanted[task] : best;
  }

  private void placeStandbys(int each) {
    int share = -Math.floorDiv(-tasks * each, instances.size());
    int[] load = new int[instances.size()];
    for (int task = 0; task < tasks; task++) standbys.add(new TreeSet<>());
    for (int round = 0; round < each; round++) {
      for (int task = 0; task < tasks; task++) {
        int chosen = bestStandby(task, load, share);
        standbys.get(task).add(chosen);
        load[chosen]++;
      }
    }
    for (int task = 0; task < tasks; task++) {
      if (wanted[task] != active[task]) standbys.get(task).add(wanted[task]);
    }
  }

  private int bestStandby(int task, int[] load, int share) {
    String activeZone = instances.get(active[task]).zone();
    return everyInstance()
        .filter(i -> i != active[task] && !standbys.get(task).contains(i))
        .boxed()
        .min(
            Comparator.<Integer, Boolean>comparing(
                    i -> activeZone != null && Objects.equals(instances.get(i).zone(), activeZone))
                .thenComparing(i -> load[i] >= share)
                .thenComparing(i -> !copy(i, task).standby() && !copy(i, task).active())
                .thenComparingInt(i -> load[i]))
        .orElseThrow();
  }

  private long totalLag(int instance) {
    return instances.get(instance).copies().stream().mapToLong(Copy::lag).sum();
  }

  private Copy copy(int instance, int task) {
    return instances.get(instance).copies().get(task);
  }

  private IntStream everyInstance() {
    return IntStream.range(0, instances.size());
  }
}
