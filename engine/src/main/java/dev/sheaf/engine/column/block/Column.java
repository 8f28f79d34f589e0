package dev.sheaf.engine.column.block;

import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.Vector;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.ToIntFunction;
import org.bson.BsonDateTime;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * One field of a block, stored without loss, whatever mix of types it holds. Each position has a
 * code:
 *
 * <ul>
 *   <li>Below {@link #FIRST_ENTRY}, it is the type of a value that lies in {@code numbers}.
 *   <li>From there on, it names an entry of the dictionary. Strings, null, missing and the odd
 *       number that does not fit the {@link ColumnEncoding} are there.
 *   <li>From {@link #firstArrayCode} on, it says that the path met an array, and after how many of
 *       its parts. The array's items have columns of their own: see {@link ArrayItems}.
 * </ul>
 *
 * A constant {@link PackedLongs} takes no room, so a column of one numeric type is just its
 * numbers, and one of strings just its codes and dictionary.
 */
public record Column(
    int size,
    ColumnEncoding domain,
    PackedLongs numbers,
    PackedLongs codes,
    Dictionary dictionary,
    int[] arrayDepths)
    implements BlockPart {
  public static final byte INT = Vector.INT;
  public static final byte LONG = Vector.LONG;
  public static final byte DOUBLE = Vector.DOUBLE;
  public static final byte DATE = Vector.DATE;
  public static final int FIRST_ENTRY = 4;

  public static final LongRange NUMBER_CODES = new LongRange(0, FIRST_ENTRY - 1);

  /** Names one of a column's two {@link PackedLongs}. */
  public enum Half {
    NUMBERS,
    CODES
  }

  public static Column read(ByteReader in) {
    return new Column(
        (int) in.varying(),
        ColumnEncoding.values()[in.oneByte()],
        PackedLongs.read(in),
        PackedLongs.read(in),
        new Dictionary(in),
        Arrays.stream(in.words()).mapToInt(Math::toIntExact).toArray());
  }

  /** A field that no position has. */
  public static Column missing(int size) {
    return new Column(
        size,
        ColumnEncoding.INTEGERS,
        PackedLongs.constant(0),
        PackedLongs.constant(FIRST_ENTRY),
        Dictionary.ofMissing(),
        new int[0]);
  }

  public void write(ByteSink out) {
    numbers.write(out.varying(size).put(domain.ordinal()));
    codes.write(out);
    dictionary.write(out);
    out.words(Arrays.stream(arrayDepths).asLongStream().toArray());
  }

  /**
   * The column of any longer path. Null if this one holds objects, since their members then decide.
   */
  public @Nullable Column ofLongerPath() {
    for (int entry = 0; entry < dictionary.size(); entry++) {
      if (dictionary.is(entry, BsonType.DOCUMENT)) return null;
    }
    if (!hasArrays()) return missing(size);
    long[] longer = new long[size];
    codes.unpack(0, size, firstArrayCode() - 1L, longer);
    for (int i = 0; i < size; i++) longer[i] = FIRST_ENTRY + Math.max(0, longer[i]);
    return new Column(
        size,
        ColumnEncoding.INTEGERS,
        PackedLongs.constant(0),
        PackedLongs.of(longer),
        Dictionary.ofMissing(),
        arrayDepths);
  }

  public PackedLongs packed(Half half) {
    return half == Half.NUMBERS ? numbers : codes;
  }

  public LongRange entryCodes() {
    return new LongRange(FIRST_ENTRY, firstArrayCode() - 1);
  }

  public LongRange arrayCodes() {
    return new LongRange(firstArrayCode(), codeCount() - 1);
  }

  public boolean hasNumbers() {
    return codes.min() < FIRST_ENTRY;
  }

  public boolean hasOnlyNumbers() {
    return codes.max() < FIRST_ENTRY;
  }

  public boolean hasArrays() {
    return arrayDepths.length > 0;
  }

  public int firstArrayCode() {
    return FIRST_ENTRY + dictionary.size();
  }

  public int codeCount() {
    return firstArrayCode() + arrayDepths.length;
  }

  public int codeAt(int position) {
    return (int) codes.get(position);
  }

  /** How many parts of the path lead to the array that this code stands for. */
  public int arrayDepth(int code) {
    return arrayDepths[code - firstArrayCode()];
  }

  /** The value at a position that met no array, or null if it is missing. */
  public @Nullable BsonValue valueAt(int position) {
    int code = codeAt(position);
    if (code >= FIRST_ENTRY) return dictionary.valueOf(code - FIRST_ENTRY);
    return numberOf(code, numbers.get(position));
  }

  /** The value that a number stands for, given its code. */
  public BsonValue numberOf(int code, long number) {
    return valueOf(code, payloadOf(code, number));
  }

  /** The value of a code's type that has this payload. */
  private static BsonValue valueOf(int code, long payload) {
    return switch (code) {
      case INT -> new BsonInt32((int) payload);
      case LONG -> new BsonInt64(payload);
      case DOUBLE -> new BsonDouble(Double.longBitsToDouble(payload));
      default -> new BsonDateTime(payload);
    };
  }

  /** A stored number in BSON's form: an integer, a double's bits or a date's milliseconds. */
  public long payloadOf(int code, long number) {
    if (domain != ColumnEncoding.REALS) return number;
    return code == DOUBLE ? ColumnEncoding.reorder(number) : (long) ColumnEncoding.realOf(number);
  }

  /** The type that a code below {@link #FIRST_ENTRY} stands for. */
  public static BsonType typeOf(int code) {
    return switch (code) {
      case INT -> BsonType.INT32;
      case LONG -> BsonType.INT64;
      case DOUBLE -> BsonType.DOUBLE;
      default -> BsonType.DATE_TIME;
    };
  }

  /** The numbers for whose values {@code side} is zero. See {@link LongRange#where}. */
  public LongRange numbersWhere(ToIntFunction<BsonValue> side) {
    if (!hasNumbers()) return LongRange.EMPTY;
    return new LongRange(numbers.min(), numbers.max())
        .where(number -> side.applyAsInt(domain.valueOf(number)));
  }

  /** The codes of the entries for which {@code side} is zero. It sees a missing value as null. */
  public LongRange codesWhere(ToIntFunction<BsonValue> side) {
    return entryCodes()
        .where(
            code -> {
              BsonValue value = dictionary.valueOf((int) code - FIRST_ENTRY);
              return side.applyAsInt(Objects.requireNonNullElse(value, BsonNull.VALUE));
            });
  }

  @Override
  public long bytes() {
    return numbers.bytes() + codes.bytes() + dictionary.bytes();
  }
}
