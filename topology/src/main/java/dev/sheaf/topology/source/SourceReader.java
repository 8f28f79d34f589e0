package dev.sheaf.topology.source;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.store.CollectionMetadata;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.TopicDescription;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that reads one collection's source on this instance. It waits for the topic to exist,
 * runs a {@link SourceConsumer}, and starts a new one after any failure. While the source rests, it
 * has no thread.
 */
final class SourceReader {
  private static final Logger LOG = LoggerFactory.getLogger(SourceReader.class);
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(500);

  private final SourceSettings settings;
  private volatile CollectionMetadata collection;
  private final String topic;
  private final RestingSources resting;
  private volatile @Nullable Thread thread;
  private volatile boolean stopped;
  private volatile boolean dropped;
  private volatile @Nullable String failure;

  SourceReader(SourceSettings settings, CollectionMetadata collection, RestingSources resting) {
    this.settings = settings;
    this.resting = resting;
    this.collection = collection;
    this.topic = requireNonNull(collection.entry().source()).topic();
  }

  void follow(CollectionMetadata latest) {
    collection = latest;
  }

  synchronized void start() {
    Thread started = new Thread(this::run, "sheaf-source-" + collection.layout().name());
    thread = started;
    started.start();
  }

  /** Why reading last failed, if it has made no progress since. */
  Optional<String> failure() {
    return Optional.ofNullable(failure);
  }

  synchronized void stop(boolean isDropped) {
    dropped = isDropped;
    stopped = true;
    requireNonNull(thread).interrupt();
    resting.wake(this);
  }

  void awaitEnd(Deadline deadline) throws InterruptedException {
    MILLISECONDS.timedJoin(requireNonNull(thread), deadline.remainingMillis());
  }

  private void run() {
    while (!stopped) {
      try {
        Optional<RestingSources.TopicEnd> end = readIfThere();
        if (end.isPresent() && rests(end.get())) return;
      } catch (RuntimeException | OutOfMemoryError cause) {
        note(cause);
      }
      if (!stopped) LockSupport.parkNanos(RETRY_NANOS);
    }
    // Kafka refuses to delete a group that has members, so only the last to leave succeeds.
    if (dropped) {
      settings
          .brokers()
          .admin()
          .deleteConsumerGroups(List.of(settings.groupOf(collection.entry())));
    }
  }

  private synchronized boolean rests(RestingSources.TopicEnd end) {
    if (!stopped) resting.add(this, end);
    return !stopped;
  }

  private Optional<RestingSources.TopicEnd> readIfThere() {
    Deadline deadline = Deadlines.standard();
    Optional<TopicDescription> found = settings.brokers().describe(topic, deadline);
    if (found.isEmpty()) {
      failure = null;
      return Optional.empty();
    }
    try (SourceConsumer consumer = new SourceConsumer(settings, () -> collection, found.get())) {
      return consumer.run(() -> failure = null);
    }
  }

  private static String reasonOf(Throwable failure) {
    // A deadline's own message would tell the user to raise a timeout that they cannot set.
    return failure instanceof Refusal refusal && refusal.kind() == Refusal.Kind.DEADLINE
        ? "The shards have not committed the source's records for a minute."
        : String.valueOf(failure.getMessage());
  }

  private void note(Throwable cause) {
    String reason = reasonOf(cause);
    if (!stopped && !reason.equals(failure)) {
      LOG.warn("Reading the topic {} failed, and will be tried again", topic, cause);
    }
    failure = reason;
  }
}
