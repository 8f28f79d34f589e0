package dev.sheaf.topology.source;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.Periodic;
import dev.sheaf.topology.catalog.OperationQueue;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.kafka.Backoff;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.WalkCommand;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.metadata.Transfer;
import dev.sheaf.topology.store.CollectionMetadata;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does the work for which an operation holds a source, and notes when a source has taken in its
 * first backlog. Only the instance that runs the catalog does so. All of it can be done twice, so
 * after a failover the next one simply starts again.
 */
public final class HeldSourceWork implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HeldSourceWork.class);
  private static final long LOOK_MILLIS = 200;

  /**
   * A backup's own instance ends its hold. If that has not happened by now, the instance is gone.
   */
  private static final long BACKUP_HOLD_MILLIS = 30_000;

  private final SourceSettings settings;
  private final CatalogFollower catalog;
  private final SourceStatus status;
  private final BooleanSupplier runsCatalog;
  private final Set<String> running = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(work -> new Thread(work, "sheaf-source-holds"));
  private final ExecutorService workers =
      Executors.newCachedThreadPool(work -> new Thread(work, "sheaf-source-work"));

  @SuppressWarnings("FutureReturnValueIgnored") // The task runs until the timer is shut down.
  public HeldSourceWork(SourceSettings settings, SourceStatus status, BooleanSupplier runsCatalog) {
    this.settings = settings;
    this.catalog = settings.catalog();
    this.status = status;
    this.runsCatalog = runsCatalog;
    Periodic.repeat(
        timer, LOOK_MILLIS, this::look, failure -> LOG.warn("Cannot follow the sources", failure));
  }

  private void look() {
    if (!runsCatalog.getAsBoolean()) return;
    for (CollectionMetadata collection : catalog.known().collections().values()) {
      CollectionEntry entry = collection.entry();
      Transfer transfer = entry.transfer();
      if (transfer != null && transfer.phase() == OperationPhase.SOURCE_HELD) {
        start(transfer.operation(), () -> work(collection, transfer));
      } else if (!entry.reading().backlog().isEmpty() && !entry.requireSource().isPaused()) {
        start(
            "backlog of " + entry.lineage(),
            () -> status.noteIfCaughtUp(entry, Deadlines.standard()));
      }
    }
  }

  private void start(String what, Runnable work) {
    if (!running.add(what)) return;
    workers.execute(
        () -> {
          try {
            work.run();
          } catch (Refusal | KafkaException passing) {
            LOG.debug("The work on {} will be tried again", what, passing);
          } finally {
            running.remove(what);
          }
        });
  }

  private void work(CollectionMetadata collection, Transfer transfer) {
    String id = transfer.operation();
    Operation operation =
        catalog
            .read(
                catalog.end(Deadlines.standard()),
                OperationQueue.keyOf(id),
                Operation.class,
                Deadlines.standard())
            .orElseThrow();
    if (!operation.isRunning()) return;
    Runnable checkWanted =
        () -> {
          CollectionMetadata now = catalog.known().collections().get(collection.entry().name());
          if (now == null
              || !now.entry().isTransferredBy(id)
              || !runsCatalog.getAsBoolean()
              || workers.isShutdown()) {
            throw new Refusal(ErrorCode.INTERRUPTED, "The work is no longer this instance's.");
          }
        };
    try {
      if (operation.job() instanceof Job.Backup) {
        outwait(checkWanted);
      } else if (operation.job() instanceof Job.Alter) {
        rebuildIds(collection, transfer);
      } else {
        try (RejectedRetry retry = new RejectedRetry(settings, collection, checkWanted)) {
          retry.run();
        }
      }
    } catch (Refusal refusal) {
      boolean lasts =
          refusal.kind() == Refusal.Kind.CONFLICT
              || refusal.kind() == Refusal.Kind.GONE
              || refusal.code() == ErrorCode.REGISTRY_UNAVAILABLE;
      if (lasts) {
        catalog.decide(new CatalogCommand.Fail(id, refusal.toBson()), Deadlines.standard());
      }
      throw refusal;
    }
    catalog.decide(
        CatalogCommand.Report.of(
            id, OperationPhase.SOURCE_HELD, collection.id(), TopicNames.CATALOG, 1),
        Deadlines.standard());
  }

  private static void outwait(Runnable checkWanted) {
    Deadline patience = Deadlines.in(BACKUP_HOLD_MILLIS);
    for (Backoff backoff = new Backoff(); backoff.within(patience); ) checkWanted.run();
    throw new Refusal(
        ErrorCode.BACKUP_GONE,
        "The backup took no snapshots in time, so its sources go on. Start it again.");
  }

  /**
   * Gives the ids' home shards what the new settings need them to know. All must forget before any
   * is told.
   */
  private void rebuildIds(CollectionMetadata collection, Transfer transfer) {
    ShardWalks walks =
        new ShardWalks(settings, collection.entry().name(), collection.entry().lineage());
    walks.walk(
        collection,
        (shard, target, from) ->
            new WalkCommand.ForgetIds(target, transfer.forgetsVersions(), from));
    if (collection.tracksIds()) {
      walks.walk(collection, (shard, target, from) -> new WalkCommand.AnnounceIds(target, from));
    }
    settings.commandClient().settle(catalog.plan().allShards(), Deadlines.standard());
  }

  @Override
  public void close() {
    timer.shutdownNow();
    workers.shutdownNow();
  }
}
