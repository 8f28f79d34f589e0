package dev.sheaf.topology.shard.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Unusable;
import dev.sheaf.topology.log.WalkCommand;
import dev.sheaf.topology.metadata.Flows;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.SourcePosition;
import dev.sheaf.topology.statemachine.ResumableWalk;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.bson.BsonBinary;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * Queues unusable source records for the rejected topic, and lists them. Every one's offset stays
 * listed until it is retried or forgotten. What it quotes of the record is erased after a time, and
 * for all but the latest.
 */
public final class RejectedRecords {
  public static final int LISTED = 1_000;

  private static final int QUOTED_BYTES = 256;

  /**
   * {@code number} counts this shard's rejections for the collection, from 1. The first format
   * level has only the first four.
   *
   * @param reason empty once it has been erased
   * @param time the record's own timestamp
   */
  public record Rejected(
      @BsonProperty("number") long number,
      @BsonProperty("partition") int partition,
      @BsonProperty("offset") long offset,
      @BsonProperty("reason") String reason,
      @BsonProperty("topicId") @Nullable String topicId,
      @BsonProperty("rejectedAt") @Nullable Long rejectedAt,
      @BsonProperty("time") @Nullable Long time,
      @BsonProperty("key") @Nullable BsonValue key,
      @BsonProperty("value") @Nullable BsonValue value) {
    /** Whether the record is at or after its partition's position in the list. */
    public boolean isFrom(List<SourcePosition> positions) {
      return positions.stream()
          .anyMatch(
              each ->
                  each.partition() == partition
                      && offset >= each.offset()
                      && (topicId == null || topicId.equals(each.topicId())));
    }
  }

  /**
   * A shard's counts for one collection.
   *
   * @param last the highest number that was given out
   * @param erased the number up to which only offsets are left
   * @param since stands in for the time of the records that have none
   */
  public record RejectedTally(
      @BsonProperty("last") long last,
      @BsonProperty("forgotten") long forgotten,
      @BsonProperty("erased") long erased,
      @BsonProperty("since") long since) {
    /** For a shard that has stored no tally, where the latest records are all there is. */
    public static RejectedTally upTo(long last, long now) {
      return new RejectedTally(last, 0, Math.max(0, last - LISTED), now);
    }
  }

  private final MachineState state;
  private final Turn turn;

  public RejectedRecords(MachineState state, Turn turn) {
    this.state = state;
    this.turn = turn;
  }

  public static byte[] tallyKey(int lineage) {
    return KeyPrefix.REJECTED_TALLY.key(lineage).build();
  }

  /** The keys of the records with numbers in {@code [first, last]}. */
  public static KeyRange keysOf(int lineage, long first, long last) {
    return new KeyRange(key(lineage, first), key(lineage, last + 1));
  }

  public static RejectedTally tallyIn(KeyValues store, int lineage, long now) {
    byte[] stored = store.get(tallyKey(lineage));
    if (stored != null) return RecordCodec.decode(stored, RejectedTally.class);
    KeyRange listed = KeyPrefix.REJECTED.of(lineage);
    try (KeyValueIterator entries = store.scan(listed.from(), listed.to(), true)) {
      return RejectedTally.upTo(
          entries.next() ? RecordCodec.decode(entries.value(), Rejected.class).number() : 0, now);
    }
  }

  /** A string if the bytes are UTF-8, and otherwise binary data. */
  public static BsonValue textOrBytes(byte @Nullable [] bytes) {
    if (bytes == null) return BsonNull.VALUE;
    String text = new String(bytes, UTF_8);
    return Arrays.equals(text.getBytes(UTF_8), bytes)
        ? new BsonString(text)
        : new BsonBinary(bytes);
  }

