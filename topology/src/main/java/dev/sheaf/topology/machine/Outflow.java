package dev.sheaf.topology.machine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.view.RowChange;
import dev.sheaf.topology.command.Batches;
import dev.sheaf.topology.command.CatalogCommand;
import dev.sheaf.topology.command.CopyCommand.Receipt;
import dev.sheaf.topology.command.CopyCommand.Row;
import dev.sheaf.topology.command.CopyCommand.Rows;
import dev.sheaf.topology.command.Outbox;
import dev.sheaf.topology.definition.Fields;
import dev.sheaf.topology.definition.Phase;
import dev.sheaf.topology.definition.Tally;
import dev.sheaf.topology.definition.Transfer;
import dev.sheaf.topology.kafka.Topics;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.Space;
import dev.sheaf.topology.store.State;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A donor's side of a copy. It walks its keys a step at a time, and sends a change behind the walk
 * after it. Both take one ordered path in the shard's own transactions, so nothing needs
 * reconciling.
 */
public final class Outflow {
  /** Small, since lookups share the processor with it. The next waits until it has arrived. */
  private static final Steps.Size STEP = new Steps.Size(1_000, 1 << 20);

  /** One command works on views until it has reached either. */
  private static final long VIEW_BYTES = 8 << 20;

  private static final long VIEW_NANOS = MILLISECONDS.toNanos(250);

  /**
   * The stored form of a copy's progress.
   *
   * @param next where the walk goes on, or null once it is through
   * @param awaited the receipts that its last step still lacks
   */
  public record Sending(byte @Nullable [] next, int awaited, long walked, Tally sent) {
    private static final Sending THROUGH = new Sending(null, 0, 0, Tally.NONE);

    boolean hasPassed(byte[] key) {
      return next == null || Arrays.compareUnsigned(key, next) < 0;
    }
  }

  private record Recipient(int collection, @Nullable String move, int shard) {}

  private final int shard;
  private final State state;
  private final Outbox outbox;
  private final ViewRows views;
  private final ViewBacklog backlog;
  private final Map<Recipient, List<Row>> gathered = new LinkedHashMap<>();
  private final Map<Integer, Sending> touched = new HashMap<>();

  private long viewBytes;
  private long viewNanos;

  Outflow(int shard, State state, Outbox outbox, ViewBacklog backlog) {
    this.backlog = backlog;
    this.shard = shard;
    this.state = state;
    this.outbox = outbox;
    this.views = new ViewRows(state);
  }

  static boolean follows(Held collection) {
    return collection.entry().transfer() != null || !collection.entry().views().isEmpty();
  }

  /** Sends on a change to a document, or to what a view's group is computed from. */
  void pass(Held collection, byte[] key, byte @Nullable [] old, byte @Nullable [] now) {
    if (Arrays.equals(old, now)) return;
    feed(collection.entry().views(), old, now);
    Transfer transfer = collection.entry().transfer();
    if (transfer == null || !transfer.isDonor(shard)) return;
    Transfer.Move move = transfer.move();
    boolean isCopied =
        move == null
            || move.keys().contains(Arrays.copyOfRange(key, KeySpace.PREFIX_BYTES, key.length));
    if (!isCopied || !sendingOf(collection).hasPassed(key)) return;
    Held into = state.collection(requireNonNull(transfer.into()));
    if (into != null && move == null && into.entry().view() != null) {
      feed(List.of(into.id()), old, now);
    } else {
      copy(collection, transfer, key, old, now);
    }
  }

  private void feed(List<Integer> followers, byte @Nullable [] old, byte @Nullable [] now) {
    List<Integer> left = backlog.isEmpty() ? feedSome(followers, old, now) : followers;
    if (left.isEmpty()) return;
    left.forEach(view -> views.countDelayed(view, 1));
    backlog.add(new ViewBacklog.Delayed(left, old, now, null));
  }

  /** Gives the views that this command has no room for. */
  private List<Integer> feedSome(
      List<Integer> followers, byte @Nullable [] old, byte @Nullable [] now) {
    int fed = 0;
    for (; fed < followers.size() && viewBytes < VIEW_BYTES && viewNanos < VIEW_NANOS; fed++) {
      Held view = state.collection(followers.get(fed));
      if (view != null) viewBytes += toView(view, old, now);
    }
    return followers.subList(fed, followers.size());
  }

  void feedDelayed() {
    backlog.step(
        delayed -> {
          List<Integer> left = feedSome(delayed.views(), delayed.old(), delayed.now());
          delayed
              .views()
              .subList(0, delayed.views().size() - left.size())
              .forEach(view -> views.countDelayed(view, -1));
          return left;
        });
  }

  /** Gives the bytes that it sends. */
  private long copy(
      Held collection,
      Transfer transfer,
      byte[] key,
      byte @Nullable [] old,
      byte @Nullable [] now) {
    Transfer.Move move = transfer.move();
    if (move != null) {
      count(collection, key, old, now);
      return gather(
          new Recipient(collection.id(), transfer.operation(), move.to()), new Row(key, null, now));
    }
    Held into = state.collection(requireNonNull(transfer.into()));
    if (into == null) return 0;
    if (into.entry().view() != null) return toView(into, old, now);
    byte[] from = old == null ? null : keyIn(into, transfer, old);
    byte[] to = now == null ? null : keyIn(into, transfer, now);
    if (from != null && Arrays.equals(from, to)) {
      return toSuccessor(collection, into, new Row(from, old, now));
    }
    return (from == null ? 0 : toSuccessor(collection, into, new Row(from, old, null)))
        + (to == null ? 0 : toSuccessor(collection, into, new Row(to, null, now)));
  }

