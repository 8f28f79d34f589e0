package dev.sheaf.bench.chaos.link;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.Pause;
import dev.sheaf.bench.history.History;
import dev.sheaf.bench.history.HistoryEvent.Halt;
import dev.sheaf.bench.history.HistoryEvent.Setback;
import java.net.URI;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.bson.BsonDocument;

/** Calls a cluster as a careful client does in an outage, and records each attempt that fails. */
public final class Link {
  /** Far longer than any fault and the recovery from it, even on a busy machine. */
  public static final Duration PATIENCE = Duration.ofMinutes(4);

  /** Short, so that clients move on while an instance is paused. It doubles with each timeout. */
  private static final Duration FIRST_TIMEOUT = Duration.ofSeconds(2);

  /** Longer than Sheaf's own deadline. */
  public static final Duration LONG_TIMEOUT = Duration.ofSeconds(40);

  private static final Duration BETWEEN_ATTEMPTS = Duration.ofMillis(200);

  private final List<URI> instances;
  private final Transport transport;
  private final History history;

  /** When each client that is still without its answer began to ask. */
  private final Map<Object, Long> askingSince = new ConcurrentHashMap<>();

  private final AtomicInteger turn = new AtomicInteger();
  private final AtomicBoolean halted = new AtomicBoolean();

  /** The answer that ended the attempts, and whether an earlier one may have taken effect too. */
  public record CallOutcome(LinkReply reply, boolean repeated) {}

  public Link(List<URI> instances, Transport transport, History history) {
    this.instances = instances;
    this.transport = transport;
    this.history = history;
  }

  public History history() {
    return history;
  }

  /** Does the work, and ends the run if it fails. Later failures follow from the first. */
  public void haltOnFailure(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException failure) {
      if (!halted.compareAndSet(false, true)) return;
      if (!(failure instanceof BenchFailure)) failure.printStackTrace(System.err);
      history.add(new Halt(String.valueOf(failure.getMessage())));
    }
  }

  public boolean isHalted() {
    return halted.get();
  }

  public BsonDocument insist(LinkCall call) {
    return insist(call, Set.of()).json();
  }

  /** Tries one instance after another, until the answer is a 2xx or one of the refusals. */
  public LinkReply insist(LinkCall call, Set<Integer> refusals) {
    return insist(call, refusals, FIRST_TIMEOUT).reply();
  }

  public CallOutcome insist(LinkCall call, Set<Integer> refusals, Duration firstTimeout) {
    return waitFor(() -> tryInTurn(call, refusals, firstTimeout));
  }

  /** Runs work that must end within {@link #PATIENCE}. */
  public <T> T waitFor(Supplier<T> work) {
    Object wait = new Object();
    askingSince.put(wait, System.nanoTime());
    try {
      return work.get();
    } finally {
      askingSince.remove(wait);
    }
  }

  /** Whether some request has gone unanswered for a quarter of the time that it may take. */
  public boolean isStarved() {
    long now = System.nanoTime();
    return askingSince.values().stream().anyMatch(since -> now - since > PATIENCE.toNanos() / 4);
  }

  private CallOutcome tryInTurn(LinkCall call, Set<Integer> refusals, Duration firstTimeout) {
    long giveUp = System.nanoTime() + PATIENCE.toNanos();
    Duration timeout = firstTimeout;
    for (boolean repeated = false; !isHalted(); repeated = true) {
      long start = System.nanoTime();
      LinkReply reply = attempt(next(), call, timeout, refusals);
      if (reply.isOk() || refusals.contains(reply.status())) {
        return new CallOutcome(reply, repeated);
      }
      boolean isFinal = reply.status() / 100 == 4 && reply.status() != 429;
      if (isFinal || System.nanoTime() - giveUp > 0) {
        throw new BenchFailure("Gave up on " + call + " after " + reply);
      }
      if (System.nanoTime() - start >= timeout.toNanos()) {
        timeout = Collections.min(List.of(timeout.multipliedBy(2), LONG_TIMEOUT));
      }
      Pause.of(BETWEEN_ATTEMPTS);
    }
    throw new BenchFailure("The run was halted");
  }

  /** One attempt, which is not waited for long. */
  public LinkReply tryAt(URI instance, LinkCall call) {
    return attempt(instance, call, FIRST_TIMEOUT, Set.of());
  }

  /** One attempt at an answer that is read line by line, until the reader returns false. */
  public LinkReply tryStream(LinkCall call, Set<Integer> refusals, Predicate<String> reader) {
    URI instance = next();
    return recorded(
        instance, call, refusals, () -> transport.stream(instance, call, LONG_TIMEOUT, reader));
  }

  private LinkReply attempt(URI instance, LinkCall call, Duration timeout, Set<Integer> refusals) {
    return recorded(instance, call, refusals, () -> transport.send(instance, call, timeout));
  }

  private LinkReply recorded(
      URI instance, LinkCall call, Set<Integer> refusals, Supplier<LinkReply> attempt) {
    long start = history.now();
    LinkReply reply = attempt.get();
    if (!reply.isOk() && !refusals.contains(reply.status())) {
      history.add(
          new Setback(
              instance.toString(),
              call.toString(),
              reply.status(),
              reply.body(),
              history.since(start)));
    }
    return reply;
  }

  private URI next() {
    return instances.get(Math.floorMod(turn.getAndIncrement(), instances.size()));
  }
}
