package dev.sheaf.engine.query.scatter;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.scatter.FanOut.StartedCall;
import dev.sheaf.engine.query.scatter.SubRequest.ExpectedShard;
import dev.sheaf.engine.route.ShardRoute;
import dev.sheaf.engine.scan.RekeyRounds;
import dev.sheaf.engine.store.ShardLost;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends one read to its shards and merges their items. For one thread at a time.
 *
 * <p>Until an instance has given its first item, its shards can be asked again on their own. After
 * that, or if the chunk map changes once some shards have answered, the result cannot be completed
 * without a gap or a repeat. {@link #retrying} then runs its work again, which either starts afresh
 * or resumes after the last item that it used.
 */
public final class Scatter {
  /** The request's options. Without a staleness tolerance, only active copies are read. */
  public record Policy(
      boolean allowPartial,
      boolean allowBroadcast,
      boolean explain,
      Optional<MaxStaleness> tolerance) {}

  private final ReadRuntime readRuntime;
  private final Deadline deadline;
  private final Policy policy;
  private final ReadRetries retries;
  private final List<ShardReport> reports = new ArrayList<>();

  /** Those of the other collections that the read joins, as of its latest try. */
  private final Map<String, Scatter> joined = new HashMap<>();

  private CollectionLayout layout;
  private RekeyRounds rounds;
  private @Nullable ShardRoute lastRoute;
  private Filter lastFilter = Filter.none();
  private boolean stale;

  public Scatter(ReadRuntime readRuntime, String collection, Deadline deadline, Policy policy) {
    this(
        readRuntime,
        collection,
        deadline,
        policy,
        new ReadRetries(readRuntime, deadline, policy.allowPartial()));
  }

  private Scatter(
      ReadRuntime readRuntime,
      String collection,
      Deadline deadline,
      Policy policy,
      ReadRetries retries) {
    this.readRuntime = readRuntime;
    this.deadline = deadline;
    this.policy = policy;
    this.retries = retries;
    // With a consistency token, refresh the layout first. A standby would accept an outdated chunk
    // map, and the read could miss the shard that has the token's write.
    boolean hasToken = policy.tolerance().filter(within -> !within.after().isEmpty()).isPresent();
    this.layout =
        hasToken
            ? readRuntime.directory().refreshed(collection, deadline)
            : readRuntime.directory().collection(collection, deadline);
    this.rounds = readRuntime.directory().roundsOf(layout.id());
  }

  /** The collection's layout, which may change between two runs of {@link #retrying}'s work. */
  public CollectionLayout layout() {
    return layout;
  }

  /** The rekey rounds to read at. Like the layout, they may change between two runs. */
  public RekeyRounds rounds() {
    return rounds;
  }

  public Policy policy() {
    return policy;
  }

  public Deadline deadline() {
    return deadline;
  }

  /**
   * For another collection of the same read. What its shards did and lacked counts as this one's.
   */
  public Scatter joining(String collection) {
    Scatter other =
        new Scatter(
            readRuntime,
            collection,
            deadline,
            new Policy(policy.allowPartial(), true, false, policy.tolerance()),
            retries);
    joined.put(collection, other);
    return other;
  }

  /** How many documents, index entries and column rows the shards have read. */
  public long examined() {
    long examined = 0;
    for (ShardReport report : reports) examined += report.examined();
    for (Scatter other : joined.values()) examined += other.examined();
    return examined;
  }

  public void refreshLayout() {
    layout = readRuntime.directory().refreshed(layout.name(), deadline);
    rounds = readRuntime.directory().roundsOf(layout.id());
  }

  /**
   * Takes the latest rounds that this instance knows of, for a read that is not to agree with an
   * earlier one.
   */
  public void refreshRounds() {
    rounds = readRuntime.directory().roundsOf(layout.id());
  }

  /** How many base documents the views that it reads have skipped. */
  public long skipped() {
    long skipped = readRuntime.directory().skippedBy(layout.id());
    for (Scatter other : joined.values()) {
      skipped += other.layout.id() == layout.id() ? 0 : other.skipped();
    }
    return skipped;
  }

  /** See {@link ShardDirectory#runsFragments}. */
  public boolean runsFragments() {
    return readRuntime.directory().runsFragments();
  }

  /** How many instances are thought to serve the collection's shards. */
  public int instances() {
    return (int)
        layout.route(Filter.all()).shards().stream()
            .map(readRuntime.directory()::ownerOf)
            .distinct()
            .count();
  }

  /** Runs the work again whenever shards move or fail under it, until the deadline. */
  public <R extends @Nullable Object> R retrying(Supplier<R> work) {
    while (true) {
      try {
        return work.get();
      } catch (ShardsDisrupted disrupted) {
        retries.await(disrupted.shards());
      } catch (ShardLost lost) {
        retries.await(List.of(lost.shard()));
      } catch (Refusal refusal) {
        throw retries.blame(refusal);
      }
    }
  }

  /**
   * Runs work that cannot be retried. Shards that move or fail meanwhile are reported unavailable.
   */
  public <R extends @Nullable Object> R once(Supplier<R> work) {
    try {
      return work.get();
    } catch (ShardsDisrupted disrupted) {
      throw Refusal.unavailable(
          disrupted.shards().isEmpty() ? lastRoute().shards() : disrupted.shards());
    } catch (ShardLost lost) {
      throw Refusal.unavailable(List.of(lost.shard()));
    }
  }

  /**
   * Runs the task and returns what the reader makes of its items. Starts afresh if shards move or
   * fail.
   */
  public <T, R> R whole(ReadTask<T> task, Function<MergedStream<T>, R> reader) {
    return retrying(
        () -> {
          try (MergedStream<T> items = open(task)) {
            R result = reader.apply(items);
            items.report();
            return result;
          }
        });
  }

  /**
   * Starts the task on the shards that its filter routes to, except those a partial read gave up.
   */
  public <T> MergedStream<T> open(ReadTask<T> task) {
    ShardRoute route = route(task.filter());
    lastRoute = route;
    lastFilter = task.filter();
    TaskAttempt attempt = readRuntime.attempt(deadline);
    try {
      List<StartedCall<T>> started = start(route.shards(), task, attempt);
      List<InstanceStream<T>> shares = started.stream().map(StartedCall::share).toList();
      RowStream<T> merged = task.merge(List.copyOf(started), attempt);
      return new MergedStream<>(merged, shares, attempt, reports::addAll);
    } catch (RuntimeException | Error failure) {
      attempt.close();
      throw failure;
    }
  }

  /** What the shards did, for each task whose {@link MergedStream#report} was called. */
  public List<ShardReport> reports() {
    return reports;
  }

  /** Whether any shard was read from a copy that may be behind. */
  public boolean isStale() {
    return stale || joined.values().stream().anyMatch(Scatter::isStale);
  }

  public boolean hasRouted() {
    return lastRoute != null;
  }

  /** The route of the last task that was opened. */
  public ShardRoute lastRoute() {
    return requireNonNull(lastRoute);
  }

  /** The filter that chose that route. */
  public Filter lastFilter() {
    return lastFilter;
  }

  /**
   * The shards that a partial read gave up: of the last route, or of any if it joins other
   * collections.
   */
  public List<Integer> missingShards() {
    return joined.isEmpty()
        ? lastRoute().shards().stream().filter(retries.givenUp()::contains).toList()
        : retries.givenUp().stream().sorted().toList();
  }

  private ShardRoute route(Filter filter) {
    ShardRoute route = layout.route(filter);
    if (!route.targeted() && !policy.allowBroadcast()) {
      // A reshard may just have made this read targeted, so refresh the layout before refusing.
      if (refreshChanges(List.of())) throw new ShardsDisrupted(List.of());
      throw new Refusal(
          ErrorCode.BROADCAST_REFUSED,
          ("allowBroadcast is false, but the query must ask every shard: %s. Add the shard key to"
                  + " the filter, or allow the broadcast.")
              .formatted(route.reason()));
    }
    return route;
  }

  private <T> List<StartedCall<T>> start(
      List<Integer> shards, ReadTask<T> task, TaskAttempt attempt) {
    List<StartedCall<T>> started = new ArrayList<>();
    List<Integer> pending = new ArrayList<>(shards);
    pending.removeAll(retries.givenUp());
    for (int turn = 0; !pending.isEmpty(); turn++) {
      boolean disputed = false;
      for (StartedCall<T> answer : ask(pending, turn, task, attempt)) {
        started.add(answer);
        stale |= answer.share().isStale();
        pending.removeAll(answer.share().served());
        disputed |= answer.share().disputesLayout();
      }
      if (pending.isEmpty()) break;
      if (disputed && refreshChanges(shards)) throw new ShardsDisrupted(List.of());
      retries.await(pending);
      pending.removeAll(retries.givenUp());
    }
    return started;
  }

  private boolean refreshChanges(List<Integer> shards) {
    int id = layout.id();
    List<ExpectedShard> before = shards.stream().map(this::expectedOf).toList();
    refreshLayout();
    return layout.id() != id || !before.equals(shards.stream().map(this::expectedOf).toList());
  }

  private ExpectedShard expectedOf(int shard) {
    boolean isAlone = lastRoute().shards().size() == 1 && !rounds.equals(RekeyRounds.NONE);
    return new ExpectedShard(
        shard, layout.chunks().epochOf(shard), isAlone ? RekeyRounds.ANY : rounds.of(shard));
  }

  private <T> List<StartedCall<T>> ask(
      List<Integer> shards, int turn, ReadTask<T> task, TaskAttempt attempt) {
    ShardAssignment<T> requests =
        new ShardAssignment<>(
            readRuntime.directory(), layout.id(), this::expectedOf, task, policy, deadline);
    return policy.tolerance().isPresent()
        ? new HedgedFanOut<>(readRuntime, attempt, requests, retries::isOutOfPatience)
            .run(shards, turn)
        : new FanOut<T>(readRuntime, attempt, retries::isOutOfPatience)
            .run(requests.byInstance(shards, turn));
  }
}
