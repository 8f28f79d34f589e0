package dev.sheaf.topology.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Periodic;
import dev.sheaf.engine.view.EvaluatorVersion;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.ViewSpec;
import dev.sheaf.topology.store.CollectionMetadata;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Completes an upgrade once all instances have had it: it raises the format level, and has the
 * views filled again whose evaluator has changed. Every instance does, and the catalog takes the
 * first. It also hands the catalog this instance's {@code --purge-within}, which needs the raised
 * level.
 */
public final class Upgrades implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Upgrades.class);
  private static final long LOOK_MILLIS = 250;

  private final CatalogFollower catalog;
  private final ClusterStatus status;

  /** What this instance was started with, until the catalog has it. */
  private @Nullable Duration purgeWithin;

  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(work -> new Thread(work, "sheaf-upgrades"));

  public Upgrades(CatalogFollower catalog, ClusterStatus status, @Nullable Duration purgeWithin) {
    this.purgeWithin = purgeWithin;
    this.catalog = catalog;
    this.status = status;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It runs until the timer is shut down.
  public void start() {
    Periodic.repeat(
        timer,
        LOOK_MILLIS,
        this::look,
        failure -> LOG.debug("Cannot complete an upgrade yet", failure));
  }

  /** Refuses a feature until every instance reads its level, and names those that do not. */
  static void require(
      int level, String feature, Map<String, ClusterStatus.InstanceReport> reports) {
    List<String> older =
        reports.entrySet().stream()
            .filter(each -> each.getValue().level() < level)
            .map(Map.Entry::getKey)
            .toList();
    if (older.isEmpty()) return;
    throw new Refusal(
        ErrorCode.UPGRADE_REQUIRED,
        "%s needs format level %d. Upgrade or stop the instances %s first."
            .formatted(feature, level, older));
  }

  private void look() {
    if (catalog.plan().level() >= FormatLevel.LATEST) {
      setPurging();
      renewViews();
    } else if (status.isRaiseDue(status.reports())) {
      catalog.decide(new CatalogCommand.RaiseFormatLevel(FormatLevel.LATEST), Deadlines.standard());
      LOG.info("The cluster is now at format level {}", FormatLevel.LATEST);
    }
  }

  private void setPurging() {
    if (purgeWithin == null) return;
    long millis = purgeWithin.toMillis();
    if (millis != catalog.plan(Deadlines.standard()).purging().withinMillis()) {
      catalog.decide(new CatalogCommand.SetPurging(millis), Deadlines.standard());
    }
    purgeWithin = null;
  }

  private void renewViews() {
    List<CollectionEntry> outdated =
        catalog.known().collections().values().stream()
            .map(CollectionMetadata::entry)
            .filter(
                entry ->
                    entry.view() != null
                        && !entry.view().isCurrentUnder(EvaluatorVersion.current()))
            .toList();
    if (outdated.isEmpty()) return;
    status
        .reportsOfAll()
        .ifPresent(reports -> outdated.forEach(view -> renew(view, reports.values())));
  }

  private void renew(CollectionEntry entry, Collection<ClusterStatus.InstanceReport> reports) {
    ViewSpec view = requireNonNull(entry.view());
    long versions =
        reports.stream()
            .map(
                report ->
                    view.versionUnder(
                        requireNonNullElse(report.evaluator(), EvaluatorVersion.UNNOTED)))
            .distinct()
            .count();
    if (versions == 1 && entry.isIdle()) {
      catalog.decide(
          new CatalogCommand.RefillView(entry.id(), UUID.randomUUID().toString()),
          Deadlines.standard());
    } else if (versions > 1 && !ViewSpec.DISTRUSTED.equals(view.evaluator())) {
      // So that it is filled again even if the odd instance is taken away instead.
      catalog.decide(new CatalogCommand.DistrustView(entry.id()), Deadlines.standard());
    }
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }
}
