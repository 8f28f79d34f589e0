package dev.sheaf.topology.store.rocks;

import dev.sheaf.engine.limit.Periodic;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.CompressionType;
import org.rocksdb.DataBlockIndexType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBufferManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What all of an instance's databases share, so that its memory does not grow with its shards. */
public final class RocksResources implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RocksResources.class);

  private static final long MAX_WRITE_BUFFER_BYTES = 32L << 20;

  /** One write buffer takes at most this share of the memory, and all of them half. */
  private static final int BUFFERS_IN_ALL = 12;

  private static final double FILTER_BITS_PER_KEY = 10;

  private static final long MAX_RECENT_VALUES_BYTES = 32L << 20;
  private static final int RECENT_VALUES_HEAP_SHARE = 32;

  static {
    RocksDB.loadLibrary();
  }

  private final Cache cache;
  private final WriteBufferManager writeBuffers;
  private final BloomFilter filter = new BloomFilter(FILTER_BITS_PER_KEY);
  private final Options options;
  private final ExecutorService compactor =
      Executors.newSingleThreadExecutor(work -> new Thread(work, "sheaf-compactor"));

  private final ScheduledExecutorService sweeper =
      Executors.newSingleThreadScheduledExecutor(work -> new Thread(work, "sheaf-sweeper"));
  private final RecentValues recentValues =
      new RecentValues(
          Math.min(
              MAX_RECENT_VALUES_BYTES,
              Runtime.getRuntime().maxMemory() / RECENT_VALUES_HEAP_SHARE));

  /**
   * @param bytes the memory for cached blocks, filters and write buffers together
   */
  public RocksResources(long bytes) {
    cache = new LRUCache(bytes, 4, false, 0.2);
    writeBuffers = new WriteBufferManager(bytes / 2, cache);
    options = newOptions(Math.min(MAX_WRITE_BUFFER_BYTES, bytes / BUFFERS_IN_ALL));
  }

  private Options newOptions(long bufferBytes) {
    Options made = new Options();
    made.setCreateIfMissing(true)
        .setTableFormatConfig(
            new BlockBasedTableConfig()
                .setBlockCache(cache)
                .setFilterPolicy(filter)
                .setDataBlockIndexType(DataBlockIndexType.kDataBlockBinaryAndHash)
                .setCacheIndexAndFilterBlocks(true)
                .setPinL0FilterAndIndexBlocksInCache(true))
        .setCompressionType(CompressionType.LZ4_COMPRESSION)
        .setWriteBufferManager(writeBuffers)
        .setWriteBufferSize(bufferBytes)
        // Every put first looks for an old document, and a Bloom filter makes the usual miss cheap.
        .setMemtablePrefixBloomSizeRatio(0.02)
        .setMemtableWholeKeyFiltering(true)
        .setAllowConcurrentMemtableWrite(false)
        .setAllowFAllocate(false)
        .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
        .setKeepLogFileNum(2)
        // A manifest that only grew would quote the keys of files that are long gone.
        .setMaxManifestFileSize(1)
        .setStatsDumpPeriodSec(0);
    return made;
  }

  Options options() {
    return options;
  }

  Executor compactor() {
    return compactor;
  }

  RecentValues recentValues() {
    return recentValues;
  }

  Future<?> everySecond(Runnable periodicTask) {
    return Periodic.repeat(
        sweeper,
        TimeUnit.SECONDS.toMillis(1),
        periodicTask,
        failure -> LOG.warn("Sweeping a store failed, and will be tried again", failure));
  }

  /** Releases the shared resources. A database that is still open keeps those that it uses. */
  @Override
  public void close() {
    compactor.shutdownNow();
    sweeper.shutdownNow();
    options.close();
    filter.close();
    writeBuffers.close();
    cache.close();
  }
}
