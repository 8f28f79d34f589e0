package dev.sheaf.topology.machine;

import dev.sheaf.topology.command.Outbox;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.State;
import org.jspecify.annotations.Nullable;

/**
 * Changes a shard's documents, and passes each change on to whatever follows them. What one command
 * sends is gathered until {@link #flush}.
 */
final class Edits {
  private final State state;
  private final Outflow outflow;
  private final HomeNews news;

  Edits(int shard, State state, Outbox outbox) {
    this.state = state;
    this.outflow = new Outflow(shard, state, outbox);
    this.news = new HomeNews(state, outbox);
  }

  Outflow outflow() {
    return outflow;
  }

  HomeNews news() {
    return news;
  }

  /** A change by a client or by expiry. A null document deletes. */
  void put(Held collection, byte[] key, byte @Nullable [] document) {
    if (collection.tracksIds()) news.add(collection, key, state.get(key), document);
    putKnown(collection, key, document);
  }

  /** A change that no id's home need learn of: a source's, or a view's. */
  void putKnown(Held collection, byte[] key, byte @Nullable [] value) {
    if (Outflow.follows(collection)) outflow.pass(collection, key, state.get(key), value);
    store(key, value);
  }

  /** A change to a reshard's copy, which only the id's home follows. */
  void putCopy(Held successor, byte[] key, byte @Nullable [] document) {
    if (successor.tracksIds()) news.add(successor, key, state.get(key), document);
    store(key, document);
  }

  /** A change that nothing follows. */
  void store(byte[] key, byte @Nullable [] value) {
    if (value == null) state.delete(key);
    else state.put(key, value);
  }

  void flush() {
    outflow.flush();
    news.flush();
  }
}
