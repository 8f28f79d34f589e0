package dev.sheaf.topology.admin;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.cluster.CommandClient;
import dev.sheaf.topology.cluster.LogPosition;
import dev.sheaf.topology.cluster.ViewReadiness;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.ViewCounts;
import dev.sheaf.topology.shard.view.ViewBacklog;
import dev.sheaf.topology.source.InFlightCommands;
import dev.sheaf.topology.source.SourceStatus;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.StoredQueue;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reports on views, and waits for one to catch up with its base. */
public final class ViewAdmin {
  /** A description should come soon, even if it then lacks some of the status. */
  private static final long STATUS_MILLIS = 3_000;

  public enum ViewState {
    FILLING,
    RUNNING,
    STALLED
  }

  /**
   * How a view is doing. A count is null if some shard did not answer in time.
   *
   * @param reason why documents were skipped
   * @param error why it has stalled
   */
  public record ViewHealth(
      ViewState state,
      @Nullable Long lag,
      @Nullable Long skipped,
      Optional<String> reason,
      Optional<String> error) {}

  private final CatalogFollower catalog;
  private final CommandClient commands;

  public ViewAdmin(CatalogFollower catalog, CommandClient commands) {
    this.catalog = catalog;
    this.commands = commands;
  }

  /** Returns once the view has all that its base has now. */
  List<LogPosition> follow(CollectionMetadata view, CollectionMetadata base, Deadline deadline) {
    ViewReadiness.await(catalog, view, deadline);
    List<Integer> shards = catalog.plan(deadline).allShards();
    InFlightCommands inFlight = new InFlightCommands(catalog, commands);
    for (LogPosition end : commands.endPositions(shards, deadline)) {
      inFlight.awaitSince(
          end,
          ViewBacklog.EXTENT,
          StoredQueue.Extent.class,
          (then, now) -> now.first() >= then.end(),
          deadline);
    }
    // A shard commits the rows that it sends with its work, so they are in the logs by now.
    inFlight.awaitRounds(base.entry(), deadline);
    List<LogPosition> ends = commands.settle(shards, deadline);
    // The catalog counts what was skipped, and answers are marked by that.
    commands.settle(List.of(TopicNames.CATALOG), deadline);
    catalog.latest(deadline);
    return ends;
  }

  /** The views that would spare a broadcast with this filter on the collection. */
  public ViewAdvice adviceFor(
      String collection,
      Filter filter,
      Predicate<String> isVisible,
      Predicate<FieldPath> canBeKey) {
    return ViewAdvice.of(
        catalog.known().collections().values().stream()
            .filter(each -> isVisible.test(each.entry().name()))
            .toList(),
        collection,
        filter,
        canBeKey);
  }

  ViewHealth status(CollectionEntry view) {
    ViewState state = view.isFilling() ? ViewState.FILLING : ViewState.RUNNING;
    try {
      ViewCounts counts = countsOf(view, Deadlines.in(STATUS_MILLIS));
      // The shards are not read at one moment, so a row may be seen to arrive and not to leave.
      return new ViewHealth(
          state,
          Math.max(0, counts.pending()),
          Math.max(0, counts.skipped()),
          Optional.ofNullable(counts.skipped() > 0 ? counts.reason() : null),
          Optional.empty());
    } catch (Refusal unanswered) {
      Optional<String> error =
          Optional.of(unanswered).filter(SourceStatus::isOutage).map(Refusal::detail);
      return new ViewHealth(
          error.isPresent() ? ViewState.STALLED : state, null, null, Optional.empty(), error);
    }
  }

  /** As of each shard's last commit: to wait for what is in its log would hide the lag. */
  private ViewCounts countsOf(CollectionEntry view, Deadline deadline) {
    byte[] key = KeyPrefix.VIEW_COUNTS.key(view.id()).build();
    return catalog.plan().allShards().stream()
        .flatMap(
            shard ->
                commands
                    .committedReader()
                    .read(new LogPosition(shard, -1), key, ViewCounts.class, deadline)
                    .stream())
        .reduce(ViewCounts.NONE, ViewCounts::plus);
  }
}
