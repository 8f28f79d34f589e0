package dev.sheaf.topology.runtime;

import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds the moment to commit: after the last of the commands that were polled together. A lone
 * write then commits at once, and writes that arrive during a commit share the next. For the stream
 * thread alone.
 */
final class Backlog {
  static final String SETTING = "sheaf.backlog";

  private int waiting;
  private boolean awaited;

  /** Notes that a command was applied, and says whether to commit now, ahead of the interval. */
  boolean shouldCommitAfter(boolean urgent) {
    awaited |= urgent;
    if (--waiting > 0 || !awaited) return false;
    awaited = false;
    return true;
  }

  /** Counts what the stream thread polls; Kafka Streams does not show that to a processor. */
  public static final class Counter implements ConsumerInterceptor<byte[], byte[]> {
    private Backlog backlog = new Backlog();

    @Override
    public void configure(Map<String, ?> settings) {
      backlog = (Backlog) Objects.requireNonNull(settings.get(SETTING));
    }

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
      backlog.waiting = records.count();
      return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void close() {}
  }
}