  /** A document that the new key cannot hold fails the reshard, and never the write. */
  private byte @Nullable [] keyIn(Held successor, Transfer transfer, byte[] document) {
    try {
      Constraints.checkIndexable(successor.layout(), document);
      return successor.layout().place(document).storedKey();
    } catch (Refusal unfit) {
      String detail =
          "The document with the _id %s does not fit the new shard key. %s"
              .formatted(Excerpt.of(Fields.idOf(document)), unfit.detail());
      outbox.send(
          Topics.CATALOG,
          new CatalogCommand.Fail(
              transfer.operation(), Refusal.conflict(unfit.code(), detail).toBson()));
      return null;
    }
  }

  private long toView(Held view, byte @Nullable [] old, byte @Nullable [] now) {
    long start = System.nanoTime();
    List<RowChange> rows = views.changes(view, old, now);
    viewNanos += System.nanoTime() - start;
    long bytes = 0;
    for (RowChange row : rows) {
      Recipient owner = new Recipient(view.id(), null, row.shard());
      bytes +=
          gather(
              owner,
              new Row(row.key(), row.adds() ? null : row.value(), row.adds() ? row.value() : null));
    }
    return bytes;
  }

  private long toSuccessor(Held collection, Held successor, Row row) {
    count(collection, row.key(), row.before(), row.after());
    return gather(new Recipient(successor.id(), null, successor.layout().ownerOf(row.key())), row);
  }

  private long gather(Recipient recipient, Row row) {
    gathered.computeIfAbsent(recipient, none -> new ArrayList<>()).add(row);
    return row.bytes();
  }

  private void count(Held collection, byte[] key, byte @Nullable [] old, byte @Nullable [] now) {
    Sending was = sendingOf(collection);
    touched.put(
        collection.id(),
        new Sending(was.next(), was.awaited(), was.walked(), was.sent().changed(key, old, now)));
  }

  /** A collection that joined a move after its walk has nothing to walk. */
  private Sending sendingOf(Held collection) {
    Sending known = touched.get(collection.id());
    return known != null
        ? known
        : state.read(keyOf(collection.id()), Sending.class).orElse(Sending.THROUGH);
  }

  Tally sent(Held collection) {
    return sendingOf(collection).sent();
  }

  void start(Held collection, Transfer transfer) {
    touched.put(collection.id(), new Sending(new byte[0], 0, 0, Tally.NONE));
    walk(collection, transfer);
  }

  void take(Receipt receipt) {
    Held collection = state.collection(receipt.collection());
    Transfer transfer = collection == null ? null : collection.entry().transfer();
    if (collection == null
        || transfer == null
        || !transfer.operation().equals(receipt.operation())
        || transfer.phase() != Phase.COPY) {
      return;
    }
    Sending was = sendingOf(collection);
    touched.put(
        collection.id(), new Sending(was.next(), was.awaited() - 1, was.walked(), was.sent()));
    if (was.awaited() > 1) return;
    long total = state.number(Space.COUNT.key(collection.id()).build());
    double progress = was.next() == null ? 1 : Math.min(0.99, was.walked() / (total + 1.0));
    outbox.send(
        Topics.CATALOG,
        CatalogCommand.Report.of(
            transfer.operation(), Phase.COPY, collection.id(), shard, progress));
    if (was.next() != null) walk(collection, transfer);
  }

  private void walk(Held collection, Transfer transfer) {
    KeyRanges chunks =
        transfer.move() != null
            ? transfer.move().keys()
            : collection.layout().chunks().ownedBy(shard);
    List<Row> read = new ArrayList<>();
    Steps.Step step =
        Steps.over(
            state,
            Transfers.keysOf(collection, chunks),
            requireNonNull(sendingOf(collection).next()),
            STEP,
            (key, value) -> read.add(new Row(key, null, value)));
    byte[] next = step.next();
    int walked = 0;
    // A view may make much of little.
    for (long bytes = 0;
        walked < read.size() && bytes < STEP.bytes() && viewNanos < VIEW_NANOS;
        walked++) {
      bytes += copy(collection, transfer, read.get(walked).key(), null, read.get(walked).after());
    }
    if (walked < read.size()) next = read.get(walked).key();
    Receipt receipt = new Receipt(transfer.operation(), collection.id(), shard);
    int batches = send(receipt);
    if (batches == 0) outbox.send(shard, receipt);
    Sending was = sendingOf(collection);
    touched.put(
        collection.id(),
        new Sending(next, Math.max(1, batches), was.walked() + walked, was.sent()));
  }

  void forget(Held collection) {
    touched.remove(collection.id());
    if (state.get(keyOf(collection.id())) != null) state.delete(keyOf(collection.id()));
  }

  void flush() {
    views.flush();
    send(null);
    touched.forEach((collection, sending) -> state.write(keyOf(collection), sending));
    touched.clear();
    viewBytes = 0;
    viewNanos = 0;
  }

  private int send(@Nullable Receipt receipt) {
    int batches = 0;
    for (Map.Entry<Recipient, List<Row>> each : gathered.entrySet()) {
      Recipient to = each.getKey();
      for (List<Row> batch : Batches.of(each.getValue(), Row::bytes)) {
        outbox.send(to.shard(), new Rows(to.collection(), to.move(), batch, receipt));
        batches++;
      }
    }
    gathered.clear();
    return batches;
  }

  private static byte[] keyOf(int collection) {
    return Space.SENDING.key(collection).build();
  }
}
