package dev.sheaf.engine.vector;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.RawBson;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/** A growing buffer. A <i>value</i> in it is a BSON type byte and then the BSON payload. */
public final class ByteSink {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private static final int DOUBLING_BYTES = 4 << 20;

  /** A number is written in groups of eight digits, one to each byte of a word. */
  private static final long WORD_RADIX = 100_000_000;

  private static final long ASCII_ZEROS = 0x3030303030303030L;
  private static final int SHORT_BYTES = 32;

  /** The most digits of a long, and its sign. */
  private static final int MAX_DIGITS = 20;

  private byte[] bytes;
  private int length;
  private int maxBytes = Integer.MAX_VALUE;

  public ByteSink() {
    this(64);
  }

  ByteSink(int capacity) {
    this(new byte[capacity]);
  }

  ByteSink(byte[] buffer) {
    bytes = buffer;
  }

  /** The live array, which a later write may replace. */
  public byte[] array() {
    return bytes;
  }

  public int length() {
    return length;
  }

  public ByteSink truncate(int newLength) {
    length = newLength;
    return this;
  }

  public ByteSink clear() {
    return truncate(0);
  }

  /** Growing past this size throws {@link BatchTooLarge}. */
  public ByteSink limit(int bytesAtMost) {
    maxBytes = bytesAtMost;
    return this;
  }

  public byte[] toArray() {
    return Arrays.copyOf(bytes, length);
  }

  public ByteSink put(int oneByte) {
    reserve(1);
    bytes[length++] = (byte) oneByte;
    return this;
  }

  public ByteSink put(byte[] source, int from, int to) {
    // Copying a little too much, always the same, spares the branches on a short value's length.
    if (to - from <= SHORT_BYTES
        && from <= source.length - SHORT_BYTES
        && length <= bytes.length - SHORT_BYTES) {
      for (int at = 0; at < SHORT_BYTES; at += Long.BYTES) {
        LONG.set(bytes, length + at, (long) LONG.get(source, from + at));
      }
    } else {
      reserve(to - from);
      System.arraycopy(source, from, bytes, length, to - from);
    }
    length += to - from;
    return this;
  }

  /** Writes an array's length, then its bytes. */
  public ByteSink sized(byte[] source) {
    return varying(source.length).put(source, 0, source.length);
  }

  public ByteSink text(String text) {
    return sized(text.getBytes(UTF_8));
  }

