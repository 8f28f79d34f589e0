package dev.sheaf.topology.changes;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.kafka.ChangeTopic;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One listener's stream of a collection's changes. While it keeps up, it reads the {@link
 * SharedTail}. Otherwise it has a reader of its own, so a slow listener holds up nobody. Only one
 * thread may use it, and must close it.
 */
public final class Subscription implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Subscription.class);

  /**
   * A listener that resumes with {@code id} gets what follows this event. Other listeners may get
   * the very same {@code change}.
   */
  public record StreamEvent(String id, DocumentChange change) {}

  /** What a subscription needs to know about its collection and the changes topic. */
  interface Surroundings {
    /**
     * The offset at which a dropped collection's changes end, or empty while the collection exists.
     */
    OptionalLong endIfDropped(EventId id);

    ChangeReader readerAt(EventId id);

    Optional<String> presentName();

    /**
     * Joins the shared tail if that reaches back to the id. For an id at the topic's end, it starts
     * a tail if there is none.
     */
    Optional<SharedTail> joinTail(EventId id, boolean isAtEnd);

    /** Prints the id in a form that every instance of the cluster can parse. */
    String textOf(EventId id);

    /** The fields of the collection's shard key, as of now. */
    List<FieldPath> keyFields();
  }

  private final byte[] key;
  private final Filter filter;
  private final Surroundings surroundings;
  private OptionalLong end = OptionalLong.empty();
  private boolean hasLost;
  private EventId place;
  private @Nullable SharedTail tail;
  private @Nullable ChangeReader own;

  Subscription(EventId start, boolean isAtEnd, Filter filter, Surroundings surroundings) {
    this.key = ChangeTopic.keyOf(start.lineage());
    this.filter = filter;
    this.surroundings = surroundings;
    this.place = start;
    this.tail = isAtEnd ? surroundings.joinTail(start, true).orElse(null) : null;
  }

  /** The event id that resumes after everything that {@link #poll} has returned or skipped. */
  public String place() {
    return surroundings.textOf(place);
  }

  /**
   * False once all the changes of a dropped collection have been returned, or Kafka has lost the
   * stream's position. An attempt to resume is then refused.
   */
  public boolean isOpen() {
    return end.isEmpty() || place.next() < end.getAsLong();
  }

  /** Whether it ended because Kafka no longer has the changes that were next. */
  public boolean hasLost() {
    return hasLost;
  }

  /** The name that its collection has now, or empty if that has been dropped. */
  public Optional<String> presentName() {
    return surroundings.presentName();
  }

  /** The next events that pass the filter. If there are none, it waits a moment at most. */
  public List<StreamEvent> poll(Deadline life) {
    if (end.isEmpty()) end = surroundings.endIfDropped(place);
    SharedTail shared = tail;
    List<StreamEvent> events = new ArrayList<>();
    if (shared == null) {
      pollOwn(life, events);
      return events;
    }
    try {
      shared
          .after(place.next())
          .ifPresentOrElse(
              batches -> batches.forEach(batch -> take(batch, life, events)), this::close);
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
      life.cancel();
    }
    return events;
  }

  private void pollOwn(Deadline life, List<StreamEvent> events) {
    if (own == null) own = surroundings.readerAt(place);
    Optional<ChangeReader.ChangeBatch> batch = own.poll();
    if (batch.isEmpty()) {
      LOG.info("A listener's stream ends, since Kafka no longer has the changes at {}", place);
      end = OptionalLong.of(place.next());
      hasLost = true;
      return;
    }
    take(batch.get(), life, events);
    Optional<SharedTail> joined = surroundings.joinTail(place, own.isAtEnd());
    if (joined.isPresent()) close();
    tail = joined.orElse(null);
  }

  private void take(ChangeReader.ChangeBatch batch, Deadline life, List<StreamEvent> events) {
    FilterMatcher matcher = filter.matcher(life);
    for (ChangeReader.LoggedChange logged : batch.changes()) {
      ConsumerRecord<byte[], byte[]> record = logged.record();
      if (record.offset() < place.next() || !Arrays.equals(record.key(), key)) continue;
      place = place.at(record.offset() + 1, record.leaderEpoch());
      DocumentChange change = logged.decode(surroundings.keyFields());
      if (passes(change, matcher, life)) events.add(new StreamEvent(place(), change));
    }
    if (batch.next().offset() > batch.from()) {
      place = place.at(batch.next().offset(), batch.next().leaderEpoch());
    }
  }

  /**
   * Whether to send the change. If the filter throws, the change is sent: dropping it would leave a
   * gap, and failing would stop the stream at this change for ever.
   */
  private static boolean passes(DocumentChange change, FilterMatcher matcher, Deadline life) {
    RawBsonDocument document = change.document();
    RawBsonDocument before = change.before();
    try {
      return document == null
          || matcher.matches(document.getByteBuffer().array())
          || (before != null && matcher.matches(before.getByteBuffer().array()));
    } catch (Refusal undecided) {
      life.check();
      return true;
    }
  }

  /** Lets go of whatever it reads from. */
  @Override
  public void close() {
    if (tail != null) tail.leave();
    if (own != null) own.close();
    tail = null;
    own = null;
  }
}
