package dev.sheaf.topology.machine;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.layout.Placement;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.scan.Matches;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.topology.command.Batches;
import dev.sheaf.topology.command.CatalogCommand;
import dev.sheaf.topology.command.SourceCommand;
import dev.sheaf.topology.command.SourceCommand.Account;
import dev.sheaf.topology.command.SourceCommand.Change;
import dev.sheaf.topology.command.SourceCommand.Copy;
import dev.sheaf.topology.command.SourceCommand.Note;
import dev.sheaf.topology.command.SourceCommand.Origin;
import dev.sheaf.topology.command.SourceCommand.Place;
import dev.sheaf.topology.command.SourceCommand.Placed;
import dev.sheaf.topology.command.SourceCommand.Take;
import dev.sheaf.topology.command.SourceCommand.Unusable;
import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.definition.Fields;
import dev.sheaf.topology.kafka.Topics;
import dev.sheaf.topology.machine.IdMemory.Whereabouts;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.Space;
import dev.sheaf.topology.store.State;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/** Applies a source's records on one shard. {@link SourceCommand} says how each is taken once. */
public final class SourceChanges {
  /** A source partition that was read up to {@code through}, but for {@code skipped} offsets. */
  public record Ledger(long through, long skipped) {}

  private final int shard;
  private final State state;
  private final Outbox outbox;
  private final IdMemory memory;
  private final Rejections rejections;

  SourceChanges(int shard, State state, Outbox outbox) {
    this.shard = shard;
    this.state = state;
    this.outbox = outbox;
    this.memory = new IdMemory(state);
    this.rejections = new Rejections(state, outbox);
  }

  void apply(SourceCommand command, long offset) {
    Held held = state.collection(command.collection());
    if (held == null) return;
    if (command instanceof Take take) {
      new Batch(held, take.origin(), offset).take(take);
    } else if (command instanceof Place place) {
      new Batch(held, place.origin(), offset).place(place);
    } else if (command instanceof Account account) {
      account(held, account);
    } else {
      memory.take((Note) command);
    }
  }

  private void account(Held held, Account account) {
    byte[] key = keyOf(Space.LEDGER, account.origin());
    Optional<Ledger> stored = state.read(key, Ledger.class);
    if (account.previous() > stored.map(Ledger::through).orElse(0L)) return;
    Ledger before = stored.orElse(new Ledger(account.from(), 0));
    for (Unusable record : account.unusable()) {
      if (record.offset() >= before.through()) rejections.add(held, account.origin(), record);
    }
    long gap = Math.max(0, account.from() - before.through());
    state.write(
        key, new Ledger(Math.max(before.through(), account.through()), before.skipped() + gap));
  }

  private static byte[] keyOf(Space space, Origin origin) {
    return space
        .key(origin.collection())
        .unsigned(origin.partition(), Integer.BYTES)
        .bytes(origin.topicId().getBytes(US_ASCII))
        .build();
  }

  /** The work of one command. */
  private final class Batch {
    private final Held held;
    private final Origin origin;
    private final long offset;

    private final Map<Integer, List<Placed>> onward = new TreeMap<>();

    Batch(Held held, Origin origin, long offset) {
      this.held = held;
      this.origin = origin;
      this.offset = offset;
    }

    void take(Take take) {
      byte[] key = keyOf(Space.TAKEN, origin);
      long taken = state.number(key);
      if (take.previous() > taken || take.through() <= taken) return;
      for (Change change : take.direct()) {
        if (change.offset() >= taken) applyHere(change);
      }
      for (Change change : take.tracked()) {
        if (change.offset() >= taken) route(change);
      }
      onward.forEach(
          (to, changes) -> {
            for (List<Placed> batch : Batches.of(changes, Placed::bytes)) {
              outbox.send(to, new Place(origin, shard, offset, batch));
            }
          });
      state.write(key, new State.Count(take.through()));
    }

    void place(Place place) {
      List<Placed> refused = new ArrayList<>();
      for (Placed change : place.changes()) {
        byte[] document = change.document();
        if (document == null) {
          state.delete(change.storedKey());
        } else if (!store(change.offset(), change.storedKey(), document)) {
          refused.add(change);
        }
      }
      state.write(Space.HOME_SEEN.key(held.id(), place.home()), new State.Count(place.sentAt()));
      // Or else the home would skip later records for being older than one that was never stored.
      for (List<Copy> truth :
          Batches.of(refused.stream().map(this::inPlaceOf).toList(), Copy::bytes)) {
        outbox.send(place.home(), new Note(held.id(), shard, place.sentAt(), truth));
      }
    }

