package dev.sheaf.topology.machine;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.IndexEntries;
import dev.sheaf.engine.layout.Uniqueness;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.Entries;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.topology.command.CatalogCommand;
import dev.sheaf.topology.command.Outbox;
import dev.sheaf.topology.command.SchemaCommand;
import dev.sheaf.topology.command.SchemaCommand.BuildStep;
import dev.sheaf.topology.command.SchemaCommand.PurgeStep;
import dev.sheaf.topology.command.SchemaCommand.ReadmitStep;
import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.definition.CollectionEntry.Build;
import dev.sheaf.topology.definition.Operation;
import dev.sheaf.topology.definition.Phase;
import dev.sheaf.topology.kafka.Topics;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.Space;
import dev.sheaf.topology.store.State;
import dev.sheaf.topology.store.State.Walked;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Carries out the catalog's decisions on one shard. Long work goes in steps, each of which sends
 * the next to the shard's own log, so that writes run in between and any new owner goes on with it.
 */
final class SchemaChanges {

  private final int shard;
  private final State state;
  private final Outbox outbox;

  private final Transfers transfers;

  SchemaChanges(int shard, State state, Outbox outbox, Transfers transfers) {
    this.transfers = transfers;
    this.shard = shard;
    this.state = state;
    this.outbox = outbox;
  }

  void apply(SchemaCommand command) {
    if (command instanceof SchemaCommand.Define define) {
      define(define.collection());
    } else if (command instanceof SchemaCommand.Drop drop) {
      drop(drop);
    } else if (command instanceof SchemaCommand.Enlist enlist) {
      report(enlist.operation(), Operation.Share.NO_COLLECTION, 1);
    } else if (command instanceof ReadmitStep step) {
      readmit(step);
    } else if (command instanceof PurgeStep step) {
      purge(step.collection());
    } else {
      build((BuildStep) command);
    }
  }

  private void define(CollectionEntry entry) {
    Held old = state.collection(entry.id());
    List<Build> before = old == null ? List.of() : old.entry().builds();
    state.write(Space.COLLECTION.key(entry.id()).build(), entry);
    for (Build build : before) {
      if (!entry.builds().contains(build)) state.delete(Space.BUILD.key(entry.id(), build.index()));
    }
    for (Build build : entry.builds()) {
      if (!before.contains(build)) build(new BuildStep(entry.id(), build.index()));
    }
    if (old != null && ViewRows.mayReadmit(old.entry(), entry)) {
      readmit(new ReadmitStep(entry.id(), new byte[0]));
    }
    transfers.follow(
        old == null ? null : old.entry().transfer(), requireNonNull(state.collection(entry.id())));
  }

  private void readmit(ReadmitStep step) {
    Held view = state.collection(step.collection());
    byte[] next = view == null ? null : new ViewRows(state).readmit(view, step.from());
    if (next != null) outbox.send(shard, new ReadmitStep(step.collection(), next));
  }

  private void report(String operation, int collection, double progress) {
    outbox.send(
        Topics.CATALOG,
        CatalogCommand.Report.of(operation, Phase.WORKING, collection, shard, progress));
  }

  private void build(BuildStep step) {
    Held held = state.collection(step.collection());
    Optional<Build> build = held == null ? Optional.empty() : held.entry().buildOf(step.index());
    if (held == null || build.isEmpty()) return;
    String operation = build.get().operation();
    try {
      double progress = indexNext(held, held.entry().indexOf(build.get()));
      report(operation, held.id(), progress);
      if (progress < 1) outbox.send(shard, step);
    } catch (Refusal unfit) {
      outbox.send(Topics.CATALOG, new CatalogCommand.Fail(operation, unfit.toBson()));
    }
  }

  /** Gives the share that is done. Refuses a document that the index cannot take. */
  private double indexNext(Held held, IndexSpec index) {
    byte[] progress = Space.BUILD.key(held.id(), index.id());
    byte[] end = KeySpace.DOCUMENTS.end(held.id());
    Walked before =
        state
            .read(progress, Walked.class)
            .orElse(new Walked(KeySpace.DOCUMENTS.start(held.id()), 0));
    Steps.Step taken =
        Steps.over(
            state,
            KeyRanges.of(new KeyRange(before.upTo(), end)),
            before.upTo(),
            Steps.LOCAL,
            (key, document) -> IndexEntries.checkIndexable(held.layout(), index, document));
    Walked after =
        new Walked(taken.next() == null ? end : taken.next(), before.documents() + taken.keys());
    KeyRange step = new KeyRange(before.upTo(), after.upTo());

    state.write(progress, after);
    if (index.unique()) {
      forEach(
          step, (key, document) -> Uniqueness.check(held.layout(), index, state, key, document));
    }
    if (Arrays.equals(after.upTo(), end)) return 1;
    long total = state.number(Space.COUNT.key(held.id()).build());
    return Math.min(0.99, after.documents() / (double) total);
  }

  private void forEach(KeyRange keys, BiConsumer<byte[], byte[]> action) {
    try (Entries entries = state.scan(keys.from(), keys.to(), false)) {
      while (entries.next()) action.accept(entries.key(), entries.value());
    }
  }

  private void drop(SchemaCommand.Drop drop) {
    int collection = drop.collection();
    int lineage = requireNonNull(state.collection(collection)).entry().lineage();
    if (!drop.succeeded()) {
      Stream.of(Space.LEDGER, Space.REJECTED)
          .forEach(few -> Steps.deleteAll(state, few.of(lineage)));
    }
    state.delete(Space.COLLECTION.key(collection).build());
    state.write(Space.PURGE.key(collection).build(), new Walked(new byte[0], 0));
    purge(collection);
  }

  private void purge(int collection) {
    byte[] marker = Space.PURGE.key(collection).build();
    byte[] resume = state.read(marker, Walked.class).orElseThrow().upTo();
    byte[] next = Steps.delete(state, rangesOf(collection), resume);
    if (next == null) {
      state.delete(marker);
    } else {
      state.write(marker, new Walked(next, 0));
      outbox.send(shard, new PurgeStep(collection));
    }
  }

  private static KeyRanges rangesOf(int collection) {
    Stream<KeyRange> own =
        Stream.of(
                Space.BUILD,
                Space.TAKEN,
                Space.FETCHED,
                Space.ID_MEMORY,
                Space.HOME_SEEN,
                Space.SENDING,
                Space.RECEIVING,
                Space.GROUP,
                Space.WITHHELD,
                Space.VIEW_COUNTS)
            .map(space -> space.of(collection));
    return KeyRanges.union(
        Stream.concat(own, Stream.of(KeyRange.startingWith(KeySpace.DOCUMENTS.start(collection))))
            .toList());
  }
}
