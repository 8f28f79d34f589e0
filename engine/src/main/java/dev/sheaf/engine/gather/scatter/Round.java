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
import org.jspecify.annotations.Nullable;

/**
 * Asks several instances at once, and waits until each has its first item or has failed. The
 * calling thread does the local share, or else one of the calls, so a lookup uses no other thread.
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
    List<Future<Optional<Started<T>>>> calls = new ArrayList<>();
    requests.forEach(
        (instance, request) -> {
          if (!instance.equals(mine)) calls.add(host.pools().call(() -> ask(instance, request)));
        });
    List<Started<T>> shares = new ArrayList<>();
    SubRequest<T> own = requests.get(mine);
    if (own != null) ask(mine, own).ifPresent(shares::add);
    // Each call ends by itself at the deadline, and says whether its instance was to blame.
    for (var call : calls) Pools.await(call, Deadline.never()).ifPresent(shares::add);

    RuntimeException failure = firstFailure.get();
    if (failure == null) return shares;
    boolean late = failure instanceof Refusal refusal && refusal.kind() == Refusal.Kind.DEADLINE;
    throw late && !disrupted.isEmpty() ? Refusal.unavailable(disrupted) : failure;
  }

  private Optional<Started<T>> ask(String instance, SubRequest<T> request) {
    try {
      return Optional.of(attempt.help(() -> new Started<>(open(instance, request))));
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
    PeerCall call =
        host.call(
            attempt.limits().deadline(),
            () -> outOfPatience.getAsBoolean() || hasLostAShard(instance, request));
    attempt.onClose(call::close);
    return new RemoteShare<>(instance, request, call, attempt);
  }

  private boolean hasLostAShard(String instance, SubRequest<T> request) {
    Optional<String> owner = Optional.of(instance);
    return request.shards().stream()
        .anyMatch(expected -> !host.directory().ownerOf(expected.shard()).equals(owner));
  }
}
