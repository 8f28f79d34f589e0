package dev.sheaf.bench.client;

import dev.sheaf.bench.BenchFailure;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/** A source topic, written as an application would: keyed JSON, by the default partitioner. */
public final class Topic implements AutoCloseable {
  private static final int PARTITIONS = 6;

  private final String kafka;
  private final String name;
  private final Producer<String, String> producer;
  private final AtomicReference<Exception> firstFailure = new AtomicReference<>();

  public Topic(String kafka, String name) {
    this.kafka = kafka;
    this.name = name;
    producer =
        new KafkaProducer<>(
            Map.of(
                ProducerConfig.BOOTSTRAP_SERVERS_CONFIG,
                kafka,
                ProducerConfig.COMPRESSION_TYPE_CONFIG,
                "lz4",
                ProducerConfig.BATCH_SIZE_CONFIG,
                256 << 10,
                ProducerConfig.LINGER_MS_CONFIG,
                20,
                // A new partition may refuse the first batch and take the second, which stalls
                // both.
                ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION,
                1),
            new StringSerializer(),
            new StringSerializer());
  }

  /** Returns false if it was there already. */
  public boolean create() {
    return create(PARTITIONS);
  }

  public boolean create(int partitions) {
    try (Admin admin = Admin.create(Map.of(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG, kafka))) {
      NewTopic topic = new NewTopic(name, Optional.of(partitions), Optional.empty());
      admin.createTopics(List.of(topic)).all().toCompletionStage().toCompletableFuture().join();
      return true;
    } catch (CompletionException e) {
      if (e.getCause() instanceof TopicExistsException) return false;
      throw new BenchFailure("Cannot create the topic " + name + " at " + kafka, e);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback keeps the failure for flush().
  public void send(String key, @Nullable String value) {
    producer.send(
        new ProducerRecord<>(name, key, value),
        (unused, failure) -> firstFailure.compareAndSet(null, failure));
  }

  public void flush() {
    producer.flush();
    Exception failure = firstFailure.get();
    if (failure != null) throw new BenchFailure("Cannot write to the topic " + name, failure);
  }

  @Override
  public void close() {
    producer.close();
  }
}
