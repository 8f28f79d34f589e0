package dev.sheaf.topology.shard.ingest;

import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.SourceCommand.Bequeath;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyExpiry;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.time.Duration;
import org.bson.BsonBinary;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Carries columns over a change of primary key. Debezium sends such a change as a delete and a
 * create, and the create may lack large columns. So the deleted document is stored on a shard where
 * the reader of the create looks for it.
 */
public final class CarriedColumns {
  /**
   * How long the deleted document is kept. The create may be in a partition that is read much
   * later.
   */
  private static final long KEPT_MILLIS = Duration.ofDays(7).toMillis();

  private CarriedColumns() {}

  public static byte[] keyOf(
      CollectionEntry collection, BsonValue formerId, BsonValue id, @Nullable BsonValue position) {
    return KeyPrefix.BEQUEST
        .key(collection.lineage())
        .value(formerId)
        .value(id)
        .value(position == null ? BsonNull.VALUE : position)
        .build();
  }

  public static int shardOf(CollectionEntry collection, byte[] key) {
    return collection.homeOf(new BsonBinary(key));
  }

  /**
   * Sends a deleted document to the shard that keeps it. Does nothing if the key or the document is
   * null.
   */
  static void leave(
      CollectionMetadata metadata,
      Outbox outbox,
      byte @Nullable [] key,
      byte @Nullable [] document) {
    if (key == null || document == null) return;
    outbox.send(shardOf(metadata.entry(), key), new Bequeath(metadata.id(), key, document));
  }

  static void keep(MachineState state, Bequeath carriedColumns, Turn turn) {
    state.write(carriedColumns.key(), carriedColumns);
    new KeyExpiry(state)
        .schedule(carriedColumns.key(), turn.time() + Math.min(KEPT_MILLIS, turn.keptMillis()));
  }
}
