package dev.sheaf.topology.machine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sheaf.engine.view.RowChange;
import dev.sheaf.topology.command.CopyCommand.Row;
import dev.sheaf.topology.machine.Consignments.Recipient;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.State;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sends views the rows for a base's changes, and leaves to the backlog what takes too long. */
final class ViewFeed {
  /** One command works on views until it has reached either. */
  private static final long MAX_BYTES = 8 << 20;

  private static final long MAX_NANOS = MILLISECONDS.toNanos(250);

  private final State state;
  private final ViewRows rows;
  private final ViewBacklog backlog;
  private final Consignments consignments;
  private long bytes;
  private long nanos;

  ViewFeed(State state, ViewBacklog backlog, Consignments consignments) {
    this.state = state;
    this.rows = new ViewRows(state);
    this.backlog = backlog;
    this.consignments = consignments;
  }

  void feed(List<Integer> views, byte @Nullable [] old, byte @Nullable [] now) {
    List<Integer> left = backlog.isEmpty() ? feedSome(views, old, now) : views;
    if (left.isEmpty()) return;
    left.forEach(view -> rows.countDelayed(view, 1));
    backlog.add(new ViewBacklog.Delayed(left, old, now, null));
  }

  void feedDelayed() {
    backlog.step(
        delayed -> {
          List<Integer> left = feedSome(delayed.views(), delayed.old(), delayed.now());
          delayed
              .views()
              .subList(0, delayed.views().size() - left.size())
              .forEach(view -> rows.countDelayed(view, -1));
          return left;
        });
  }

  /** Gives the views that this command has no room for. */
  private List<Integer> feedSome(
      List<Integer> views, byte @Nullable [] old, byte @Nullable [] now) {
    int fed = 0;
    for (; fed < views.size() && bytes < MAX_BYTES && hasTime(); fed++) {
      Held view = state.collection(views.get(fed));
      if (view != null) bytes += feedNow(view, old, now);
    }
    return views.subList(fed, views.size());
  }

  boolean hasTime() {
    return nanos < MAX_NANOS;
  }

  /** Gives the bytes that it sends. */
  long feedNow(Held view, byte @Nullable [] old, byte @Nullable [] now) {
    long start = System.nanoTime();
    List<RowChange> changes = rows.changes(view, old, now);
    nanos += System.nanoTime() - start;
    long sent = 0;
    for (RowChange row : changes) {
      sent +=
          consignments.add(
              new Recipient(view.id(), null, row.shard()),
              new Row(row.key(), row.adds() ? null : row.value(), row.adds() ? row.value() : null));
    }
    return sent;
  }

  /** Call it before the command ends. */
  void flush() {
    rows.flush();
    bytes = 0;
    nanos = 0;
  }
}
