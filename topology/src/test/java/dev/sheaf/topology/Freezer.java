package dev.sheaf.topology;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerRecords;

/** Stops an instance's stream thread in its tracks, as a long pause of its process would. */
public final class Freezer extends IdleInterceptor {
  /** For the one instance that can be frozen. Kafka deposes it after the time given here. */
  static final Map<String, String> SETTINGS =
      Map.of(
          "main.consumer.interceptor.classes",
          Freezer.class.getName(),
          "main.consumer.max.poll.interval.ms",
          "3000");

  private static volatile CompletableFuture<Boolean> thawed =
      CompletableFuture.completedFuture(true);

  static void freeze() {
    thawed = new CompletableFuture<>();
  }

  static void thaw() {
    thawed.complete(true);
  }

  @Override
  public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
    thawed.join();
    return records;
  }
}