    private Copy inPlaceOf(Placed refused) {
      byte[] stored = state.get(refused.storedKey());
      byte[] document = stored != null ? stored : requireNonNull(refused.document());
      return new Copy(refused.storedKey(), IdMemory.summaryOf(held, document), stored != null);
    }

    private void applyHere(Change change) {
      byte[] document = change.document();
      if (change.deletes()) {
        deleteAll(Fields.idOf(document));
        return;
      }
      byte[] storedKey = held.layout().place(document).storedKey();
      byte[] old = held.versionPath().isPresent() ? state.get(storedKey) : null;
      if (old != null && IdMemory.isOlder(held.versionOf(document), held.versionOf(old))) return;
      store(change.offset(), storedKey, document);
    }

    private void deleteAll(BsonValue id) {
      Filter byId = Filter.parse(new BsonDocument("_id", new BsonDocument("$eq", id)));
      byte[] after = null;
      do {
        Matches.Found found =
            Matches.next(
                held.queryable(), shard, state, byId, after, Integer.MAX_VALUE, Deadline.never());
        found.storedKeys().forEach(state::delete);
        after = found.resumeAfter();
      } while (after != null);
    }

    private void route(Change change) {
      byte[] document = change.document();
      BsonValue id = Fields.idOf(document);
      List<Whereabouts> known = memory.recall(held.id(), id);
      if (change.deletes()) {
        known.forEach(old -> send(old.shard(), new Placed(change.offset(), old.storedKey(), null)));
        if (!known.isEmpty()) memory.remember(held.id(), id, List.of());
        return;
      }
      BsonValue version = held.versionOf(document);
      if (known.stream().anyMatch(old -> old.isNewerThan(version))) return;
      try {
        Constraints.checkIndexable(held.queryable(), document); // Before the old copy is given up.
      } catch (Refusal unfit) {
        reject(change.offset(), document, unfit);
        return;
      }
      Placement place = held.layout().place(document);
      for (Whereabouts old : known) {
        if (!old.isAt(place)) send(old.shard(), new Placed(change.offset(), old.storedKey(), null));
      }
      send(place.shard(), new Placed(change.offset(), place.storedKey(), document));
      memory.remember(
          held.id(),
          id,
          List.of(new Whereabouts(place.shard(), place.storedKey(), version, offset)));
    }

    private void send(int to, Placed change) {
      onward.computeIfAbsent(to, none -> new ArrayList<>()).add(change);
    }

    /** False if it is rejected. */
    private boolean store(long recordOffset, byte[] storedKey, byte[] document) {
      for (IndexSpec index : held.layout().indexes()) {
        try {
          Constraints.check(held.layout(), index, state, storedKey, document);
        } catch (Refusal unfit) {
          if (failsBuild(index, unfit)) continue;
          reject(recordOffset, document, unfit);
          return false;
        }
      }
      state.put(storedKey, document);
      return true;
    }

    /**
     * A record comes only once, so a build yields to it. That is too late once this shard has
     * reported its part done, since the catalog may have completed the index by now.
     */
    private boolean failsBuild(IndexSpec index, Refusal unfit) {
      Optional<CollectionEntry.Build> build = held.entry().buildOf(index.id());
      boolean walked =
          state
              .read(Space.BUILD.key(held.id(), index.id()), State.Walked.class)
              .filter(walk -> Arrays.equals(walk.upTo(), KeySpace.DOCUMENTS.end(held.id())))
              .isPresent();
      if (build.isEmpty() || walked) return false;
      outbox.send(
          Topics.CATALOG,
          new CatalogCommand.ReportProgress(build.get().operation(), shard, 0, unfit.toBson()));
      return true;
    }

    private void reject(long recordOffset, byte[] document, Refusal unfit) {
      byte[] json = JsonWriter.bytesOf(new RawBsonDocument(document));
      rejections.add(held, origin, Unusable.of(recordOffset, unfit.detail(), null, json));
    }
  }
}
