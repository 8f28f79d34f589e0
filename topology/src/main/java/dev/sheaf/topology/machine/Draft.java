package dev.sheaf.topology.machine;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.IndexEntries;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.command.Batches;
import dev.sheaf.topology.command.SourceCommand.Copy;
import dev.sheaf.topology.command.SourceCommand.Note;
import dev.sheaf.topology.definition.Fields;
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
  private record Edit(Held collection, byte[] key, byte @Nullable [] old, byte @Nullable [] now) {}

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
    for (IndexSpec index : collection.layout().indexes()) {
      IndexEntries.update(collection.layout(), index, key, old, now, store);
    }
    if (now == null) store.delete(key);
    else store.put(key, now);
    edits.add(new Edit(collection, key, old, now));
    bytes += (old == null ? 0L : old.length) + (now == null ? 0 : now.length);
  }

  void commit(int shard, Outbox outbox) {
    record Home(int collection, int shard) {}
    Map<Home, List<Copy>> news = new LinkedHashMap<>();
    for (Edit edit : edits) {
      if (edit.now() == null) state.delete(edit.key());
      else state.put(edit.key(), edit.now());
      Optional<Copy> copy = newsOf(edit);
      if (copy.isEmpty()) continue;
      int home = edit.collection().entry().homeOf(copy.get().id());
      news.computeIfAbsent(new Home(edit.collection().id(), home), none -> new ArrayList<>())
          .add(copy.get());
    }
    news.forEach(
        (home, copies) -> {
          long seen = state.number(Space.HOME_SEEN.key(home.collection(), home.shard()));
          for (List<Copy> batch : Batches.of(copies, Draft::bytesOf)) {
            outbox.send(home.shard(), new Note(home.collection(), shard, seen, batch));
          }
        });
  }

  /** What the id's home must learn, so that the source's next record still replaces this one. */
  private static Optional<Copy> newsOf(Edit edit) {
    if (!edit.collection().tracksIds()) return Optional.empty();
    BsonDocument before = summaryOf(edit.collection(), edit.old());
    BsonDocument after = summaryOf(edit.collection(), edit.now());
    if (Objects.equals(before, after)) return Optional.empty();
    return Optional.of(
        new Copy(edit.key(), after != null ? after : requireNonNull(before), after != null));
  }

  private static @Nullable BsonDocument summaryOf(Held collection, byte @Nullable [] document) {
    if (document == null) return null;
    BsonDocument summary = new BsonDocument("_id", Fields.idOf(document));
    requireNonNull(collection.entry().source())
        .versionPath()
        .map(path -> Fields.at(document, path))
        .ifPresent(version -> summary.put("version", version));
    return summary;
  }

  private static long bytesOf(Copy copy) {
    return (long) copy.storedKey().length + Documents.bytesOf(copy.summary()).length;
  }
}
