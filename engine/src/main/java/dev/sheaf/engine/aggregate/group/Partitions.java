package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.limit.Allowance;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.limit.Spill;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Chunks of partial groups or of a join's rows, filed by the hash of their keys, so that each
 * partition can be finished alone, by any thread or instance. What the query's memory cannot hold
 * goes to disk. Safe for many threads.
 */
public final class Partitions implements AutoCloseable {
  static final int BITS = 6;
  public static final int COUNT = 1 << BITS;

  /** Estimates an array's header and its place in a queue. */
  private static final int CHUNK_OVERHEAD_BYTES = 32;

  /** Small chunks are written and read together, up to about this size. */
  private static final int BUNDLE_BYTES = 64 << 10;

  private record SpilledChunks(long offset, int length) {}

  private static final class Partition {
    final Queue<byte[]> held = new ArrayDeque<>(0);
    final Queue<SpilledChunks> spilled = new ArrayDeque<>(0);
  }

  private final Spill spill;
  private final Allowance allowance;
  private final Partition[] partitions = new Partition[COUNT];
  private Spill.@Nullable File file;
  private long fileBytes;
  private long heldBytes;
  private long allBytes;

  public Partitions(QueryLimits limits) {
    spill = limits.spill();
    allowance = new Allowance(limits.memory());
    Arrays.setAll(partitions, partition -> new Partition());
  }

  /** The partition of a hash. */
  public static int of(int hash) {
    return hash >>> (Integer.SIZE - BITS);
  }

  /** The size of all the chunks that were ever added. */
  public synchronized long bytes() {
    return allBytes;
  }

  /** Removes the chunks of every {@code step}-th partition from the first on, as they are read. */
  public RowStream<byte[]> take(int first, int step) {
    List<Integer> wanted =
        IntStream.iterate(first, each -> each < COUNT, each -> each + step).boxed().toList();
    return RowStream.of(wanted)
        .flatMap(each -> ((RowStream<List<byte[]>>) () -> poll(each)).flatMap(RowStream::of));
  }

  @Override
  public synchronized void close() {
    if (file != null) file.close();
    file = null;
    for (Partition partition : partitions) {
      partition.held.clear();
      partition.spilled.clear();
    }
    allowance.close();
  }

  /** A chunk's first byte is its partition. */
  public synchronized void add(byte[] chunk) {
    partitions[chunk[0]].held.add(chunk);
    allBytes += chunk.length;
    heldBytes += CHUNK_OVERHEAD_BYTES + chunk.length;
    if (!allowance.covers(heldBytes)) spillAll();
  }

  /** Whether a partition has no chunk left. */
  public synchronized boolean isEmpty(int partition) {
    return partitions[partition].held.isEmpty() && partitions[partition].spilled.isEmpty();
  }

  private synchronized @Nullable List<byte[]> poll(int partition) {
    byte[] chunk = partitions[partition].held.poll();
    if (chunk != null) {
      heldBytes -= CHUNK_OVERHEAD_BYTES + chunk.length;
      allowance.shrinkTo(heldBytes);
      return List.of(chunk);
    }
    SpilledChunks bundle = partitions[partition].spilled.poll();
    if (bundle == null) return null;
    byte[] bytes = new byte[bundle.length()];
    Objects.requireNonNull(file).read(bundle.offset(), bytes, 0, bytes.length);
    List<byte[]> chunks = new ArrayList<>();
    for (ByteReader in = new ByteReader(bytes); in.hasMore(); ) chunks.add(in.sized());
    return chunks;
  }

  private void spillAll() {
    if (file == null) file = spill.create();
    ByteSink bundle = new ByteSink();
    for (Partition partition : partitions) {
      for (byte[] chunk = partition.held.poll(); chunk != null; chunk = partition.held.poll()) {
        bundle.sized(chunk);
        if (bundle.length() < BUNDLE_BYTES && !partition.held.isEmpty()) continue;
        file.append(bundle.array(), 0, bundle.length());
        partition.spilled.add(new SpilledChunks(fileBytes, bundle.length()));
        fileBytes += bundle.length();
        bundle.clear();
      }
    }
    heldBytes = 0;
    allowance.close();
  }
}
