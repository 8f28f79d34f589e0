package dev.sheaf.engine.layout;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexFormat;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.value.TypeRank;
import java.nio.ByteBuffer;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A collection's time partitions. A stored key has no period in it, so that a chunk stays one range
 * and a document stays in place when its time changes. Instead an index on the time field, which
 * users do not see, holds each period as one range of entries.
 */
public final class Periods {
  /** Stands for the period of a document that has no date. It is below every other. */
  public static final long UNDATED = Long.MIN_VALUE;

  private final TimePartition partition;
  private final IndexFormat index;
  private final byte[] datePrefix;

  Periods(int collection, TimePartition partition) {
    this.partition = partition;
    this.index = new IndexFormat(collection, partition.index());
    this.datePrefix = index.key().put(TypeRank.DATE.tag()).build();
  }

  public IndexSpec index() {
    return index.spec();
  }

  /** Whether old periods are deleted. */
  public boolean expire() {
    return partition.retain() != null;
  }

  public long of(byte[] document) {
    int element = index().key().field(0).locate(document);
    if (element < 0 || RawBson.typeOf(document, element) != BsonType.DATE_TIME) return UNDATED;
    return partition.every().periodOf(RawBson.int64(document, RawBson.valueOf(document, element)));
  }

  /**
   * Refuses a time field that is not a date, since {@code retain} would never expire the document.
   * An unchanged value is allowed, so that the document's other fields can still be updated.
   */
  public void checkExpires(byte @Nullable [] old, byte[] document) {
    if (!expire()) return;
    KeyField time = index().key().field(0);
    int element = time.locate(document);
    if (element < 0) return;
    BsonType type = RawBson.typeOf(document, element);
    if (type == BsonType.DATE_TIME || type == BsonType.NULL) return;
    BsonValue value = RawBson.decode(document, element);
    if (old != null
        && time.locate(old) >= 0
        && value.equals(RawBson.decode(old, time.locate(old)))) {
      return;
    }
    throw new Refusal(
        ErrorCode.INVALID_TIME,
        "'%s' is %s, which is not a date, so 'retain' would never expire the document. Send {\"$date\": ...}, or list the field in the source's 'dates'."
            .formatted(time.path(), Excerpt.of(value)));
  }

  /** The entries of all documents that have a date. */
  public KeyRange dated() {
    return KeyRange.startingWith(datePrefix);
  }

  /** The entries of the periods in {@code [first, end)}. */
  public KeyRange entries(long first, long end) {
    return new KeyRange(startOf(first), startOf(end));
  }

  /** The entries of the periods that ended at least {@code retain} before this time. */
  ExpiredEntries expiredAt(long millis) {
    RetentionPeriod retain = partition.retain();
    return new ExpiredEntries(
        index,
        entries(
            UNDATED, retain == null ? UNDATED : partition.every().periodOf(retain.before(millis))));
  }

  /** The period of one of the {@link #dated} entries. */
  public long ofEntry(byte[] entry) {
    return partition
        .every()
        .periodOf(ByteBuffer.wrap(entry).getLong(datePrefix.length) ^ Long.MIN_VALUE);
  }

  /** The stored key of one of the {@link #dated} entries. */
  public byte[] storedKeyOf(byte[] entry) {
    return index.storedKeyOf(entry, datePrefix.length + Long.BYTES);
  }

  private byte[] startOf(long period) {
    PeriodLength every = partition.every();
    if (period <= every.periodOf(Long.MIN_VALUE)) return dated().from();
    if (period > every.periodOf(Long.MAX_VALUE)) return dated().to();
    return new KeyBuilder().bytes(datePrefix).signed(every.startOf(period)).build();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Periods periods && index.equals(periods.index);
  }

  @Override
  public int hashCode() {
    return index.collection();
  }
}
