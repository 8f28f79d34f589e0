package dev.sheaf.topology.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedBrokerTest {
  @TempDir Path directory;

  @Test
  void holdsItsDirectoryAndKeepsAProducersTopicAcrossARestart() throws Exception {
    try (EmbeddedBroker broker = EmbeddedBroker.start("127.0.0.1", 0, directory);
        var producer =
            new KafkaProducer<>(client(broker), new StringSerializer(), new StringSerializer())) {
      producer.send(new ProducerRecord<>("unannounced", 0, "key", "kept")).get();
      assertThatThrownBy(() -> EmbeddedBroker.start("127.0.0.1", 0, directory))
          .hasMessageStartingWith("Another broker is using " + directory);
    }
    try (EmbeddedBroker broker = EmbeddedBroker.start("127.0.0.1", 0, directory);
        var consumer =
            new KafkaConsumer<>(
                client(broker), new StringDeserializer(), new StringDeserializer())) {
      List<TopicPartition> first = List.of(new TopicPartition("unannounced", 0));
      consumer.assign(first);
      consumer.seekToBeginning(first);
      assertThat(consumer.poll(Duration.ofMinutes(1)))
          .extracting(record -> record.value())
          .containsExactly("kept");
    }
  }

  @Test
  void abortsATransactionThatAKillLeftOpen() throws Exception {
    TopicPartition partition = new TopicPartition("interrupted", 0);
    Path running = directory.resolve("running");
    Path killed = directory.resolve("killed");
    try (EmbeddedBroker broker = EmbeddedBroker.start("127.0.0.1", 0, running);
        Admin admin = Admin.create(client(broker))) {
      admin.createTopics(List.of(new NewTopic(partition.topic(), 1, (short) 1))).all().get();
      Map<String, Object> settings = new HashMap<>(client(broker));
      settings.putAll(Map.of("transactional.id", "writer", "transaction.timeout.ms", 2_000));
      var writer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
      writer.initTransactions();
      writer.beginTransaction();
      writer.send(new ProducerRecord<>(partition.topic(), "aborted")).get();
      writer.close(Duration.ZERO);
      // The files of a running broker are what a kill would leave.
      try (Stream<Path> files = Files.walk(running)) {
        for (Path file : files.toList()) Files.copy(file, killed.resolve(running.relativize(file)));
      }
    }

    try (EmbeddedBroker broker = EmbeddedBroker.start("127.0.0.1", 0, killed);
        var producer =
            new KafkaProducer<>(client(broker), new StringSerializer(), new StringSerializer());
        var consumer =
            new KafkaConsumer<>(
                Map.<String, Object>of(
                    "bootstrap.servers", broker.bootstrap(), "isolation.level", "read_committed"),
                new StringDeserializer(),
                new StringDeserializer())) {
      producer.send(new ProducerRecord<>(partition.topic(), "later")).get();
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      List<String> values = new ArrayList<>();
      await()
          .pollInSameThread()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () -> {
                consumer.poll(Duration.ofSeconds(1)).forEach(record -> values.add(record.value()));
                assertThat(values).containsExactly("later");
              });
    }
  }

  @Test
  void namesAPortInUse() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      assertThatThrownBy(() -> EmbeddedBroker.start("127.0.0.1", taken.getLocalPort(), directory))
          .hasMessageStartingWith("The broker cannot listen on 127.0.0.1:" + taken.getLocalPort());
    }
  }

  private static Map<String, Object> client(EmbeddedBroker broker) {
    return Map.of("bootstrap.servers", broker.bootstrap());
  }
}
