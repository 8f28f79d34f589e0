package dev.sheaf.engine.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.bson.BsonBinary;
import org.bson.BsonType;
import org.bson.BsonValue;

/**
 * Writes values as bytes whose unsigned order is that of {@link Values#compare}. Equal values, such
 * as 7 and 7.0, get the same bytes, and no value's bytes begin another's, so values can be joined
 * into a compound key and inverted to sort in reverse. Keys are compared, never decoded.
 *
 * <p>A value is its {@link TypeRank#tag} and then:
 *
 * <ul>
 *   <li>a number: the largest double not above it, and whether that is exact. If not, the whole
 *       part of the difference, which settles any 64-bit integer, and whether that is exact. If
 *       not, its decimal exponent and 34 digits.
 *   <li>a string: each UTF-8 byte plus one (UTF-8 has no 0xFF), then 0.
 *   <li>a document: each member's tag, name and payload, then 0. An array: each item, then 0.
 * </ul>
 */
public final class KeyBuilder {
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
  private static final long EACH_BYTE = 0x0101010101010101L;
  private static final int LONG_DIGITS = 18;
  private static final long[] POWERS_OF_TEN =
      LongStream.iterate(1, power -> 10 * power).limit(LONG_DIGITS + 1).toArray();
  private static final long MAX_EXACT_IN_DOUBLE = 1L << 53;
  private static final int MAX_SPARE_BYTES = 64 << 10;

  static final int END = 0;
  static final int EXACT = 0;
  private static final int MORE = 1;
  private static final int MAX_WHOLE_DIFFERENCE = 0xFFFF;
  private static final int DECIMAL_DIGITS = 34;
  static final int DECIMAL_DIGIT_BYTES = 15;
  private static final int DECIMAL_EXPONENT_BIAS = 0x4000;

  private byte[] bytes = new byte[64];
  private int length;

  public static byte[] encode(BsonValue value) {
    return new KeyBuilder().value(value).build();
  }

  public KeyBuilder value(BsonValue value) {
    put(Values.rankOf(value).tag());
    payload(value);
    return this;
  }

  /** A value that lies in BSON bytes, as {@link RawBson} addresses it. */
  public KeyBuilder value(byte[] bson, BsonType type, int value) {
    put(TypeRank.of(type).tag()).payload(bson, type, value);
    return this;
  }

  public KeyBuilder number(long number) {
    put(TypeRank.NUMBER.tag()).integer(number);
    return this;
  }

  public KeyBuilder number(double number) {
    return put(TypeRank.NUMBER.tag()).floating(number).put(EXACT);
  }

  /** The decimal that is these digits over ten to the scale, which is from 0 to 18. */
  public KeyBuilder decimal(long digits, int scale) {
    put(TypeRank.NUMBER.tag());
    if (digits < -MAX_EXACT_IN_DOUBLE || digits > MAX_EXACT_IN_DOUBLE) {
      decimal(BigDecimal.valueOf(digits, scale));
      return this;
    }
    double floor = floorOf(digits, scale);
    floating(floor);
    if (Math.fma(floor, (double) POWERS_OF_TEN[scale], (double) -digits) == 0) return put(EXACT);
    int precision = 1;
    while (Math.abs(digits) >= POWERS_OF_TEN[precision]) precision++;
    int start = put(MORE).unsigned(0, Short.BYTES).put(MORE).length;
    // The 34 digits are a product of two longs.
    long leading = Math.abs(digits) * POWERS_OF_TEN[LONG_DIGITS - precision];
    long padding = POWERS_OF_TEN[DECIMAL_DIGITS - LONG_DIGITS];
    unsigned(DECIMAL_EXPONENT_BIAS + (long) precision - scale, Short.BYTES);
    unsigned(Math.multiplyHigh(leading, padding), DECIMAL_DIGIT_BYTES - Long.BYTES)
        .word(leading * padding);
    return digits < 0 ? invertFrom(start) : this;
  }

  /**
   * The greatest double that is not above a decimal whose digits a double holds. Its key starts
   * with that.
   */
  public static double floorOf(long digits, int scale) {
    double one = (double) POWERS_OF_TEN[scale];
    double nearest = (double) digits / one;
    return Math.fma(nearest, one, (double) -digits) > 0 ? Math.nextDown(nearest) : nearest;
  }

