package dev.sheaf.topology.shard.ingest;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.SourcePosition;
import dev.sheaf.topology.statemachine.ResumableWalk;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/** Where a shard keeps how far it has come in each partition of a source. */
public final class SourcePositions {
  private static final int TOPIC_ID_START = KeySpace.PREFIX_BYTES + Integer.BYTES;

  private SourcePositions() {}

  static KeyBuilder keyOf(KeyPrefix space, int collection, Origin origin) {
    return space
        .key(collection)
        .unsigned(origin.partition(), Integer.BYTES)
        .bytes(origin.topicId().getBytes(US_ASCII));
  }

  /** The offset below which the shard has taken every record for the chunks that it owns now. */
  public static long taken(
      MachineState state, CollectionMetadata collection, KeyPrefix space, Origin origin) {
    long floor = collection.entry().floorOf(origin.topicId(), origin.partition());
    return Math.max(floor, state.number(keyOf(space, collection.id(), origin).build()));
  }

  public static void note(
      MachineState state,
      CollectionMetadata collection,
      KeyPrefix space,
      Origin origin,
      long through) {
    state.write(
        keyOf(space, collection.id(), origin).build(), new MachineState.StoredCount(through));
  }

  /**
   * For each source partition, the offset after the last record that this shard has taken, queued
   * or entered in a ledger.
   */
  public static List<SourcePosition> reached(MachineState state, CollectionMetadata collection) {
    ToLongFunction<byte[]> count =
        value -> RecordCodec.decode(value, MachineState.StoredCount.class).value();
    return SourcePosition.furthest(
        SourcePosition.furthest(
            positionsIn(state, KeyPrefix.TAKEN.of(collection.id()), count),
            positionsIn(state, KeyPrefix.ENQUEUED.of(collection.id()), count)),
        positionsIn(
            state,
            KeyPrefix.LEDGER.of(collection.entry().lineage()),
            value -> RecordCodec.decode(value, ShardIngest.Ledger.class).through()));
  }

  private static List<SourcePosition> positionsIn(
      MachineState state, KeyRange keys, ToLongFunction<byte[]> offsetOf) {
    List<SourcePosition> positions = new ArrayList<>();
    try (KeyValueIterator entries = state.scan(keys.from(), keys.to(), false)) {
      while (entries.next()) {
        byte[] key = entries.key();
        positions.add(
            new SourcePosition(
                readingIdIn(key),
                ByteBuffer.wrap(key).getInt(KeySpace.PREFIX_BYTES),
                offsetOf.applyAsLong(entries.value())));
      }
    }
    return positions;
  }

  /** Deletes the positions of retries, and of the readings before a rewind. */
  public static void forgetOtherReadings(MachineState state, CollectionEntry entry) {
    KeyRanges keys =
        KeyRanges.union(
            List.of(
                KeyPrefix.TAKEN.of(entry.id()),
                KeyPrefix.ENQUEUED.of(entry.id()),
                KeyPrefix.LEDGER.of(entry.lineage())));
    ResumableWalk.over(
        state,
        keys,
        new byte[0],
        () -> false,
        position -> {
          if (!entry.reading().owns(readingIdIn(position.key()))) state.delete(position.key());
        });
  }

  private static String readingIdIn(byte[] key) {
    return new String(key, TOPIC_ID_START, key.length - TOPIC_ID_START, US_ASCII);
  }
}
