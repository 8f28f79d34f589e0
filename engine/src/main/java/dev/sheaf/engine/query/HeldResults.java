package dev.sheaf.engine.query;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.HeapShares;
import dev.sheaf.engine.limit.MemoryPool;
import dev.sheaf.engine.limit.Spill;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * The results that this instance holds for aggregate cursors, each until it has been idle for ten
 * minutes. When they are too many, those that were read to their end go first, and then new ones
 * are refused: a result that a client is still paging through is never dropped early.
 */
final class HeldResults implements AutoCloseable {
  private static final long IDLE_NANOS = TimeUnit.MINUTES.toNanos(10);
  private static final long MAX_MEMORY_BYTES =
      Math.min(64 << 20, HeapShares.OF_THIS_PROCESS.forHeldResults());
  private static final long MAX_DISK_BYTES = 8L << 30;
  private static final int MAX_FILES = 512;

  /** Its entry and its {@code meta}, so that tiny results are bounded in number too. */
  private static final long ENTRY_BYTES = 2 << 10;

  /** A page of a held result, with the {@code meta} of the read that made it. */
  record Later(Page page, OptionalLong next, ReadMeta meta) {}

  private static final class Holding {
    final HeldResult result;
    final ReadMeta meta;
    final long heldNanos;
    long usedNanos;
    volatile boolean readToEnd;

    Holding(HeldResult result, ReadMeta meta, long usedNanos) {
      this.result = result;
      this.meta = meta;
      this.heldNanos = usedNanos;
      this.usedNanos = usedNanos;
    }
  }

  private final Spill spill;
  private final LongSupplier nanoClock;
  private final SecureRandom random = new SecureRandom();

  /** The longest idle comes first. */
  private final Map<Long, Holding> entries = new LinkedHashMap<>(16, 0.75f, true);

  private final MemoryPool memory = new MemoryPool(MAX_MEMORY_BYTES);
  private final MemoryPool.Reservation inMemory = memory.reservation();
  private long diskBytes;
  private int files;

  HeldResults(Spill spill, LongSupplier nanoClock) {
    this.spill = spill;
    this.nanoClock = nanoClock;
  }

  static Refusal expired() {
    return CursorErrors.expired(
        "it was idle for 10 minutes or older than --purge-within allows, or the instance that held it has stopped");
  }

  /** An empty result, which the caller closes unless {@link #hold} takes it. */
  HeldResult create() {
    return new HeldResult(spill, random.nextLong());
  }

  /** Takes the result, and gives the id that it is read by. */
  long hold(HeldResult result, ReadMeta meta) {
    result.seal(freeBytes());
    synchronized (this) {
      dropIdle();
      dropReadToEnd(result);
      if (!take(result)) throw tooMany();
      long id = random.nextLong();
      entries.put(id, new Holding(result, meta, nanoClock.getAsLong()));

      return id;
    }
  }

  Later read(long id, long offset, int pageSize) {
    Holding entry = use(id);
    Page page = new Page(pageSize);
    OptionalLong next = entry.result.fill(page, offset);
    if (next.isEmpty()) entry.readToEnd = true;
    return new Later(page, next, entry.meta);
  }

  synchronized void drop(long id) {
    Holding entry = entries.remove(id);
    if (entry != null) release(entry);
  }

  synchronized void dropIdle() {
    long now = nanoClock.getAsLong();
    for (Iterator<Holding> oldest = entries.values().iterator(); oldest.hasNext(); ) {
      Holding entry = oldest.next();
      if (now - entry.usedNanos <= IDLE_NANOS) return;
      oldest.remove();
      release(entry);
    }
  }

  /** Drops the results that are so old that documents in them may have had to be erased. */
  synchronized void dropOlderThan(Duration age) {
    long now = nanoClock.getAsLong();
    entries
        .values()
        .removeIf(
            entry -> {
              boolean isOld = now - entry.heldNanos > age.toNanos();
              if (isOld) release(entry);
              return isOld;
            });
  }

  @Override
  public synchronized void close() {
    entries.values().forEach(this::release);
    entries.clear();
  }

  private synchronized Holding use(long id) {
    dropIdle();
    Holding entry = entries.get(id);
    if (entry == null) throw expired();
    entry.usedNanos = nanoClock.getAsLong();
    return entry;
  }

  private long freeBytes() {
    return memory.freeBytes() - ENTRY_BYTES;
  }

  private boolean fits(HeldResult result) {
    return result.isOnDisk()
        ? files < MAX_FILES && diskBytes + result.bytes() <= MAX_DISK_BYTES
        : result.bytes() <= freeBytes();
  }

  /** Drops results that were read to their end, oldest first, until the wanted one fits. */
  private void dropReadToEnd(HeldResult wanted) {
    Iterator<Holding> oldest = entries.values().iterator();
    while (oldest.hasNext() && !fits(wanted)) {
      Holding entry = oldest.next();
      if (!entry.readToEnd) continue;
      oldest.remove();
      release(entry);
    }
  }

  private void release(Holding entry) {
    if (entry.result.isOnDisk()) {
      files--;
      diskBytes -= entry.result.bytes();
    } else {
      inMemory.shrink(entry.result.bytes() + ENTRY_BYTES);
    }
    entry.result.close();
  }

  private boolean take(HeldResult result) {
    if (!result.isOnDisk()) return inMemory.tryGrow(result.bytes() + ENTRY_BYTES, 0);
    if (!fits(result)) return false;
    files++;
    diskBytes += result.bytes();
    return true;
  }

  private static Refusal tooMany() {
    return new Refusal(
        ErrorCode.TOO_MANY_CURSORS,
        "This instance holds too many unfinished aggregate results. Read cursors to their end, add"
            + " a $limit, raise pageSize, or stream the result.");
  }
}
