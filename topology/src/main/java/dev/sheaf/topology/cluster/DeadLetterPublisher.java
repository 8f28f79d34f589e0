package dev.sheaf.topology.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.Periodic;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.shard.ingest.DeadLetters;
import dev.sheaf.topology.store.StoredQueue;
import dev.sheaf.topology.streams.ActiveShards;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends the rejected records that wait in this instance's shards to their topic, at least once. */
public final class DeadLetterPublisher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DeadLetterPublisher.class);
  private static final long PAUSE_MILLIS = 200;
  private static final long ROUND_BYTES = 4 << 20;
  private static final int ROUND_LETTERS = 5_000;

  private final ActiveShards local;
  private final CommandClient commands;
  private final String topic;
  private final KafkaProducer<byte[], byte[]> producer;
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(work -> new Thread(work, "sheaf-dead-letters"));
  private String lastFailure = "";

  /** The publisher owns the producer, and closes it. */
  public DeadLetterPublisher(
      ActiveShards local,
      CommandClient commands,
      String topic,
      KafkaProducer<byte[], byte[]> producer) {
    this.local = local;
    this.commands = commands;
    this.topic = topic;
    this.producer = producer;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task runs until the timer is shut down.
  public void start() {
    Periodic.repeat(timer, PAUSE_MILLIS, () -> local.served().forEach(this::publish), this::note);
  }

  private void publish(int shard) {
    try (ShardSnapshot snapshot = local.peek(shard)) {
      StoredQueue.Extent waiting = DeadLetters.extentIn(snapshot.store());
      if (waiting.first() == waiting.end()) return;
      long serial = Math.max(waiting.first(), local.deadLettersDelivered(shard));
      List<Future<RecordMetadata>> sent = new ArrayList<>();
      for (long bytes = 0;
          serial < waiting.end() && bytes < ROUND_BYTES && sent.size() < ROUND_LETTERS;
          serial++) {
        DeadLetters.DeadLetter letter = DeadLetters.read(snapshot.store(), serial);
        bytes += letter.record().copiedBytes();
        Future<RecordMetadata> written = producer.send(recordOf(letter));
        // Fail early: if the topic is missing, every further send would block waiting for it.
        if (written.isDone()) KafkaClients.await(written, Deadlines.standard());
        sent.add(written);
      }
      Deadline deadline = Deadlines.standard();
      sent.forEach(each -> KafkaClients.await(each, deadline));
      local.deliveredDeadLetters(shard, serial);
      // The shard drops the delivered records at its next tick.
      if (!local.parked().containsKey(shard)) commands.send(shard, new Command.Tick());
      lastFailure = "";
    } catch (ShardLost moved) {
      // The shard's next owner sends the records.
    }
  }

  private ProducerRecord<byte[], byte[]> recordOf(DeadLetters.DeadLetter letter) {
    var record = new ProducerRecord<>(topic, letter.record().key(), letter.record().value());
    new TreeMap<>(
            Map.of(
                "collection", letter.collection(),
                "topic", letter.topic(),
                "partition", String.valueOf(letter.partition()),
                "offset", String.valueOf(letter.record().offset()),
                "reason", letter.record().reason()))
        .forEach((name, text) -> record.headers().add(name, text.getBytes(UTF_8)));
    return record;
  }

  private void note(Throwable failure) {
    String reason = KafkaClients.reasonOf(failure);
    if (!reason.equals(lastFailure)) {
      LOG.warn("Rejected records wait until {} takes them. {}", topic, reason);
    }
    lastFailure = reason;
  }

  @Override
  public void close() {
    timer.shutdownNow();
    producer.close(Duration.ZERO);
  }
}
