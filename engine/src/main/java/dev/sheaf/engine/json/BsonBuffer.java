package dev.sheaf.engine.json;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The bytes of one BSON document as it is written, which may not outgrow a limit. */
public final class BsonBuffer {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final int FIRST_BYTES = 512;

  private final int maxBytes;
  private byte[] bytes;
  private int size;

  public BsonBuffer(int maxBytes) {
    this.maxBytes = maxBytes;
    this.bytes = new byte[Math.min(FIRST_BYTES, maxBytes)];
  }

  public int size() {
    return size;
  }

  void clear() {
    size = 0;
  }

  public byte[] toBytes() {
    return Arrays.copyOf(bytes, size);
  }

  public void int8(int value) {
    reserve(1);
    bytes[size++] = (byte) value;
  }

  public void int32(int value) {
    reserve(Integer.BYTES);
    INT.set(bytes, size, value);
    size += Integer.BYTES;
  }

  public void int64(long value) {
    reserve(Long.BYTES);
    LONG.set(bytes, size, value);
    size += Long.BYTES;
  }

  public void raw(byte[] more) {
    reserve(more.length);
    System.arraycopy(more, 0, bytes, size, more.length);
    size += more.length;
  }

  /**
   * Appends {@code length} bytes, which the caller then puts at the end of the array that it gets.
   */
  public byte[] extend(int length) {
    reserve(length);
    size += length;
    return bytes;
  }

  public void setInt8(int position, int value) {
    bytes[position] = (byte) value;
  }

  /** Starts a document or an array, and gives the position to pass to {@link #close}. */
  public int open() {
    int32(0);
    return size - Integer.BYTES;
  }

  public void close(int start) {
    int8(0);
    INT.set(bytes, start, size - start);
  }

  /** The name of an array's item. */
  public void index(int index) {
    if (index < 10) {
      int8('0' + index);
      int8(0);
    } else {
      cString(Integer.toString(index));
    }
  }

  /** A field's name, or a part of a regular expression. */
  public void cString(String text) {
    reserve(text.length() + 1);
    int ascii = 0;
    for (; ascii < text.length(); ascii++) {
      char next = text.charAt(ascii);
      if (next == 0 || next >= 0x80) break;
      bytes[size + ascii] = (byte) next;
    }
    size += ascii;
    if (ascii < text.length()) {
      if (text.indexOf(0) >= 0) {
        throw new Refusal(
            ErrorCode.BAD_JSON,
            "A field name or a regular expression may not hold the character \\u0000.");
      }
      utf8(text.toCharArray(), ascii, text.length());
    }
    int8(0);
  }

  void string(char[] chars, int offset, int length) {
    int start = open();
    reserve(length);
    int ascii = 0;
    for (; ascii < length && chars[offset + ascii] < 0x80; ascii++) {
      bytes[size + ascii] = (byte) chars[offset + ascii];
    }
    size += ascii;
    utf8(chars, offset + ascii, offset + length);
    int8(0);
    INT.set(bytes, start, size - start - Integer.BYTES);
  }

  /** Makes room for so many more bytes, or refuses the document. */
  public void reserve(int more) {
    if (more > bytes.length - size) grow(more);
  }

  private void grow(int more) {
    if (more > maxBytes - size) {
      throw new Refusal(
          ErrorCode.DOCUMENT_TOO_LARGE,
          "The document takes more than the %d bytes of BSON that are allowed. Split it up."
              .formatted(maxBytes));
    }
    bytes = Arrays.copyOf(bytes, (int) Math.min(maxBytes, Math.max(2L * size, (long) size + more)));
  }

  private void utf8(char[] chars, int from, int to) {
    int position = from;
    while (position < to) {
      int codePoint = Character.codePointAt(chars, position, to);
      position += Character.charCount(codePoint);
      if (codePoint < 0x80) {
        int8(codePoint);
      } else if (codePoint < 0x800) {
        int8(0xC0 | (codePoint >> 6));
        trailing(codePoint, 1);
      } else if (codePoint >= Character.MIN_SUPPLEMENTARY_CODE_POINT) {
        int8(0xF0 | (codePoint >> 18));
        trailing(codePoint, 3);
      } else if (Character.isSurrogate((char) codePoint)) {
        throw new Refusal(
            ErrorCode.BAD_JSON,
            "\\u%04x is half of a surrogate pair, which is no character. Send both halves."
                .formatted(codePoint));
      } else {
        int8(0xE0 | (codePoint >> 12));
        trailing(codePoint, 2);
      }
    }
  }

  private void trailing(int codePoint, int count) {
    for (int left = count - 1; left >= 0; left--) int8(0x80 | ((codePoint >> (6 * left)) & 0x3F));
  }
}
