package dev.sheaf.topology;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/**
 * Makes clients' writes queue up in an instance's producer, as they do behind a slow flush. It is a
 * consumer's interceptor too, because the setting goes to every client.
 */
public final class WriteQueue extends IdleInterceptor
    implements ProducerInterceptor<byte[], byte[]> {
  private static final AtomicInteger SENT = new AtomicInteger();
  private static final AtomicInteger APPENDED = new AtomicInteger();
  private static volatile String log = "";
  private static volatile CompletableFuture<Boolean> released =
      CompletableFuture.completedFuture(true);

  /** Stops the producer at its next answer from this topic, and starts counting. */
  static void hold(String topic) {
    SENT.set(0);
    APPENDED.set(0);
    released = new CompletableFuture<>();
    log = topic;
  }

  static void release() {
    released.complete(true);
  }

  static int sent() {
    return SENT.get();
  }

  static int appended() {
    return APPENDED.get();
  }

  @Override
  public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
    // Only a command whose outcome someone waits for has a key.
    if (record.topic().equals(log) && record.key() != null) SENT.incrementAndGet();
    return record;
  }

  @Override
  public void onAcknowledgement(RecordMetadata record, Exception failure) {
    if (!record.topic().equals(log) || record.serializedKeySize() < 0) return;
    released.join();
    APPENDED.incrementAndGet();
  }
}
