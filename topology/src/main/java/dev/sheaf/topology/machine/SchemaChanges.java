package dev.sheaf.topology.machine;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.IndexEntries;
import dev.sheaf.engine.layout.Uniqueness;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.Entries;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.topology.command.CatalogCommand.ReportProgress;
import dev.sheaf.topology.command.SchemaCommand;
import dev.sheaf.topology.command.SchemaCommand.BuildStep;
import dev.sheaf.topology.command.SchemaCommand.PurgeStep;
import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.definition.CollectionEntry.Build;
import dev.sheaf.topology.kafka.Topics;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.Space;
import dev.sheaf.topology.store.State;
import dev.sheaf.topology.store.State.Walked;
import java.util.ArrayList;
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
  /** A step takes some milliseconds, which is all that a write behind it waits. */
  private static final int STEP_KEYS = 2_000;

  private static final int STEP_BYTES = 8 << 20;

  private final int shard;
  private final State state;
  private final Outbox outbox;

  SchemaChanges(int shard, State state, Outbox outbox) {
    this.shard = shard;
    this.state = state;
    this.outbox = outbox;
  }

  void apply(SchemaCommand command) {
    if (command instanceof SchemaCommand.Define define) {
      define(define.collection());
    } else if (command instanceof SchemaCommand.Drop drop) {
      drop(drop.collection());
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
  }

  private void build(BuildStep step) {
    Held held = state.collection(step.collection());
    Optional<Build> build = held == null ? Optional.empty() : held.entry().buildOf(step.index());
    if (held == null || build.isEmpty()) return;
    String operation = build.get().operation();
    try {
      double progress = indexNext(held, held.entry().indexOf(build.get()));
      outbox.send(Topics.CATALOG, new ReportProgress(operation, shard, progress, null));
      if (progress < 1) outbox.send(shard, step);
    } catch (Refusal unfit) {
      outbox.send(Topics.CATALOG, new ReportProgress(operation, shard, 0, unfit.toBson()));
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
    Walked after = stepFrom(before, end);
    KeyRange step = new KeyRange(before.upTo(), after.upTo());
    forEach(step, (key, document) -> IndexEntries.checkIndexable(held.layout(), index, document));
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

  private Walked stepFrom(Walked before, byte[] end) {
    int count = 0;
    try (Entries documents = state.scan(before.upTo(), end, false)) {
      for (long bytes = 0; documents.next(); bytes += documents.value().length, count++) {
        if (count == STEP_KEYS || bytes >= STEP_BYTES) {
          return new Walked(documents.key(), before.documents() + count);
        }
      }
    }
    return new Walked(end, before.documents() + count);
  }

  private void drop(int collection) {
    state.delete(Space.COLLECTION.key(collection).build());
    state.write(Space.PURGE.key(collection).build(), new Walked(new byte[0], 0));
    purge(collection);
  }

  /** Deletes key by key, since only a key's own tombstone removes it from the changelog. */
  private void purge(int collection) {
    byte[] marker = Space.PURGE.key(collection).build();
    byte[] resume = state.read(marker, Walked.class).orElseThrow().upTo();
    for (KeyRange range : rangesOf(collection)) {
      if (Arrays.compareUnsigned(range.to(), resume) <= 0) continue;
      byte[] from = Arrays.compareUnsigned(range.from(), resume) < 0 ? resume : range.from();
      Walked step = stepFrom(new Walked(from, 0), range.to());
      List<byte[]> keys = new ArrayList<>();
      forEach(new KeyRange(from, step.upTo()), (key, value) -> keys.add(key));
      keys.forEach(state::delete);
      if (!Arrays.equals(step.upTo(), range.to())) {
        state.write(marker, step);
        outbox.send(shard, new PurgeStep(collection));
        return;
      }
    }
    state.delete(marker);
  }

  private static List<KeyRange> rangesOf(int collection) {
    Stream<KeyRange> own =
        Stream.of(
                Space.BUILD,
                Space.TAKEN,
                Space.LEDGER,
                Space.REJECTED,
                Space.ID_MEMORY,
                Space.HOME_SEEN)
            .map(space -> space.of(collection));
    return Stream.concat(
            own, Stream.of(KeyRange.startingWith(KeySpace.DOCUMENTS.start(collection))))
        .sorted((one, other) -> Arrays.compareUnsigned(one.from(), other.from()))
        .toList();
  }
}
