package dev.sheaf.topology.machine;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.Placement;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.scan.Matches;
import dev.sheaf.engine.update.Update;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.command.WriteCommand.Modification;
import dev.sheaf.topology.command.WriteCommand.Modified;
import dev.sheaf.topology.definition.Fields;
import dev.sheaf.topology.store.Held;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Drafts one update or delete on one shard, and counts what it does. */
final class Modifier {
  private final int shard;
  private final Held collection;
  private final Draft draft;
  private final Modification asked;
  private final Deadline deadline;
  private final Filter filter;
  private final Optional<Update> update;
  private long matched;
  private long modified;
  private @Nullable BsonDocument upserted;

  Modifier(int shard, Held collection, Draft draft, Modification asked, Deadline deadline) {
    this.shard = shard;
    this.collection = collection;
    this.draft = draft;
    this.asked = asked;
    this.deadline = deadline;
    this.filter = Filter.parse(asked.filter());
    this.update = asked.parseUpdate(filter, deadline);
  }

  /**
   * Modifies up to {@code documents} matches past a stored key, or fewer if the draft reaches
   * {@code bytes}. Gives the key to go on after, or null if it is through.
   */
  byte @Nullable [] step(byte @Nullable [] after, SweptKeys swept, int documents, long bytes) {
    int limit = asked.multi() ? documents : 1;
    Matches.Found found =
        Matches.next(
            collection.queryable(),
            swept.leftOf(collection.layout(), shard),
            draft.store(),
            filter,
            after,
            limit,
            deadline);
    for (byte[] key : found.storedKeys()) {
      deadline.check();
      byte[] document = requireNonNull(draft.store().get(key));
      if (swept.hadUnderOtherKey(collection.layout(), document)) continue;
      modify(key, document);
      if (!asked.multi()) return null;
      if (draft.bytes() >= bytes) return key;
    }
    if (found.resumeAfter() == null && matched == 0 && asked.upsertId() != null) {
      upsert(new BsonInt64(asked.upsertId()));
    }
    return found.resumeAfter();
  }

  void modifyIfMatches(byte[] key) {
    byte[] document = draft.store().get(key);
    if (document != null && filter.matcher(deadline).matches(document)) modify(key, document);
  }

  Modified result(byte @Nullable [] resumeAfter) {
    return new Modified(matched, modified, upserted, resumeAfter);
  }

  private void modify(byte[] key, byte[] old) {
    matched++;
    byte[] now = update.isPresent() ? update.get().apply(old, asked.time()) : null;
    if (Arrays.equals(old, now)) return;
    if (now != null) {
      asked.documentLimit().check(now);
      // By value, since two values can share a hash and so a stored key.
      for (FieldPath path : keyPaths()) checkKept(path, Fields.keyAt(old, path), now);
      collection.layout().place(now); // An array on the way to a key reads as null, but is refused.
      Constraints.check(collection.layout(), draft.store(), key, now);
    }
    draft.replace(collection, key, old, now);
    modified++;
  }

  private void upsert(BsonValue spareId) {
    byte[] made = update.orElseThrow().upsert(asked.time());
    byte[] document = Fields.hasId(made) ? made : Fields.withId(made, spareId);
    asked.documentLimit().check(document);
    for (Filter.Equality named : filter.equalities()) {
      if (keyPaths().contains(named.path())) checkKept(named.path(), named.value(), document);
    }
    Placement place = collection.layout().place(document);
    if (place.shard() != shard) throw keyChange(collection.layout().key().pattern());
    Constraints.checkNew(collection.layout(), draft.store(), place.storedKey(), document);
    draft.replace(collection, place.storedKey(), null, document);
    upserted = new BsonDocument("_id", Fields.idOf(document));
  }

  private List<FieldPath> keyPaths() {
    return collection.layout().key().pattern().paths();
  }

  private static void checkKept(FieldPath path, BsonValue value, byte[] document) {
    if (!Values.equal(value, Fields.keyAt(document, path))) throw keyChange("'" + path + "'");
  }

  private static Refusal keyChange(Object field) {
    return Refusal.badRequest(
        "immutable_field",
        ("The update would change the shard key %s. Keep its value, in a replacement too, or delete"
                + " the document and insert a new one.")
            .formatted(field));
  }
}
