package dev.sheaf.topology.source;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.metadata.Transfer;
import dev.sheaf.topology.store.CollectionMetadata;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the catalog when the shards have taken a source's records up to the offsets at which a move
 * or a reshard cuts over. Every instance reports this, so no single failure can stall the cutover.
 */
public final class SourceDrains implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SourceDrains.class);
  private static final long LOOK_NANOS = MILLISECONDS.toNanos(25);

  private final CatalogFollower catalog;
  private final SourceStatus ingest;
  private final Thread thread = new Thread(this::run, "sheaf-source-drains");

  public SourceDrains(CatalogFollower catalog, SourceStatus ingest) {
    this.catalog = catalog;
    this.ingest = ingest;
    thread.start();
    catalog.onChange(() -> LockSupport.unpark(thread));
  }

  private void run() {
    while (!Thread.currentThread().isInterrupted()) {
      boolean isAnyDraining = false;
      for (CollectionMetadata metadata : catalog.known().collections().values()) {
        Transfer transfer = metadata.entry().transfer();
        if (transfer == null
            || transfer.phase() != OperationPhase.DRAIN_SOURCE
            || transfer.cut().isEmpty()) {
          continue;
        }
        isAnyDraining = true;
        reportIfDrained(metadata.entry(), transfer);
      }
      if (isAnyDraining) LockSupport.parkNanos(LOOK_NANOS);
      else LockSupport.park();
    }
  }

  private void reportIfDrained(CollectionEntry entry, Transfer transfer) {
    Deadline deadline = Deadlines.standard();
    try {
      if (!ingest.hasReached(entry, transfer.cut(), deadline)) return;
      ingest.inFlight().awaitAll(entry.name(), deadline);
      catalog.decide(
          CatalogCommand.Report.of(
              transfer.operation(), OperationPhase.DRAIN_SOURCE, entry.id(), TopicNames.CATALOG, 1),
          deadline);
    } catch (Refusal | KafkaException failure) {
      LOG.debug("Cannot tell yet whether the source of {} is drained", entry.name(), failure);
    }
  }

  @Override
  public void close() {
    thread.interrupt();
  }
}
