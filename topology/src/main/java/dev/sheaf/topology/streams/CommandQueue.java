package dev.sheaf.topology.streams;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/** The commands that have been fetched from one shard's log, and are not yet applied. */
final class CommandQueue {
  /**
   * The partition is paused when the queue holds this much. The consumer's own prefetch has a
   * separate limit.
   */
  private static final long FULL_BYTES = 256 << 10;

  private static final int RECORD_OVERHEAD_BYTES = 128;

  private final Deque<ConsumerRecord<byte[], byte[]>> records = new ArrayDeque<>();
  private long bytes;
  private int awaited;

  private OffsetAndMetadata next = new OffsetAndMetadata(0);
  private boolean positioned;
  private boolean open;
  private boolean mustSeek;

  /** Empties and closes the queue, and sets the position that is to be committed. */
  void holdAt(OffsetAndMetadata position) {
    close();
    next = position;
    positioned = true;
  }

  /** Starts accepting records, from the queue's position on. */
  void open() {
    open = true;
    mustSeek = true;
  }

  void close() {
    records.clear();
    bytes = 0;
    awaited = 0;

    open = false;
    mustSeek = false;
  }

  /** Keeps the queued records, but accepts no more until the queue is opened again. */
  void stopFetching() {
    open = false;
  }

  boolean isPositioned() {
    return positioned;
  }

  /** The offset after the last applied command, with that command's leader epoch. */
  OffsetAndMetadata next() {
    return next;
  }

  /**
   * Whether the consumer must seek to {@link #next}. Returns true once after each {@link #open}.
   */
  boolean takeSeek() {
    boolean must = mustSeek;
    mustSeek = false;
    return must;
  }

  boolean wantsMore() {
    return open && bytes < FULL_BYTES;
  }

  void addAll(List<ConsumerRecord<byte[], byte[]>> fetched) {
    if (!open || mustSeek) return;
    records.addAll(fetched);

    for (ConsumerRecord<byte[], byte[]> record : fetched) {
      bytes += sizeOf(record);
      if (record.key() != null) awaited++;
    }
  }

  /** Whether any command has a request id, under which its sender is waiting for the outcome. */
  boolean isAwaited() {
    return awaited > 0;
  }

  @Nullable ConsumerRecord<byte[], byte[]> head() {
    return records.peek();
  }

  void removeHead() {
    ConsumerRecord<byte[], byte[]> applied = records.remove();
    bytes -= sizeOf(applied);
    if (applied.key() != null) awaited--;
    next = new OffsetAndMetadata(applied.offset() + 1, applied.leaderEpoch(), "");
  }

  private static long sizeOf(ConsumerRecord<byte[], byte[]> record) {
    return (long) RECORD_OVERHEAD_BYTES + record.serializedValueSize();
  }
}
