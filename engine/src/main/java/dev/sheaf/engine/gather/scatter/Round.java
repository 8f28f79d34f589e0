package dev.sheaf.engine.gather.scatter;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.Source;
import dev.sheaf.engine.limit.Deadline;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Asks several instances at once, and waits until each has its first item or has failed. The
 * calling thread sends the requests, does the local share and then reads the replies. Only a call
 * that could keep the others waiting, such as one that must connect, gets a thread of its own.
 */
final class Round<T> {
  /** A share with its first item in hand. Up to that point, asking again repeats nothing. */
  static final class Started<T> implements Source<T> {
    private final Share<T> share;
    private final @Nullable T first;
    private boolean firstTaken;

    Started(Share<T> share) {
      this.share = share;
      this.first = share.next();
    }

    Share<T> share() {
      return share;
    }

    @Override
    public @Nullable T next() {
      if (firstTaken) return share.next();
      firstTaken = true;
      return first;
    }
  }

  private final Host host;
  private final Attempt attempt;
  private final BooleanSupplier outOfPatience;
  private final Queue<Integer> disrupted = new ConcurrentLinkedQueue<>();
  private final AtomicReference<@Nullable RuntimeException> firstFailure = new AtomicReference<>();

  Round(Host host, Attempt attempt, BooleanSupplier outOfPatience) {
    this.host = host;
    this.attempt = attempt;
    this.outOfPatience = outOfPatience;
  }

  /** The shares of those instances that answered. */
  List<Started<T>> run(Map<String, SubRequest<T>> requests) {
    if (requests.isEmpty()) return List.of();
    String self = host.directory().self();
    String mine = requests.containsKey(self) ? self : requests.keySet().iterator().next();
    List<Supplier<Optional<Started<T>>>> calls = new ArrayList<>();
    requests.forEach(
        (instance, request) -> {
          if (!instance.equals(mine)) calls.add(dispatch(instance, request));
        });
    List<Started<T>> shares = new ArrayList<>();
    SubRequest<T> own = requests.get(mine);
    if (own != null) ask(() -> open(mine, own)).ifPresent(shares::add);
    for (var call : calls) call.get().ifPresent(shares::add);

    RuntimeException failure = firstFailure.get();
    if (failure == null) return shares;
    boolean late = failure instanceof Refusal refusal && refusal.kind() == Refusal.Kind.DEADLINE;
    throw late && !disrupted.isEmpty() ? Refusal.unavailable(disrupted) : failure;
  }

  /** Sets a call going, and gives the wait for its answer. */
  private Supplier<Optional<Started<T>>> dispatch(String instance, SubRequest<T> request) {
    RemoteShare<T> share = remote(instance, request);
    if (share.sendAtOnce()) return () -> ask(share::open);
    Future<Optional<Started<T>>> call = host.pools().call(() -> ask(share::open));
    // It ends by itself at the deadline, and says whether its instance was to blame.
    return () -> Pools.await(call, Deadline.never());
  }

  private Optional<Started<T>> ask(Supplier<Share<T>> share) {
    try {
      return Optional.of(attempt.help(() -> new Started<>(share.get())));
    } catch (Disrupted disruption) {
      disrupted.addAll(disruption.shards());
    } catch (RuntimeException failure) {
      firstFailure.compareAndSet(null, failure);
      attempt.limits().deadline().cancel();
    }
    return Optional.empty();
  }

  private Share<T> open(String instance, SubRequest<T> request) {
    if (instance.equals(host.directory().self())) return new LocalShare<>(host, request, attempt);
    return remote(instance, request).open();
  }

  private RemoteShare<T> remote(String instance, SubRequest<T> request) {
    PeerCall call =
        host.call(
            attempt.limits().deadline(),
            () -> outOfPatience.getAsBoolean() || hasLostAShard(instance, request));
    attempt.onClose(call::close);
    return new RemoteShare<>(instance, request, call, attempt);
  }

  private boolean hasLostAShard(String instance, SubRequest<T> request) {
    boolean standbysCount = request.tolerance().isPresent();
    return request.shardNumbers().stream()
        .anyMatch(shard -> !host.directory().holdersOf(shard, standbysCount).contains(instance));
  }
}
