package dev.sheaf.topology.shard.schema;

import dev.sheaf.engine.layout.ExpiredEntries;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.SchemaCommand.ExpireStep;
import dev.sheaf.topology.shard.ingest.RejectedRecords;
import dev.sheaf.topology.shard.write.DocumentWriter;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.MachineState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Deletes, in steps, the documents that have outlived their collection's {@code retain} or a TTL
 * index.
 */
public final class Retention {
  private static final long LOOK_MILLIS = 10_000;

  /** The most keys that one step deletes. A step ends sooner if its turn does. */
  private static final int STEP_KEYS = 1000;

  private static final int STEP_BYTES = 4 << 20;

  private final int shard;
  private final MachineState state;
  private final Outbox outbox;
  private final DocumentWriter documents;
  private final Turn turn;

  /**
   * When each collection was last checked. A step counts as a check, so that a long expiry is not
   * started twice.
   */
  private final Map<Integer, Long> lookedAt = new HashMap<>();

  public Retention(
      int shard, MachineState state, Outbox outbox, DocumentWriter documents, Turn turn) {
    this.turn = turn;
    this.shard = shard;
    this.state = state;
    this.outbox = outbox;
    this.documents = documents;
  }

  /**
   * Starts an expiry for each collection that has expired documents, and erases old rejected
   * records. Returns whether there were any.
   */
  public boolean look(long time) {
    lookedAt.values().removeIf(last -> Math.abs(time - last) >= LOOK_MILLIS);
    boolean sent = false;
    for (CollectionMetadata metadata : state.collections().values()) {
      if (lookedAt.putIfAbsent(metadata.id(), time) != null) continue;
      List<ExpiredEntries> all = expiredIn(metadata, time);
      sent |= new RejectedRecords(state, turn).eraseOld(metadata.entry().lineage());
      for (ExpiredEntries expired : all) {
        try (KeyValueIterator entries =
            state.scan(expired.range().from(), expired.range().to(), false)) {
          if (!entries.next()) continue;
          outbox.send(shard, new ExpireStep(metadata.id(), entries.key()));
          sent = true;
        }
      }
    }
    return sent;
  }

  public void apply(ExpireStep step, long time) {
    CollectionMetadata metadata = state.collection(step.collection());
    if (metadata == null) return;
    ExpiredEntries expired =
        expiredIn(metadata, time).stream()
            .filter(each -> each.isIndexOf(step.from()))
            .findAny()
            .orElse(null);
    if (expired == null) return;
    lookedAt.put(metadata.id(), time);
    // Try again later. Expiry must not fill the view backlog, or clients' writes would wait.
    if (documents.isLocked(metadata)
        || (!documents.backlog().isEmpty() && metadata.entry().isFollowed())) {
      outbox.send(shard, step);
      return;
    }
    KeyRanges owned = metadata.layout().ownedKeys(shard);
    long bytes = 0;
    List<byte[]> entries =
        firstEntries(
            new KeyRange(
                Arrays.compareUnsigned(step.from(), expired.range().from()) > 0
                    ? step.from()
                    : expired.range().from(),
                expired.range().to()));
    for (int done = 0; done < entries.size(); done++) {
      if (done == STEP_KEYS || bytes >= STEP_BYTES || (done > 0 && turn.isSpent())) {
        outbox.send(shard, new ExpireStep(metadata.id(), entries.get(done)));
        return;
      }
      byte[] key = expired.storedKeyOf(entries.get(done));
      // Skip a chunk that is still being moved here. Its donor sends the deletes.
      if (!owned.contains(key)) continue;
      // A document with several dates has gone with the first of its entries.
      byte[] document = state.get(key);
      if (document == null) continue;
      bytes += document.length;
      documents.put(metadata, key, null);
    }
  }

  /**
   * The range's first keys: one more than a step deletes, which shows where the next step starts.
   */
  private List<byte[]> firstEntries(KeyRange range) {
    List<byte[]> keys = new ArrayList<>();
    if (range.isEmpty()) return keys;
    try (KeyValueIterator entries = state.scan(range.from(), range.to(), false)) {
      while (keys.size() <= STEP_KEYS && entries.next()) keys.add(entries.key());
    }
    return keys;
  }

  /** Nothing while this shard is holding writes. */
  private List<ExpiredEntries> expiredIn(CollectionMetadata metadata, long time) {
    return metadata.entry().isWritableOn(shard) ? metadata.queryable().expiredAt(time) : List.of();
  }
}
