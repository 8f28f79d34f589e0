package dev.sheaf.topology.machine;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.scan.Matches;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.command.CatalogCommand;
import dev.sheaf.topology.command.Outbox;
import dev.sheaf.topology.command.SourceCommand.Change;
import dev.sheaf.topology.command.SourceCommand.Copy;
import dev.sheaf.topology.command.SourceCommand.Origin;
import dev.sheaf.topology.command.SourceCommand.Place;
import dev.sheaf.topology.command.SourceCommand.Placed;
import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.definition.Fields;
import dev.sheaf.topology.definition.UnavailableValues;
import dev.sheaf.topology.kafka.Topics;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.Space;
import dev.sheaf.topology.store.State;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Stores a source's records on the shard that owns their documents, or rejects them. */
final class SourceDocuments {
  private final int shard;
  private final State state;
  private final Outbox outbox;
  private final Edits edits;
  private final Rejections rejections;

  SourceDocuments(int shard, State state, Outbox outbox, Edits edits) {
    this.shard = shard;
    this.state = state;
    this.outbox = outbox;
    this.edits = edits;
    this.rejections = new Rejections(state, outbox);
  }

  /** A record that came straight from its reader. */
  void apply(Held held, Origin origin, Change change) {
    byte[] document = change.document();
    if (change.deletes()) {
      deleteAll(held, Fields.idOf(document));
      return;
    }
    byte[] storedKey = held.layout().place(document).storedKey();
    byte[] old = held.versionPath().isPresent() ? state.get(storedKey) : null;
    if (old != null && IdMemory.isOlder(held.versionOf(document), held.versionOf(old))) return;
    store(held, origin, new Placed(change.offset(), storedKey, document, false));
  }

  /** Records that came through their ids' home. */
  void place(Held held, Place place) {
    List<Placed> refused = new ArrayList<>();
    for (Placed change : place.changes()) {
      byte[] document = change.document();
      if (document == null) {
        // A client's news of it may reach the home after the delete, and bring its version back.
        if (held.versionPath().isPresent()) {
          edits.news().add(held, change.storedKey(), state.get(change.storedKey()), null);
        }
        put(held, change, null);
      } else if (!store(held, place.origin(), change)) {
        refused.add(change);
      }
    }
    state.write(Space.HOME_SEEN.key(held.id(), place.home()), new State.Count(place.sentAt()));
    // Or else the home would skip later records for being older than one that was never stored.
    refused.forEach(change -> edits.news().add(held, inPlaceOf(held, change)));
  }

  private Copy inPlaceOf(Held held, Placed refused) {
    byte[] stored = state.get(refused.storedKey());
    byte[] document = stored != null ? stored : requireNonNull(refused.document());
    return new Copy(refused.storedKey(), IdMemory.summaryOf(held, document), stored != null);
  }

  private void deleteAll(Held held, BsonValue id) {
    Filter byId = Filter.parse(new BsonDocument("_id", new BsonDocument("$eq", id)));
    byte[] after = null;
    do {
      Matches.Found found =
          Matches.next(
              held.queryable(),
              held.layout().ownedKeys(shard),
              state,
              byId,
              after,
              Integer.MAX_VALUE,
              Deadline.never());
      found.storedKeys().forEach(key -> edits.putKnown(held, key, null));
      after = found.resumeAfter();
    } while (after != null);
  }

  /** False if it is rejected. */
  private boolean store(Held held, Origin origin, Placed change) {
    byte[] storedKey = change.storedKey();
    byte[] sent = requireNonNull(change.document());
    boolean isPartial = requireNonNull(held.entry().source()).awaitsStored(sent);
    byte[] document = isPartial ? UnavailableValues.filled(sent, state.get(storedKey)) : sent;
    try {
      DocumentLimit.HIGHEST.check(document);
      for (IndexSpec index : held.layout().indexes()) check(held, index, storedKey, document);
    } catch (Refusal unfit) {
      rejections.add(held, origin, change.offset(), sent, unfit);
      if (change.rekeys()) edits.announceLoss(held, storedKey, sent);
      return false;
    }
    put(held, change, document);
    return true;
  }

  private void put(Held held, Placed change, byte @Nullable [] document) {
    if (change.rekeys()) edits.putRekeyed(held, change.storedKey(), document);
    else edits.putKnown(held, change.storedKey(), document);
  }

  /**
   * A record comes only once, so a build yields to it. That is too late once this shard has
   * reported its part done, since the catalog may have completed the index by now.
   */
  private void check(Held held, IndexSpec index, byte[] storedKey, byte[] document) {
    try {
      Constraints.check(held.layout(), index, state, storedKey, document);
    } catch (Refusal unfit) {
      Optional<CollectionEntry.Build> build = held.entry().buildOf(index.id());
      boolean walked =
          state
              .read(Space.BUILD.key(held.id(), index.id()), State.Walked.class)
              .filter(walk -> Arrays.equals(walk.upTo(), KeySpace.DOCUMENTS.end(held.id())))
              .isPresent();
      if (build.isEmpty() || walked) throw unfit;
      outbox.send(Topics.CATALOG, new CatalogCommand.Fail(build.get().operation(), unfit.toBson()));
    }
  }
}
