package dev.sheaf.topology.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.command.CatalogCommand;
import dev.sheaf.topology.command.Outcome;
import dev.sheaf.topology.command.RequestId;
import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.definition.Records;
import dev.sheaf.topology.kafka.Brokers;
import dev.sheaf.topology.kafka.Pause;
import dev.sheaf.topology.kafka.Topics;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.Space;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This instance's view of the catalog, which it keeps by following the catalog's changelog. */
public final class Catalog implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Catalog.class);
  private static final Duration POLL = Duration.ofSeconds(1);

  private final Brokers brokers;
  private final Commander commander;
  private final TopicPartition changelog;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final Map<String, Held> collections = new ConcurrentHashMap<>();
  private final Thread follower = new Thread(this::follow, "sheaf-catalog");
  private volatile Runnable onChange = () -> {};
  private volatile long position;

  public Catalog(Brokers brokers, Topics topics, Commander commander) {
    this.brokers = brokers;
    this.commander = commander;
    this.changelog = new TopicPartition(topics.changelog(Topics.CATALOG_STORE), 0);
    this.consumer = brokers.consumer(Map.of(), Map.of("auto.offset.reset", "earliest"));
  }

  /**
   * Returns when it has read what was there. Only then is the listener told of the collections,
   * since the changelog may still hold some that were dropped.
   */
  public void start(Consumer<Collection<Held>> listener, Deadline deadline) {
    follower.start();
    awaitPosition(new ListOffsetsOptions(IsolationLevel.READ_COMMITTED), deadline);
    onChange = () -> listener.accept(collections.values());
    onChange.run();
  }

  /** Perhaps a moment out of date, but not found only if it really does not exist. */
  public Held cached(String name, Deadline deadline) {
    Held held = collections.get(name);
    return held != null ? held : current(name, deadline);
  }

  public Held current(String name, Deadline deadline) {
    catchUp(deadline);
    Held held = collections.get(name);
    if (held == null) throw CollectionEntry.notFound(name);
    return held;
  }

  /** In the order of their names. */
  public Collection<Held> all(Deadline deadline) {
    catchUp(deadline);
    return new TreeMap<>(collections).values();
  }

  /** Has the catalog decide, and throws its refusal. */
  public Outcome decide(CatalogCommand command, Deadline deadline) {
    RequestId id = RequestId.fresh(System.currentTimeMillis());
    Outcome outcome = commander.call(Topics.CATALOG, command, id, deadline);
    outcome.check();
    return outcome;
  }

  /** Past open transactions too, since one that has just committed may not look so yet. */
  private void catchUp(Deadline deadline) {
    awaitPosition(new ListOffsetsOptions(IsolationLevel.READ_UNCOMMITTED), deadline);
  }

  private void awaitPosition(ListOffsetsOptions which, Deadline deadline) {
    ListOffsetsResult ends =
        brokers.admin().listOffsets(Map.of(changelog, OffsetSpec.latest()), which);
    long end = Brokers.await(ends.partitionResult(changelog), deadline).offset();
    Pause pause = new Pause();
    while (position < end) {
      if (!pause.within(deadline)) throw deadline.refusal();
    }
  }

  private void follow() {
    try (consumer) {
      consumer.assign(List.of(changelog));
      while (true) readMore();
    } catch (WakeupException closed) {
      LOG.debug("No longer following the catalog");
    }
  }

  private void readMore() {
    try {
      boolean changed = false;
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) changed |= take(record);
      position = consumer.position(changelog);
      if (changed) onChange.run();
    } catch (WakeupException closed) {
      throw closed;
    } catch (KafkaException failure) {
      LOG.warn("Cannot read the catalog, and will try again: {}", failure.toString());
      LockSupport.parkNanos(POLL.toNanos());
    }
  }

  private boolean take(ConsumerRecord<byte[], byte[]> record) {
    byte[] key = record.key();
    if (!Space.NAMED.holds(key)) return false;
    String name = new String(key, 1, key.length - 1, UTF_8);
    if (record.value() == null) collections.remove(name);
    else collections.put(name, new Held(Records.decode(record.value(), CollectionEntry.class)));
    return true;
  }

  @Override
  public void close() {
    onChange = () -> {};
    consumer.wakeup();
  }
}
