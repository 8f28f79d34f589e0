package dev.sheaf.engine.limit;

import dev.sheaf.engine.Refusal;
import java.util.concurrent.atomic.AtomicLong;

/** The memory that one query may hold on one instance, shared by all its threads. */
public final class MemoryBudget {
  public static final long DEFAULT_BYTES = 256L << 20;

  private final long limitBytes;
  private final AtomicLong usedBytes = new AtomicLong();

  public MemoryBudget(long limitBytes) {
    this.limitBytes = limitBytes;
  }

  /** Call before growing. {@code stage} names the step in the refusal, such as "$group". */
  public void reserve(long bytes, String stage) {
    if (usedBytes.addAndGet(bytes) > limitBytes) {
      release(bytes);
      throw Refusal.badRequest(
          "memory_exceeded",
          ("%s needs more than the %d bytes that a query may hold on one instance. Match fewer"
                  + " documents, or raise --query-memory.")
              .formatted(stage, limitBytes));
    }
  }

  /** For work that can spill. It leaves a quarter of the budget to work that cannot. */
  boolean tryReserve(long bytes) {
    long most = limitBytes - limitBytes / 4;
    long before = usedBytes.getAndUpdate(used -> used + bytes <= most ? used + bytes : used);
    return before + bytes <= most;
  }

  public long limitBytes() {
    return limitBytes;
  }

  public long usedBytes() {
    return usedBytes.get();
  }

  public void release(long bytes) {
    usedBytes.addAndGet(-bytes);
  }
}
