package dev.sheaf.engine.vector;

import dev.sheaf.engine.value.RawBson;
import java.util.Arrays;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * One value for each index of a batch, as a kind and a 64-bit payload. A value has just one form:
 * whatever fits a payload is never an {@link #ENTRY}. A vector is filled again for each batch, so
 * its reader must not keep it.
 */
public final class Vector {
  public static final byte INT = 0;
  public static final byte LONG = 1;

  /** The payload is the double's bits. */
  public static final byte DOUBLE = 2;

  public static final byte DATE = 3;
  public static final byte BOOLEAN = 4;

  /** The payload of this and of {@link #MISSING} is zero. */
  public static final byte NULL = 5;

  public static final byte MISSING = 6;

  /** The payload is an id among {@link #entries}: a string, an object, an array or a rare type. */
  public static final byte ENTRY = 7;

  /**
   * The value is left to the row evaluator, because it is an error or very large. Whatever depends
   * on it is unknown too, so an error in a branch that is not taken is never raised.
   */
  public static final byte UNKNOWN = 8;

  /** The kind of a whole vector whose values have several kinds. */
  public static final byte MIXED = 9;

  /** A decimal's kind is this plus its scale, and its payload is its digits as an integer. */
  public static final byte DECIMAL = 16;

  public static final int KINDS = DECIMAL + ScaledDecimals.MAX_SCALE + 1;

  /** The most that one batch may hold of strings, arrays and objects. */
  private static final int MAX_OWN_BYTES = 2 << 20;

  private static final EncodedValues NO_ENTRIES = new EncodedValues();
  private static final BsonType[] TYPES = {
    BsonType.INT32,
    BsonType.INT64,
    BsonType.DOUBLE,
    BsonType.DATE_TIME,
    BsonType.BOOLEAN,
    BsonType.NULL,
    BsonType.END_OF_DOCUMENT
  };

  private byte[] kinds = {};
  private long[] payloads = {};
  private int count;
  private byte kind = MIXED;
  private long kindsPresent;
  private int bits = Long.SIZE;
  private EncodedValues entries = NO_ENTRIES;
  private final EncodedValues own = new EncodedValues();

  /** The kind of a value in BSON bytes. */
  public static byte kindOf(byte[] bson, BsonType type, int value) {
    return switch (type) {
      case INT32 -> INT;
      case INT64 -> LONG;
      case DOUBLE -> DOUBLE;
      case DATE_TIME -> DATE;
      case BOOLEAN -> BOOLEAN;
      case NULL -> NULL;
      case END_OF_DOCUMENT -> MISSING;
      case DECIMAL128 -> ScaledDecimals.kindOf(bson, value);
      default -> ENTRY;
    };
  }

  /** The payload of a value in BSON bytes whose kind is not {@link #ENTRY}. */
  public static long payloadOf(byte[] bson, byte kind, int value) {
    return switch (kind) {
      case INT -> RawBson.int32(bson, value);
      case LONG, DOUBLE, DATE -> RawBson.int64(bson, value);
      case BOOLEAN -> bson[value];
      case NULL, MISSING -> 0;
      default -> ScaledDecimals.digitsOf(bson, value);
    };
  }

  public static boolean isInteger(byte kind) {
    return kind <= LONG;
  }

  /** Whether the kind is an integer or a decimal, whose payload is exact digits. */
  public static boolean isScaled(byte kind) {
    return kind <= LONG || kind >= DECIMAL;
  }

  /** A decimal with too many digits for a payload is a number too, but its kind is not. */
  public static boolean isNumber(byte kind) {
    return kind <= DOUBLE || kind >= DECIMAL;
  }

  public static boolean isNullOrMissing(byte kind) {
    return kind == NULL || kind == MISSING;
  }

  /** The double that is nearest to a number. */
  public static double doubleOf(byte kind, long payload) {
    if (kind == DOUBLE) return Double.longBitsToDouble(payload);
    return kind < DECIMAL ? (double) payload : ScaledDecimals.nearest(payload, kind - DECIMAL);
  }

  public int count() {
    return count;
  }

  /** The kind of every value, or {@link #MIXED}. */
  public byte kind() {
    return kind;
  }

  public boolean has(byte someKind) {
    return (kindsPresent >>> someKind & 1) != 0;
  }

  /** A bit for each kind that occurs. */
  public long kindsPresent() {
    return kindsPresent;
  }

  /**
   * Every payload fits in this many bits, sign included. It lets a loop skip its checks for
   * overflow.
   */
  public int bits() {
    return kind == INT ? Math.min(bits, Integer.SIZE) : bits;
  }

  /** Says of a finished vector that its payloads fit in so many bits. */
  public Vector within(int payloadBits) {
    bits = payloadBits;
    return this;
  }

  /** How many bits a number needs, with its sign. */
  public static int bitsOf(long number) {
    return Long.SIZE + 1 - Long.numberOfLeadingZeros(number ^ (number >> (Long.SIZE - 1)));
  }

  public byte[] kinds() {
    return kinds;
  }

  public long[] payloads() {
    return payloads;
  }

  public EncodedValues entries() {
    return entries;
  }

  public byte kindAt(int index) {
    return kinds[index];
  }

  /** The type of a value that is not unknown, which is {@code END_OF_DOCUMENT} if it is missing. */
  public BsonType typeAt(int index) {
    byte itsKind = kinds[index];
    if (itsKind == ENTRY) return entries.typeOf((int) payloads[index]);
    return itsKind >= DECIMAL ? BsonType.DECIMAL128 : TYPES[itsKind];
  }

  public boolean isEntryOf(int index, BsonType type) {
    return kinds[index] == ENTRY && entries.is((int) payloads[index], type);
  }

  /** Where an entry's payload starts in the array of {@link #entries}. */
  public int startAt(int index) {
    return entries.payloadStart((int) payloads[index]);
  }

  /** A value that is not unknown, or null if it is missing. An object is a view of this vector. */
  public @Nullable BsonValue valueAt(int index) {
    long payload = payloads[index];
    return switch (kinds[index]) {
      case INT -> new BsonInt32((int) payload);
      case LONG -> new BsonInt64(payload);
      case DOUBLE -> new BsonDouble(Double.longBitsToDouble(payload));
      case DATE -> new BsonDateTime(payload);
      case BOOLEAN -> BsonBoolean.valueOf(payload != 0);
      case NULL -> BsonNull.VALUE;
      case MISSING -> null;
      case ENTRY -> entries.valueOf((int) payload);
      default -> ScaledDecimals.valueOf(payload, kinds[index] - DECIMAL);
    };
  }

  /** Writes a value's type byte and its payload. A missing value becomes null. */
  public ByteSink write(int index, ByteSink out) {
    BsonType type = kinds[index] == MISSING ? BsonType.NULL : typeAt(index);
    return writePayload(index, out.put(type.getValue()));
  }

  public ByteSink writePayload(int index, ByteSink out) {
    long payload = payloads[index];
    return switch (kinds[index]) {
      case INT -> out.int32((int) payload);
      case LONG, DOUBLE, DATE -> out.int64(payload);
      case BOOLEAN -> out.put((int) payload);
      case NULL, MISSING -> out;
      case ENTRY -> out.put(entries.array(), startAt(index), entries.endOf((int) payload));
      default -> ScaledDecimals.write(payload, kinds[index] - DECIMAL, out);
    };
  }

  /** Starts a batch. Past a bound on its entries, setting a value throws {@link BatchTooLarge}. */
  public Vector start(int values) {
    own.clear();
    return resume(values);
  }

  /** Like {@link #start}, but with no bound if there is just one value, which cannot be split. */
  public Vector startSplittable(int values) {
    start(values);
    if (values == 1) own.limit(Integer.MAX_VALUE);
    return this;
  }

  /** Like {@link #start}, but keeps the entries of earlier batches unless they are many. */
  public Vector resume(int values) {
    if (own.length() > MAX_OWN_BYTES / 4) own.clear();
    own.limit(MAX_OWN_BYTES);
    return borrow(values, own);
  }

  /** Starts a batch whose entries are another's. No new entry may be set. */
  public Vector borrow(int values, EncodedValues theirs) {
    if (values > kinds.length) {
      kinds = new byte[Math.max(values, Math.min(2 * kinds.length, Batch.MAX_COUNT))];
      payloads = new long[kinds.length];
    }
    count = values;
    entries = theirs;
    return this;
  }

  /** Ends a batch whose values were set one by one. */
  public Vector finish() {
    if (count == 0) return finishAs(MISSING);
    bits = Long.SIZE;
    if (Arrays.mismatch(kinds, 0, count - 1, kinds, 1, count) < 0) {
      kind = kinds[0];
      kindsPresent = 1L << kind;
      return this;
    }
    long present = 0;
    for (int i = 0; i < count; i++) present |= 1L << kinds[i];
    kindsPresent = present;
    kind = MIXED;
    return this;
  }

  /** Ends a batch of which only the payloads were written. */
  public Vector finishAs(byte onlyKind) {
    Arrays.fill(kinds, 0, count, onlyKind);
    kind = onlyKind;
    kindsPresent = 1L << onlyKind;
    bits = Long.SIZE;
    return this;
  }

  /** Ends a batch by giving every index the value of the first. */
  public Vector finishAsFirst() {
    Arrays.fill(payloads, 0, count, payloads[0]);
    return finishAs(kinds[0]).within(bitsOf(payloads[0]));
  }

  /** Becomes the values at some indexes of another vector, whose entries it borrows. */
  public Vector gather(Vector from, int[] indexes, int values) {
    borrow(values, from.entries);
    long[] source = from.payloads;
    for (int i = 0; i < values; i++) payloads[i] = source[indexes[i]];
    if (from.kind != MIXED) return finishAs(from.kind).within(from.bits);
    for (int i = 0; i < values; i++) kinds[i] = from.kinds[indexes[i]];
    return finish();
  }

  public void set(int index, byte itsKind, long payload) {
    kinds[index] = itsKind;
    payloads[index] = payload;
  }

  public void setDouble(int index, double value) {
    set(index, DOUBLE, Double.doubleToRawLongBits(value));
  }

  public void setBoolean(int index, boolean value) {
    set(index, BOOLEAN, value ? 1 : 0);
  }

  public void setUnknown(int index) {
    set(index, UNKNOWN, 0);
  }

  public void set(int index, @Nullable BsonValue value) {
    if (value == null) {
      set(index, MISSING, 0);
      return;
    }
    ByteSink encoded = own.open().value(value);
    int payload = own.payloadStart(own.size());
    byte itsKind = kindOf(encoded.array(), value.getBsonType(), payload);
    set(
        index,
        itsKind,
        itsKind == ENTRY ? own.close() : payloadOf(encoded.array(), itsKind, payload));
  }

  /** Sets a value that lies in BSON bytes. */
  public void set(int index, byte[] bson, BsonType type, int value) {
    byte itsKind = kindOf(bson, type, value);
    if (itsKind == ENTRY) {
      open(type).put(bson, value, RawBson.endOf(bson, type, value));
      close(index);
    } else {
      set(index, itsKind, payloadOf(bson, itsKind, value));
    }
  }

  public void copy(int index, Vector from, int theirs) {
    byte itsKind = from.kinds[theirs];
    long payload = from.payloads[theirs];
    set(index, itsKind, itsKind == ENTRY ? own.add(from.entries, (int) payload) : payload);
  }

  /** Starts an entry, whose payload the caller writes before it calls {@link #close}. */
  public ByteSink open(BsonType type) {
    return own.open().put(type.getValue());
  }

  public void close(int index) {
    set(index, ENTRY, own.close());
  }

  /** The memory that it holds, apart from borrowed entries. */
  public long ownBytes() {
    return own.bytes() + (1L + Long.BYTES) * kinds.length;
  }
}