  /** A double's bits, changed so that they order as unsigned numbers as the doubles do. */
  public static long orderedBits(double number) {
    if (Double.isNaN(number)) return 0;
    long bits = Double.doubleToRawLongBits(number + 0.0);
    return bits ^ (bits >> 63 | Long.MIN_VALUE);
  }

  /** The eight bytes from an offset on, as a number that orders as they do. Zeros pad them. */
  public static long wordAt(byte[] key, int from, int to) {
    if (from >= to) return 0;
    if (from + Long.BYTES <= key.length) {
      long word = (long) WORD.get(key, from);
      return to - from >= Long.BYTES ? word : word & ~(-1L >>> (Byte.SIZE * (to - from)));
    }
    long word = 0;
    for (int i = from; i < to; i++) {
      word |= (key[i] & 0xFFL) << (Byte.SIZE * (Long.BYTES - 1 - i + from));
    }
    return word;
  }

  public long wordAt(int from) {
    return wordAt(bytes, from, length);
  }

  /** The live array, which a later write may replace. */
  public byte[] array() {
    return bytes;
  }

  /** Appends bytes unchanged. */
  public KeyBuilder bytes(byte[] source) {
    return bytes(source, 0, source.length);
  }

  public KeyBuilder bytes(byte[] source, int from, int to) {
    reserve(to - from);
    System.arraycopy(source, from, bytes, length, to - from);
    length += to - from;
    return this;
  }

  /** Appends the low byte of the argument unchanged. */
  public KeyBuilder put(int oneByte) {
    reserve(1);
    bytes[length++] = (byte) oneByte;
    return this;
  }

  /** Eight bytes that order as the signed number does. */
  public KeyBuilder signed(long number) {
    return word(number ^ Long.MIN_VALUE);
  }

  /** The low {@code count} bytes of the number, most significant first. */
  public KeyBuilder unsigned(long number, int count) {
    reserve(count);
    for (int shift = 8 * (count - 1); shift >= 0; shift -= 8) {
      bytes[length++] = (byte) (number >>> shift);
    }
    return this;
  }

  /** Inverts every byte from {@code start} on, so that those values sort in reverse. */
  public KeyBuilder invertFrom(int start) {
    for (int i = start; i < length; i++) bytes[i] = (byte) ~bytes[i];
    return this;
  }

  public int length() {
    return length;
  }

  /** Drops all past this length, so that one builder can serve many keys. */
  public KeyBuilder truncate(int newLength) {
    length = newLength;
    return this;
  }

  public byte[] build() {
    return Arrays.copyOf(bytes, length);
  }

  private void payload(byte[] bson, BsonType type, int value) {
    switch (type) {
      case INT32 -> integer(RawBson.int32(bson, value));
      case INT64 -> integer(RawBson.int64(bson, value));
      case DOUBLE -> floating(RawBson.float64(bson, value)).put(EXACT);
      case DATE_TIME -> signed(RawBson.int64(bson, value));
      case STRING -> text(bson, RawBson.stringStart(value), RawBson.stringLength(bson, value));
      case DOCUMENT, ARRAY -> {
        for (int element = RawBson.first(value); !RawBson.isEnd(bson, element); ) {
          BsonType itsType = RawBson.typeOf(bson, element);
          int member = RawBson.valueOf(bson, element);
          put(TypeRank.of(itsType).tag());
          if (type == BsonType.DOCUMENT) text(bson, element + 1, member - element - 2);
          payload(bson, itsType, member);
          element = RawBson.endOf(bson, itsType, member);
        }
        put(END);
      }
      default -> payload(RawBson.decode(bson, type, value));
    }
  }