  public void add(CollectionMetadata collection, Origin origin, Unusable record) {
    int lineage = collection.entry().lineage();
    RejectedTally tally = tallyIn(state, lineage, turn.time());
    long number = tally.last() + 1;
    if (turn.isSecondLevel()) {
      state.write(
          key(lineage, number),
          new Rejected(
              number,
              origin.partition(),
              record.offset(),
              record.reason(),
              Flows.Reading.topicIdOf(origin.topicId()),
              turn.time(),
              record.time(),
              startOf(record.key()),
              startOf(record.value())));
      if (number - LISTED > tally.erased()) erase(lineage, number - LISTED);
      state.write(
          tallyKey(lineage),
          new RejectedTally(
              number, tally.forgotten(), Math.max(tally.erased(), number - LISTED), tally.since()));
    } else {
      state.write(
          key(lineage, number),
          new Rejected(
              number,
              origin.partition(),
              record.offset(),
              record.reason(),
              null,
              null,
              null,
              null,
              null));
      if (number > LISTED) state.delete(key(lineage, number - LISTED));
    }
    String topic = collection.entry().requireSource().topic();
    new DeadLetters(state)
        .add(
            new DeadLetters.DeadLetter(
                collection.layout().name(), topic, origin.partition(), record));
  }

  public void add(
      CollectionMetadata collection, Origin origin, long offset, byte[] document, Refusal unfit) {
    byte[] json = JsonWriter.bytesOf(new RawBsonDocument(document));
    add(collection, origin, Unusable.of(offset, unfit.detail(), null, json));
  }

  /** The first bytes of a key or a value, which are all that is quoted of it. */
  public static @Nullable BsonValue startOf(byte @Nullable [] bytes) {
    if (bytes == null) return null;
    int end = Math.min(bytes.length, QUOTED_BYTES);
    // Cut between two characters, or text would look like binary data.
    while (end < bytes.length && end > QUOTED_BYTES - 3 && (bytes[end] & 0xC0) == 0x80) end--;
    return textOrBytes(Arrays.copyOf(bytes, end));
  }

  /** Erases what the collection's older records quote. Returns whether anything changed. */
  public boolean eraseOld(int lineage) {
    RejectedTally tally = tallyIn(state, lineage, turn.time());
    if (!turn.isSecondLevel() || tally.erased() == tally.last()) return false;
    long erased = tally.erased();
    for (; erased < tally.last(); erased++) {
      Optional<Long> at =
          state
              .read(key(lineage, erased + 1), Rejected.class)
              .map(each -> Objects.requireNonNullElse(each.rejectedAt(), tally.since()));
      if (at.isPresent() && at.get() + turn.keptMillis() > turn.time()) break;
      erase(lineage, erased + 1);
    }
    if (erased == tally.erased() && state.get(tallyKey(lineage)) != null) return false;
    state.write(
        tallyKey(lineage),
        new RejectedTally(tally.last(), tally.forgotten(), erased, tally.since()));
    return true;
  }

  private void erase(int lineage, long number) {
    state
        .read(key(lineage, number), Rejected.class)
        .ifPresent(
            old ->
                state.write(
                    key(lineage, number),
                    new Rejected(
                        number,
                        old.partition(),
                        old.offset(),
                        "",
                        old.topicId(),
                        null,
                        null,
                        null,
                        null)));
  }

  /** Does one step, and returns the key at which the next starts, or null after the last. */
  byte @Nullable [] forget(int lineage, WalkCommand.ForgetRejected step) {
    RejectedTally tally = tallyIn(state, lineage, turn.time());
    List<SourcePosition> positions = step.positions();
    AtomicLong forgotten = new AtomicLong(tally.forgotten());
    byte[] next =
        ResumableWalk.over(
            state,
            KeyRanges.of(keysOf(lineage, 0, step.through())),
            step.from(),
            turn::isSpent,
            entry -> {
              if (positions != null
                  && !RecordCodec.decode(entry.value(), Rejected.class).isFrom(positions)) {
                return;
              }
              state.delete(entry.key());
              forgotten.incrementAndGet();
            });
    // The first format level counted records that it no longer listed.
    if (next == null && positions == null) forgotten.accumulateAndGet(step.through(), Math::max);
    state.write(
        tallyKey(lineage),
        new RejectedTally(tally.last(), forgotten.get(), tally.erased(), tally.since()));
    return next;
  }

  private static byte[] key(int lineage, long number) {
    return KeyPrefix.REJECTED.key(lineage).unsigned(number, Long.BYTES).build();
  }
}
