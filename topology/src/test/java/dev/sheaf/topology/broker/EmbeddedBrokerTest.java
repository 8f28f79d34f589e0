package dev.sheaf.topology.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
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