  private void payload(BsonValue value) {
    switch (Values.rankOf(value)) {
      case MIN_KEY, UNDEFINED, NULL, MAX_KEY -> {}
      case NUMBER -> number(value);
      case STRING -> text(value.asString().getValue());
      case DOCUMENT -> {
        Documents.forEach(
            value.asDocument(),
            (name, member) -> put(Values.rankOf(member).tag()).text(name).payload(member));
        put(END);
      }
      case ARRAY -> {
        value.asArray().forEach(this::value);
        put(END);
      }
      case BINARY -> {
        BsonBinary binary = value.asBinary();
        unsigned(binary.getData().length, Integer.BYTES).put(binary.getType());
        bytes(binary.getData());
      }
      case OBJECT_ID -> bytes(value.asObjectId().getValue().toByteArray());
      case BOOLEAN -> put(value.asBoolean().getValue() ? 1 : 0);
      case DATE -> signed(value.asDateTime().getValue());
      case TIMESTAMP -> unsigned(value.asTimestamp().getValue(), Long.BYTES);
      case REGEX ->
          text(value.asRegularExpression().getPattern())
              .text(value.asRegularExpression().getOptions());
      case CODE -> text(value.asJavaScript().getCode());
      case CODE_WITH_SCOPE ->
          text(value.asJavaScriptWithScope().getCode())
              .payload(value.asJavaScriptWithScope().getScope());
    }
  }

  private void number(BsonValue number) {
    if (Values.isIntegral(number)) {
      integer(number.asNumber().longValue());
    } else if (number.isDouble() || !Values.isFinite(number)) {
      floating(number.asNumber().doubleValue()).put(EXACT);
    } else {
      decimal(Values.exact(number));
    }
  }

  private void integer(long number) {
    double floor = (double) number;
    if (floor == 0x1p63 || (long) floor > number) floor = Math.nextDown(floor);
    long difference = number - (long) floor;
    floating(floor);
    if (difference != 0) put(MORE).unsigned(difference, Short.BYTES);
    put(EXACT);
  }

  private KeyBuilder floating(double number) {
    return word(orderedBits(number));
  }

  private KeyBuilder word(long number) {
    reserve(Long.BYTES);
    WORD.set(bytes, length, number);
    length += Long.BYTES;
    return this;
  }

  private void decimal(BigDecimal number) {
    double floor = Math.min(number.doubleValue(), Double.MAX_VALUE);
    if (Double.isFinite(floor) && new BigDecimal(floor).compareTo(number) > 0) {
      floor = Math.nextDown(floor);
    }
    floating(floor);
    // A finite decimal below every double has no difference to measure: any fraction will do.
    BigDecimal difference =
        Double.isFinite(floor) ? number.subtract(new BigDecimal(floor)) : BigDecimal.valueOf(0.5);
    if (difference.signum() == 0) {
      put(EXACT);
      return;
    }
    int whole = difference.min(BigDecimal.valueOf(MAX_WHOLE_DIFFERENCE)).intValue();
    put(MORE).unsigned(whole, Short.BYTES);
    if (difference.compareTo(BigDecimal.valueOf(whole)) == 0) put(EXACT);
    else put(MORE).digits(number);
  }

  private void digits(BigDecimal number) {
    int start = length;
    unsigned(DECIMAL_EXPONENT_BIAS + (long) number.precision() - number.scale(), Short.BYTES);
    BigInteger padding = BigInteger.TEN.pow(DECIMAL_DIGITS - number.precision());
    byte[] digits = number.unscaledValue().abs().multiply(padding).toByteArray();
    unsigned(0, DECIMAL_DIGIT_BYTES - digits.length).bytes(digits);
    if (number.signum() < 0) invertFrom(start);
  }

  private KeyBuilder text(String text) {
    byte[] utf8 = text.getBytes(UTF_8);
    return text(utf8, 0, utf8.length);
  }

  private KeyBuilder text(byte[] utf8, int start, int count) {
    reserve(count);
    int done = 0;
    for (; done + Long.BYTES <= count; done += Long.BYTES) {
      WORD.set(bytes, length + done, (long) WORD.get(utf8, start + done) + EACH_BYTE);
    }
    for (; done < count; done++) bytes[length + done] = (byte) (utf8[start + done] + 1);
    length += count;
    return put(END);
  }

  private void reserve(int count) {
    if (length + count <= bytes.length) return;
    // Double the buffer, but add little spare room for one huge value: another seldom follows.
    bytes = Arrays.copyOf(bytes, 2 * length + count + Math.min(count, MAX_SPARE_BYTES));
  }
}