  /** Room for the next bytes, for writing numbers in bulk. */
  public ByteBuffer buffer(int count) {
    reserve(count);
    length += count;
    return ByteBuffer.wrap(bytes, length - count, count).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Writes an array's length, then its words in full. */
  public ByteSink words(long[] words) {
    varying(words.length).buffer(Long.BYTES * words.length).asLongBuffer().put(words);
    return this;
  }

  /**
   * A zigzag varint: seven bits to a byte, with the sign in the lowest bit, so small numbers are
   * short.
   */
  public ByteSink varying(long number) {
    long rest = (number << 1) ^ (number >> 63);
    for (; (rest & ~0x7FL) != 0; rest >>>= 7) put((int) rest | 0x80);
    return put((int) rest);
  }

  public ByteSink real(double number) {
    return int64(Double.doubleToLongBits(number));
  }

  public ByteSink exact(BigDecimal number) {
    return varying(number.scale()).sized(number.unscaledValue().toByteArray());
  }

  public ByteSink value(BsonValue value) {
    return put(value.getBsonType().getValue()).payload(value);
  }

  /**
   * The first {@code count} numbers, each as its distance from the least, in as few bytes as fit
   * all.
   */
  public ByteSink longs(long[] numbers, int count) {
    if (count == 0) return this;
    long min = numbers[0];
    long max = min;
    for (int i = 1; i < count; i++) {
      min = Math.min(min, numbers[i]);
      max = Math.max(max, numbers[i]);
    }
    int width = (Long.SIZE - Long.numberOfLeadingZeros(max - min) + Byte.SIZE - 1) / Byte.SIZE;
    varying(min).put(width);
    if (width == 0) return this;
    // Each number is written and read as a whole word, so the last needs a word's room.
    reserve((count - 1) * width + Long.BYTES);
    for (int i = 0; i < count; i++) LONG.set(bytes, length + i * width, numbers[i] - min);
    length += (count - 1) * width + Long.BYTES;
    return this;
  }

  /** A number in decimal ASCII. */
  public ByteSink digits(long number) {
    if (number >= 0 && number < 10) return put('0' + (int) number);
    reserve(MAX_DIGITS + Long.BYTES);
    if (number < 0) bytes[length++] = '-';
    long higher = Math.abs(number / WORD_RADIX);
    long highest = higher / WORD_RADIX;
    long low = digitsOf((int) Math.abs(number % WORD_RADIX));
    long middle = digitsOf((int) (higher % WORD_RADIX));
    long first = highest > 0 ? digitsOf((int) highest) : higher > 0 ? middle : low;
    int zeros = Long.numberOfTrailingZeros(first) / Byte.SIZE;
    putDigits(first >>> (Byte.SIZE * zeros), Long.BYTES - zeros);
    if (highest > 0) putDigits(middle, Long.BYTES);
    if (higher > 0) putDigits(low, Long.BYTES);
    return this;
  }

  private void putDigits(long word, int count) {
    LONG.set(bytes, length, word + ASCII_ZEROS);
    length += count;
  }

  /**
   * The eight digits of a number, first digit lowest. Each step divides all the word's lanes at
   * once.
   */
  private static long digitsOf(int number) {
    long fours = number / 10_000 | (long) (number % 10_000) << Integer.SIZE;
    long hundreds = ((fours * 10_486) >>> 20) & 0x0000007F0000007FL;
    long pairs = hundreds | (fours - 100 * hundreds) << Short.SIZE;
    long tens = ((pairs * 103) >>> 10) & 0x000F000F000F000FL;
    return tens | (pairs - 10 * tens) << Byte.SIZE;
  }

  /** Starts a string's payload, and gives the mark for {@link #endString}. */
  public int startString() {
    return startDocument();
  }

  public ByteSink endString(int start) {
    put(0);
    INT.set(bytes, start, length - start - Integer.BYTES);
    return this;
  }

  /** Starts a BSON document, and gives the mark for {@link #endDocument}. */
  public int startDocument() {
    int32(0);
    return length - Integer.BYTES;
  }

  public void member(byte[] name, BsonValue value) {
    put(value.getBsonType().getValue()).put(name, 0, name.length).put(0).payload(value);
  }

  public ByteSink endDocument(int start) {
    put(0);
    INT.set(bytes, start, length - start);
    return this;
  }

  public ByteSink payload(BsonValue value) {
    return switch (value.getBsonType()) {
      case NULL -> this;
      case INT32 -> int32(value.asInt32().getValue());
      case INT64 -> int64(value.asInt64().getValue());
      case DATE_TIME -> int64(value.asDateTime().getValue());
      case DOUBLE -> real(value.asDouble().getValue());
      case BOOLEAN -> put(value.asBoolean().getValue() ? 1 : 0);
      case STRING -> string(value.asString().getValue().getBytes(UTF_8));
      case DOCUMENT -> document(value.asDocument());
      case ARRAY -> items(value.asArray());
      default -> {
        byte[] wrapped = Documents.bytesOf(new BsonDocument("", value));
        yield put(wrapped, RawBson.valueOf(wrapped, RawBson.first(0)), wrapped.length - 1);
      }
    };
  }

  private ByteSink string(byte[] utf8) {
    return int32(utf8.length + 1).put(utf8, 0, utf8.length).put(0);
  }

  private ByteSink document(BsonDocument document) {
    if (document instanceof RawBsonDocument raw) {
      int from = raw.getByteOffset();
      return put(raw.getBackingArray(), from, from + raw.getByteLength());
    }
    int start = startDocument();
    document.forEach((name, member) -> member(name.getBytes(UTF_8), member));
    return endDocument(start);
  }

  private ByteSink items(BsonArray array) {
    int start = startDocument();
    for (int i = 0; i < array.size(); i++) {
      put(array.get(i).getBsonType().getValue()).digits(i).put(0).payload(array.get(i));
    }
    return endDocument(start);
  }

  public ByteSink int32(int number) {
    reserve(Integer.BYTES);
    INT.set(bytes, length, number);
    length += Integer.BYTES;
    return this;
  }

  public ByteSink int64(long number) {
    reserve(Long.BYTES);
    LONG.set(bytes, length, number);
    length += Long.BYTES;
    return this;
  }

  private void reserve(int count) {
    if (count > bytes.length - length) grow(count);
  }

  private void grow(int count) {
    if (count > maxBytes - length) throw new BatchTooLarge();
    int spare = length < DOUBLING_BYTES ? Math.max(64, length) : length / 2;
    bytes = Arrays.copyOf(bytes, (int) Math.min(maxBytes, (long) length + Math.max(count, spare)));
  }
}
