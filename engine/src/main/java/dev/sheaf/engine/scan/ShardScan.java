package dev.sheaf.engine.scan;

/** One query's reading of one shard, by one thread at a time. Close it before its snapshot. */
public interface ShardScan extends AutoCloseable {
  /** Whether it is expected to read much of the shard. */
  boolean isScan();

  /** How it has read the shard, for {@code explain}. */
  String accessPath();

  /** The documents, index entries or column rows read so far. An entry and its document are one. */
  long examined();

  /** How much of a row that it gives is counted already, as the document that it stands on. */
  default long countedBytes() {
    return 0;
  }

  @Override
  void close();
}
