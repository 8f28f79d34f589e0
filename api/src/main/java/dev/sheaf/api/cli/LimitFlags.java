package dev.sheaf.api.cli;

import com.sun.management.OperatingSystemMXBean;
import dev.sheaf.api.observe.Monitor;
import dev.sheaf.engine.limit.HeapShares;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.NodeConfig.NodeLimits;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** An instance's limits. */
final class LimitFlags {
  /** A body and its BSON must each fit in one array. */
  private static final int MAX_REQUEST_BYTES = 1 << 30;

  /**
   * The heap takes a quarter by default, and the system's cache of files makes good use of the
   * rest.
   */
  private static final int MACHINE_SHARE = 16;

  @Option(
      names = "--max-document-bytes",
      paramLabel = "SIZE",
      converter = Flags.SizeFlag.class,
      description = "The largest document, as BSON. It can only be lowered.")
  long documentBytes = Documents.MAX_BYTES;

  @Option(
      names = "--max-nesting",
      paramLabel = "N",
      converter = Flags.CountFlag.class,
      description = "How deep a document or a query may nest. It can only be lowered.")
  int nesting = Documents.MAX_DEPTH;

  @Option(
      names = "--max-request-bytes",
      paramLabel = "SIZE",
      converter = Flags.SizeFlag.class,
      description = "The largest request body.")
  long requestBytes = 64L << 20;

  @Option(
      names = "--max-requests",
      paramLabel = "N",
      converter = Flags.CountFlag.class,
      description = "How many requests may be under way. Any more get a 429.")
  int requests = 256;

  @Option(
      names = "--query-memory",
      paramLabel = "SIZE",
      converter = Flags.SizeFlag.class,
      description = "What one query may hold on this instance before it spills or is refused.")
  long queryBytes = Math.min(MemoryBudget.DEFAULT_BYTES, HeapShares.OF_THIS_PROCESS.forQueries());

  @Option(
      names = "--column-memory",
      paramLabel = "SIZE",
      converter = Flags.SizeFlag.class,
      description = "The cache of columns, on the heap. Up to a quarter of the heap unless given.")
  @Nullable Long columnBytes;

  @Option(
      names = "--store-memory",
      paramLabel = "SIZE",
      converter = Flags.SizeFlag.class,
      description =
          "The stores' caches and write buffers, outside the heap. A sixteenth of the machine's or container's memory unless given.")
  @Nullable Long storeBytes;

  @Option(
      names = "--slow-query-ms",
      paramLabel = "N",
      converter = Flags.Millis.class,
      description = "A read that takes this many milliseconds is logged.")
  int slowQueryMillis = Monitor.SLOW_QUERY_MILLIS;

  Duration slowQuery() {
    return Duration.ofMillis(slowQueryMillis);
  }

  DocumentLimit documents() {
    if (nesting > Documents.MAX_DEPTH) {
      throw new CommandFailure("--max-nesting may be %d at most.".formatted(Documents.MAX_DEPTH));
    }
    return new DocumentLimit(
        atMost("--max-document-bytes", documentBytes, Documents.MAX_BYTES), nesting);
  }

  int maxRequestBytes() {
    return atMost("--max-request-bytes", requestBytes, MAX_REQUEST_BYTES);
  }

  /** For each of the instances that share this process. */
  NodeLimits limits(int instances) {
    long heapShare = HeapShares.OF_THIS_PROCESS.forColumns() / instances;
    return new NodeLimits(
        documents(),
        queryBytes,
        columnBytes == null ? heapShare : columnBytes,
        storeBytes(instances));
  }

  private long storeBytes(int instances) {
    if (storeBytes == null) {
      long machine =
          ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
      return Math.max(NodeLimits.MIN_STORE_BYTES, machine / MACHINE_SHARE / instances);
    }
    if (storeBytes < NodeLimits.MIN_STORE_BYTES) {
      throw new CommandFailure(
          "--store-memory must be at least %dMiB.".formatted(NodeLimits.MIN_STORE_BYTES >> 20));
    }
    return storeBytes;
  }

  private static int atMost(String flag, long bytes, int max) {
    if (bytes > max) {
      throw new CommandFailure("%s may be %dMiB at most.".formatted(flag, max >> 20));
    }
    return (int) bytes;
  }
}
