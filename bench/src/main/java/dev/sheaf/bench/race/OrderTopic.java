package dev.sheaf.bench.race;

import dev.sheaf.bench.Failure;
import dev.sheaf.bench.workload.Orders;
import java.util.List;
import java.util.Map;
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
import org.bson.BsonDocument;

/**
 * The source topic, written as a shop would: JSON keyed by order id, by the default partitioner.
 */
final class OrderTopic implements AutoCloseable {
  static final String NAME = "orders";
  private static final int PARTITIONS = 6;

  private final String kafka;
  private final Producer<String, String> producer;
  private final AtomicReference<Exception> firstFailure = new AtomicReference<>();

  OrderTopic(String kafka) {
    this.kafka = kafka;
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
                20),
            new StringSerializer(),
            new StringSerializer());
  }

  /** Creates the topic with all the orders in it, unless an earlier run has. */
  void fill(Orders orders) {
    try (Admin admin = Admin.create(Map.of(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG, kafka))) {
      NewTopic topic = new NewTopic(NAME, PARTITIONS, (short) 1);
      admin.createTopics(List.of(topic)).all().toCompletionStage().toCompletableFuture().join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof TopicExistsException) return;
      throw new Failure("Cannot create the topic " + NAME + " at " + kafka, e);
    }
    for (int id = 0; id < orders.count(); id++) send(orders.get(id));
    flush();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback keeps the failure for flush().
  void send(BsonDocument order) {
    String key = Integer.toString(order.getInt32("_id").getValue());
    producer.send(
        new ProducerRecord<>(NAME, key, order.toJson()),
        (unused, failure) -> firstFailure.compareAndSet(null, failure));
  }

  void flush() {
    producer.flush();
    Exception failure = firstFailure.get();
    if (failure != null) throw new Failure("Cannot write to the topic " + NAME, failure);
  }

  @Override
  public void close() {
    producer.close();
  }
}
