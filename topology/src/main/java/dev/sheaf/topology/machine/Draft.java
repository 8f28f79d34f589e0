package dev.sheaf.topology.machine;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.IndexEntries;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.topology.command.Batches;
import dev.sheaf.topology.command.SourceCommand.Copy;
import dev.sheaf.topology.command.SourceCommand.Note;
import dev.sheaf.topology.rocks.Overlay;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.Space;
import dev.sheaf.topology.store.State;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** What a client's command has done so far. The shard takes all of it, or none. */
final class Draft {
  private record Edit(Held collection, byte[] key, byte @Nullable [] now, Optional<Copy> news) {}

  private final State state;
  private final Overlay store;
  private final List<Edit> edits = new ArrayList<>();
  private long bytes;

  Draft(State state) {
    this.state = state;
    this.store = new Overlay(state);
  }

  /** The shard as it would be, with its indexes. */
  KeyValues store() {
    return store;
  }

  int documents() {
    return edits.size();
  }

  /** Of the documents before and after. */
  long bytes() {
    return bytes;
  }

  /** Null stands for no document. */
  void replace(Held collection, byte[] key, byte @Nullable [] old, byte @Nullable [] now) {
    Edit edit = new Edit(collection, key, now, newsOf(collection, key, old, now));
    for (IndexSpec index : collection.layout().indexes()) {
      IndexEntries.update(collection.layout(), index, key, old, now, store);
    }
    if (now == null) store.delete(key);
    else store.put(key, now);
    edits.add(edit);
    bytes += (old == null ? 0L : old.length) + (now == null ? 0 : now.length);
  }

  void commit(int shard, Outbox outbox) {
    record Home(int collection, int shard) {}
    Map<Home, List<Copy>> news = new LinkedHashMap<>();
    for (Edit edit : edits) {
      if (edit.now() == null) state.delete(edit.key());
      else state.put(edit.key(), edit.now());
      Optional<Copy> copy = edit.news();
      if (copy.isEmpty()) continue;
      int home = edit.collection().entry().homeOf(copy.get().id());
      news.computeIfAbsent(new Home(edit.collection().id(), home), none -> new ArrayList<>())
          .add(copy.get());
    }
    news.forEach(
        (home, copies) -> {
          long seen = state.number(Space.HOME_SEEN.key(home.collection(), home.shard()));
          for (List<Copy> batch : Batches.of(copies, Copy::bytes)) {
            outbox.send(home.shard(), new Note(home.collection(), shard, seen, batch));
          }
        });
  }

  /** What the id's home must learn, so that the source's next record still replaces this one. */
  private static Optional<Copy> newsOf(
      Held collection, byte[] key, byte @Nullable [] old, byte @Nullable [] now) {
    if (collection.entry().source() == null) return Optional.empty();
    BsonDocument before = old == null ? null : IdMemory.summaryOf(collection, old);
    BsonDocument after = now == null ? null : IdMemory.summaryOf(collection, now);
    if (!collection.tracksIds() || Objects.equals(before, after)) return Optional.empty();
    return Optional.of(
        new Copy(key, after != null ? after : requireNonNull(before), after != null));
  }
}
