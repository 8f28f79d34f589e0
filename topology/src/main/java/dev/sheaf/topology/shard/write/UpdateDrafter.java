package dev.sheaf.topology.shard.write;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.CollectionLayout.DocumentLocation;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.projection.Projection;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.scan.WriteTargets;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.update.Update;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import dev.sheaf.engine.vector.ValueHashes;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.log.WriteCommand.Modification;
import dev.sheaf.topology.log.WriteCommand.Modified;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.store.CollectionMetadata;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** Drafts one update or delete on one shard, and counts what it does. */
final class UpdateDrafter {
  private final int shard;
  private final CollectionMetadata collection;
  private final Modification asked;
  private final VisitedKeys swept;
  private final Deadline deadline;
  private final Filter filter;
  private final Optional<Update> update;
  private @Nullable WriteTargets matches;

  UpdateDrafter(
      int shard,
      CollectionMetadata collection,
      Modification asked,
      VisitedKeys swept,
      Deadline deadline) {
    this.shard = shard;
    this.collection = collection;
    this.asked = asked;
    this.swept = swept;
    this.deadline = deadline;
    this.filter = asked.parseFilter();
    this.update = asked.parseUpdate(filter, deadline);
  }

  /**
   * Resumes from {@code before}, and modifies at most {@code documents} more matches.
   *
   * @param searched says when to stop looking for matches
   * @param enough says when to stop modifying them
   */
  Modified step(
      WriteDraft draft,
      Modified before,
      int documents,
      BooleanSupplier searched,
      BooleanSupplier enough) {
    WriteTargets.TargetBatch found =
        matches()
            .next(draft.store(), before.resumeAfter(), asked.multi() ? documents : 1, searched);
    long matched = before.matched();
    long modified = before.modified();
    byte[] last = null;
    for (byte[] key : found.storedKeys()) {
      if (last != null && enough.getAsBoolean()) return new Modified(matched, modified, null, last);
      deadline.check();
      last = key;
      byte[] document = requireNonNull(draft.store().get(key));
      if (swept.hadUnderOtherKey(collection.layout(), document)) continue;
      matched++;
      if (modify(draft, key, document)) modified++;
      if (!asked.multi()) return new Modified(matched, modified, null, null);
    }
    if (found.resumeAfter() == null && matched == 0 && asked.upsertId() != null) {
      return new Modified(0, 0, idOnly(upsert(draft, asked.upsertId())), null);
    }
    return new Modified(matched, modified, null, found.resumeAfter());
  }

  Modified modifyIfMatches(WriteDraft draft, byte[] key) {
    byte[] document = draft.store().get(key);
    if (document == null || !filter.matcher(deadline).matches(document)) return Modified.NOTHING;
    return new Modified(1, modify(draft, key, document) ? 1 : 0, null, null);
  }

  WriteCommand.ModifiedDocument findAndModify(
      WriteDraft draft, WriteCommand.FindAndModify command) {
    Collation collation = Collation.parse(asked.collation());
    byte[] key =
        command.storedKey() != null
            ? command.storedKey()
            : matches().first(draft.store(), SortOrder.parse(command.sort(), collation));
    byte[] old = key == null ? null : draft.store().get(key);
    Modified done = Modified.NOTHING;
    byte[] shown = null;
    if (key != null && old != null) {
      boolean hasMoved =
          command.storedKey() != null
              && !command.sort().isEmpty()
              && ValueHashes.ofKey(old) != command.digest();
      if (command.storedKey() == null) {
        done = new Modified(1, modify(draft, key, old) ? 1 : 0, null, null);
      } else if (!hasMoved) {
        done = modifyIfMatches(draft, key);
      }
      if (done.matched() > 0) shown = command.returnsNew() ? draft.store().get(key) : old;
    } else if (command.storedKey() == null && asked.upsertId() != null) {
      byte[] inserted = upsert(draft, asked.upsertId());
      done = new Modified(0, 0, idOnly(inserted), null);
      if (command.returnsNew()) shown = inserted;
    }
    if (shown == null) return new WriteCommand.ModifiedDocument(done, null);
    return new WriteCommand.ModifiedDocument(
        done,
        Documents.bytesOf(
            Projection.forFind(command.projection(), filter, collation)
                .apply(new RawBsonDocument(shown), deadline)));
  }

  private WriteTargets matches() {
    if (matches == null) {
      matches =
          new WriteTargets(
              collection.queryable(),
              swept.leftOf(collection.layout(), shard),
              filter,
              Hint.of(asked.hint()),
              deadline);
    }
    return matches;
  }

  boolean isById() {
    return asked.hint() == null
        && asked.collation() == null
        && filter.givenValues().stream().anyMatch(named -> named.path().equals(FieldPath.ID));
  }

  private static BsonDocument idOnly(byte[] document) {
    return new BsonDocument("_id", IdentityFields.idOf(document));
  }

  /** Updates or deletes one document. Returns whether it changed. */
  private boolean modify(WriteDraft draft, byte[] key, byte[] old) {
    byte[] now = update.isPresent() ? update.get().apply(old, asked.time()) : null;
    if (Arrays.equals(old, now)) return false;
    if (now != null) {
      asked.documentLimit().check(now);
      // Compare the shard key by value, since two values can share a hash and so a stored key.
      for (FieldPath path : keyPaths()) checkKept(path, IdentityFields.keyAt(old, path), now);
      collection.layout().place(now); // Refuses an array on a key's path, which reads as null.
      IndexConstraints.check(collection.layout(), draft.store(), key, now);
    }
    draft.replace(collection, key, old, now);
    if (update.isPresent() && !update.get().isReplacement()) draft.markPartial();
    return true;
  }

  /** Inserts the upsert's document, and returns it. */
  private byte[] upsert(WriteDraft draft, long spareId) {
    byte[] made =
        asked.inserted() != null
            ? Documents.bytesOf(asked.inserted())
            : update.orElseThrow().upsert(asked.time());
    byte[] document =
        IdentityFields.hasId(made)
            ? IdentityFields.withIdFirst(made)
            : IdentityFields.withId(made, new BsonInt64(spareId));
    asked.documentLimit().check(document);
    for (Filter.Equality named : filter.givenValues()) {
      if (keyPaths().contains(named.path())) checkKept(named.path(), named.value(), document);
    }
    DocumentLocation place = collection.layout().place(document);
    if (place.shard() != shard) throw keyChange(collection.layout().key().pattern());
    IndexConstraints.checkNew(collection.layout(), draft.store(), place.storedKey(), document);
    draft.replace(collection, place.storedKey(), null, document);
    return document;
  }

  private List<FieldPath> keyPaths() {
    return collection.layout().key().pattern().paths();
  }

  private static void checkKept(FieldPath path, BsonValue value, byte[] document) {
    if (!Values.equal(value, IdentityFields.keyAt(document, path))) {
      throw keyChange("'" + path + "'");
    }
  }

  private static Refusal keyChange(Object field) {
    return new Refusal(
        ErrorCode.IMMUTABLE_FIELD,
        ("The update would change the shard key %s. Keep its value, in a replacement too, or delete"
                + " the document and insert a new one.")
            .formatted(field));
  }
}
