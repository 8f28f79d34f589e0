package dev.sheaf.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/** A topic that a test feeds as any producer would. */
public record SourceTopic(TestBroker broker, String name) {
  public SourceTopic create() throws Exception {
    return create(1, Map.of());
  }

  public SourceTopic create(int partitions, Map<String, String> settings) throws Exception {
    try (Admin admin = Admin.create(new HashMap<String, Object>(broker.clients()))) {
      admin
          .createTopics(List.of(new NewTopic(name, partitions, (short) 1).configs(settings)))
          .all()
          .get();
    }
    return this;
  }

  /** Values are written with single quotes, and null is a tombstone. */
  public SourceTopic send(String key, @Nullable String value) throws Exception {
    Map<String, Object> settings = new HashMap<>(broker.clients());
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer
          .send(new ProducerRecord<>(name, key, value == null ? null : value.replace('\'', '"')))
          .get();
    }
    return this;
  }

  /** Sends values without keys, written with single quotes. */
  public SourceTopic sendAll(List<String> values) {
    return sendRecords(
        values.stream()
            .map(
                value ->
                    new ProducerRecord<byte[], byte[]>(
                        name, value.replace('\'', '"').getBytes(UTF_8)))
            .toList());
  }

  public SourceTopic sendRecords(List<ProducerRecord<byte[], byte[]>> records) {
    try (var producer =
        new KafkaProducer<>(
            new HashMap<String, Object>(broker.clients()),
            new ByteArraySerializer(),
            new ByteArraySerializer())) {
      for (ProducerRecord<byte[], byte[]> record : records) {
        producer.send(record);
      }
    }
    return this;
  }
}
