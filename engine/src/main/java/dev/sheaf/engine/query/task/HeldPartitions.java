package dev.sheaf.engine.query.task;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.group.Partitions;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.scatter.ShardsDisrupted;
import dev.sheaf.engine.query.scatter.TaskAttempt;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The partial groups that this instance holds for others to take. They stay in their query's memory
 * and files, and go with its attempt. Safe for many threads.
 */
public final class HeldPartitions {
  /** Each hold keeps a request's thread waiting, and those that take from it need threads too. */
  private static final int MAX_HOLDS = 8;

  private static final long POLL_MILLIS = 25;

  private final Map<Long, Hold> holds = new ConcurrentHashMap<>();

  /** Starts anywhere, so that a restarted instance does not give an old id to other groups. */
  private final AtomicLong lastId = new AtomicLong(ThreadLocalRandom.current().nextLong());

  /** Null if too many are held already. The groups are then sent to the router. */
  synchronized @Nullable Hold tryHold(Partitions partitions, TaskAttempt attempt) {
    return holds.size() < MAX_HOLDS ? hold(partitions, attempt) : null;
  }

  Hold hold(Partitions partitions, TaskAttempt attempt) {
    Hold hold = new Hold(lastId.incrementAndGet(), partitions, attempt);
    holds.put(hold.id, hold);
    attempt.onClose(hold::release);
    return hold;
  }

  /** The chunks of one of so many equal shares of a hold. */
  RowStream<byte[]> take(long id, int share, int shares) {
    Hold hold = holds.get(id);
    if (hold == null) throw new ShardsDisrupted(List.of());
    RowStream<byte[]> chunks = hold.partitions.take(share, shares);
    return () -> hold.next(chunks, shares);
  }

  /** Where some partial groups are held. */
  record PartitionsHandle(String instance, long id) {
    static PartitionsHandle of(byte[] bytes) {
      ByteReader in = new ByteReader(bytes);
      return new PartitionsHandle(in.text(), in.varying());
    }
  }

  final class Hold {
    private final long id;
    private final Partitions partitions;
    private final TaskAttempt attempt;
    private final CountDownLatch taken = new CountDownLatch(1);
    private int sharesTaken;
    private boolean released;

    private Hold(long id, Partitions partitions, TaskAttempt attempt) {
      this.id = id;
      this.partitions = partitions;
      this.attempt = attempt;
    }

    byte[] receipt() {
      return new ByteSink().text(attempt.instance()).varying(id).toArray();
    }

    /** Waits until every share has been taken, or the query has ended. */
    void awaitTaken() {
      Deadline deadline = attempt.limits().deadline();
      try {
        while (!taken.await(POLL_MILLIS, TimeUnit.MILLISECONDS)) deadline.check();
      } catch (InterruptedException interrupted) {
        Thread.currentThread().interrupt();
        throw deadline.refusal();
      }
    }

    /** Partitions that were freed look empty, so a late reader must fail and not end. */
    private synchronized byte @Nullable [] next(RowStream<byte[]> chunks, int shares) {
      if (released) throw new ShardsDisrupted(List.of());
      byte[] chunk = chunks.next();
      if (chunk == null && ++sharesTaken == shares) {
        release();
        taken.countDown();
      }
      return chunk;
    }

    private synchronized void release() {
      released = true;
      holds.remove(id);
    }
  }
}
