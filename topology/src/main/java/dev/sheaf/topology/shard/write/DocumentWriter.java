package dev.sheaf.topology.shard.write;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.topology.log.ChangeEvent;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.metadata.SourceStamp;
import dev.sheaf.topology.shard.outbox.RowBatcher;
import dev.sheaf.topology.shard.view.ViewBacklog;
import dev.sheaf.topology.shard.view.ViewFeed;
import dev.sheaf.topology.shard.view.ViewRows;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Changes a shard's documents, and passes each change on to views, copies, home shards and change
 * listeners. The rows and directory updates of one command are buffered until {@link #flush}.
 */
public final class DocumentWriter {
  /**
   * Sends changes on to the collection's views, and to the recipient of a copy that is under way.
   */
  public interface Forwarder {
    /** Passes on a change to a document or to a view's group state. Null means no value. */
    void pass(
        CollectionMetadata collection, byte[] key, byte @Nullable [] old, byte @Nullable [] now);

    void passStamp(CollectionMetadata collection, byte[] key);

    void passTombstone(CollectionMetadata collection, byte[] key, byte[] tombstone);

    void flush();
  }

  /** The parts of the shard that follow its changes. */
  public record Followers(
      ViewFeed views,
      ViewRows viewRows,
      ViewBacklog backlog,
      Forwarder forwarder,
      RowBatcher rowBatcher) {}

  private final int shard;
  private final MachineState state;
  private final Outbox outbox;
  private final Turn turn;
  private final ViewBacklog backlog;
  private final RowBatcher batcher;
  private final ViewRows viewRows;
  private final ViewFeed views;
  private final Forwarder forwarder;
  private final IdDirectoryUpdates updates;

  public DocumentWriter(
      int shard, MachineState state, Outbox outbox, Turn turn, Followers followers) {
    this.shard = shard;
    this.state = state;
    this.outbox = outbox;
    this.turn = turn;
    this.backlog = followers.backlog();
    this.batcher = followers.rowBatcher();
    this.viewRows = followers.viewRows();
    this.views = followers.views();
    this.forwarder = followers.forwarder();
    this.updates = new IdDirectoryUpdates(state, outbox);
  }

  public Forwarder forwarder() {
    return forwarder;
  }

  public Turn turn() {
    return turn;
  }

  public ViewRows viewRows() {
    return viewRows;
  }

  public ViewFeed views() {
    return views;
  }

  public ViewBacklog backlog() {
    return backlog;
  }

  public IdDirectoryUpdates directoryUpdates() {
    return updates;
  }

  /** Refuses a write that was routed by an old chunk map, and defers one that must wait. */
  public CollectionMetadata writable(WriteCommand.Target target) {
    CollectionMetadata metadata = state.collection(target.collection());
    if (metadata == null || metadata.layout().chunks().epochOf(shard) != target.epoch()) {
      throw WriteCommand.Target.outdated();
    }
    if (!metadata.entry().isWritableOn(shard) || backlog.holdsUp(metadata) || isLocked(metadata)) {
      throw Outcome.deferral();
    }
    return metadata;
  }

  /** Whether the sequencer has locked the collection here, while it decides a batch of records. */
  public boolean isLocked(CollectionMetadata collection) {
    return collection.tracksIds()
        && state.get(KeyPrefix.LOCKED.key(collection.id()).build()) != null;
  }

  /**
   * Writes a change by a client or by expiry, and tells the id's home shard. A null document
   * deletes.
   */
  public void put(CollectionMetadata collection, byte[] key, byte @Nullable [] document) {
    put(collection, key, document, UnaryOperator.identity());
  }

  void put(
      CollectionMetadata collection,
      byte[] key,
      byte @Nullable [] document,
      UnaryOperator<ChangeEvent> label) {
    if (collection.tracksIds()) updates.add(collection, key, state.get(key), document);
    putKnown(collection, key, document, label);
  }

  /** Writes a change that no home shard needs to be told of: a source's record or a view's row. */
  public void putKnown(CollectionMetadata collection, byte[] key, byte @Nullable [] value) {
    putKnown(collection, key, value, UnaryOperator.identity());
  }

  private void putKnown(
      CollectionMetadata collection,
      byte[] key,
      byte @Nullable [] value,
      UnaryOperator<ChangeEvent> label) {
    outbox.willWrite(collection.layout(), key, value);
    if (collection.entry().changes() && KeySpace.DOCUMENTS.holds(key)) {
      announce(collection, state.get(key), value, label);
    }
    putUnannounced(collection, key, value);
  }

  /** Sends a change event, if the collection has them turned on. Null means no document. */
  public void announce(
      CollectionMetadata collection, byte @Nullable [] old, byte @Nullable [] now) {
    announce(collection, old, now, UnaryOperator.identity());
  }

  private void announce(
      CollectionMetadata collection,
      byte @Nullable [] old,
      byte @Nullable [] now,
      UnaryOperator<ChangeEvent> label) {
    if (!collection.entry().changes() || Arrays.equals(old, now)) return;
    ChangeEvent change;
    if (now == null) {
      change = ChangeEvent.deleted(requireNonNull(old), turn.isSecondLevel());
    } else if (old == null) {
      change = ChangeEvent.inserted(now);
    } else {
      change = ChangeEvent.updated(now, turn.isSecondLevel() ? old : null);
    }
    outbox.announce(collection.entry().lineage(), label.apply(change));
  }

  /**
   * Writes one half of a shard key change that came straight from the home shard. Listeners get one
   * update, since a delete and an insert from two shards could reach them in either order.
   */
  public void putRekeyed(CollectionMetadata collection, byte[] key, byte @Nullable [] document) {
    if (document != null && collection.entry().changes()) {
      outbox.announce(collection.entry().lineage(), ChangeEvent.updated(document, null));
    }
    putUnannounced(collection, key, document);
  }

  public void putUnannounced(CollectionMetadata collection, byte[] key, byte @Nullable [] value) {
    if (collection.entry().isFollowed()) forwarder.pass(collection, key, state.get(key), value);
    store(key, value);
  }

  /** Records which source record a document came from. Call it just after storing the document. */
  public void stamp(CollectionMetadata collection, byte[] key, @Nullable SourceStamp stamp) {
    if (stamp == null) return;
    state.write(KeyPrefix.STAMP.beside(key), stamp);
    forwarder.passStamp(collection, key);
  }

  /** Writes a change to a reshard's successor. Only the id's home shard is told of it. */
  public void putCopy(CollectionMetadata successor, byte[] key, byte @Nullable [] document) {
    if (successor.tracksIds()) updates.add(successor, key, state.get(key), document);
    store(key, document);
  }

  /** Writes a change without passing it on. Deleting a document also deletes its source stamp. */
  public void store(byte[] key, byte @Nullable [] value) {
    if (value != null) {
      state.put(key, value);
      return;
    }
    state.delete(key);
    if (KeySpace.DOCUMENTS.holds(key) && state.get(KeyPrefix.STAMP.beside(key)) != null) {
      state.delete(KeyPrefix.STAMP.beside(key));
    }
  }

  public void flush() {
    views.flush();
    batcher.send(null);
    backlog.flush();
    forwarder.flush();
    updates.flush();
  }
}
