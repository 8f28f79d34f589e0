package dev.sheaf.engine.vector;

import dev.sheaf.engine.value.RawBson;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Reads what a {@link ByteSink} wrote. */
public final class ByteReader {
  private final byte[] bytes;
  private int position;

  public ByteReader(byte[] bytes) {
    this.bytes = bytes;
  }

  public boolean hasMore() {
    return position < bytes.length;
  }

  public byte[] array() {
    return bytes;
  }

  public int oneByte() {
    return bytes[position++] & 0xFF;
  }

  public byte[] sized() {
    int length = (int) varying();
    position += length;
    return Arrays.copyOfRange(bytes, position - length, position);
  }

  public long varying() {
    long folded = 0;
    for (int shift = 0, part = 0x80; part >= 0x80; shift += 7) {
      part = oneByte();
      folded |= (long) (part & 0x7F) << shift;
    }
    return (folded >>> 1) ^ -(folded & 1);
  }

  public double real() {
    position += Double.BYTES;
    return RawBson.float64(bytes, position - Double.BYTES);
  }

  public long int64() {
    return RawBson.int64(bytes, skip(Long.BYTES));
  }

  public String text() {
    return new String(sized(), StandardCharsets.UTF_8);
  }

  /** The next bytes, for reading numbers in bulk. */
  public ByteBuffer buffer(int count) {
    return ByteBuffer.wrap(bytes, skip(count), count).order(ByteOrder.LITTLE_ENDIAN);
  }

  public long[] words() {
    long[] words = new long[(int) varying()];
    buffer(Long.BYTES * words.length).asLongBuffer().get(words);
    return words;
  }

  public BigDecimal exact() {
    int scale = (int) varying();
    return new BigDecimal(new BigInteger(sized()), scale);
  }

  /** Passes over some bytes, and gives where they start. */
  public int skip(int count) {
    position += count;
    return position - count;
  }

  public void longs(long[] into, int count) {
    if (count == 0) return;
    long min = varying();
    int width = oneByte();
    if (width == 0) {
      Arrays.fill(into, 0, count, min);
      return;
    }
    int start = skip((count - 1) * width + Long.BYTES);
    long mask = -1L >>> (Long.SIZE - Byte.SIZE * width);
    for (int i = 0; i < count; i++) {
      into[i] = min + (RawBson.int64(bytes, start + i * width) & mask);
    }
  }
}
