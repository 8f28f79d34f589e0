package dev.sheaf.engine.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.sheaf.engine.value.RawBson;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Writes values as relaxed Extended JSON in UTF-8, into a buffer of its own. A raw document goes
 * straight from its bytes, names and strings by copying.
 *
 * <p>It is used in place of Jackson's generator because whole requests are faster with it: a page
 * of 10,000 documents by 16%, and a stream by 38%. See docs/performance.md.
 */
public final class JsonWriter {
  private static final long MILLIS_PER_DAY = 86_400_000;

  /** Relaxed JSON spells out the dates from 1970 up to this one, the start of the year 10000. */
  private static final long END_OF_ISO_MILLIS = 253_402_300_800_000L;

  private static final int MAX_LONG_CHARS = 20;

  /** A long value is written out in pieces of about this size. */
  private static final int PIECE_BYTES = 256 << 10;

  /** Lines leave sooner, so that a slow stream shows progress. */
  private static final int LINES_BYTES = 32 << 10;

  private byte[] bytes = new byte[1024];
  private int size;
  private final @Nullable OutputStream out;

  /**
   * It writes to the stream in large pieces, and on {@link #drain}. With none, it keeps the whole
   * text.
   */
  public JsonWriter(@Nullable OutputStream out) {
    this.out = out;
  }

  /** Writes a long text as it goes, so that it is never held whole. */
  public static void write(BsonValue value, OutputStream out) throws IOException {
    JsonWriter writer = new JsonWriter(out);
    writer.add(value);
    writer.drain();
  }

  public static byte[] bytesOf(BsonValue value) {
    JsonWriter writer = new JsonWriter(null);
    writer.value(value);
    return Arrays.copyOf(writer.bytes, writer.size);
  }

  private void add(BsonValue value) throws IOException {
    try {
      value(value);
    } catch (UncheckedIOException failure) {
      throw failure.getCause();
    }
  }

  /** Adds the value and a line feed. */
  public void line(BsonValue value) throws IOException {
    add(value);
    if (size == bytes.length) drain();
    put('\n');
    if (size < LINES_BYTES || out == null) return;
    drain();
    out.flush();
  }

  /** Writes out what it holds, without flushing the stream. */
  public void drain() throws IOException {
    if (out == null) return;
    out.write(bytes, 0, size);
    size = 0;
  }

  private void value(BsonValue value) {
    switch (value.getBsonType()) {
      case DOCUMENT -> document(value.asDocument());
      case ARRAY -> array(value.asArray());
      case STRING -> string(value.asString().getValue());
      case INT32, INT64 -> integer(value.asNumber().longValue());
      case DOUBLE -> fraction(value.asDouble().getValue());
      case DATE_TIME -> date(value.asDateTime().getValue());
      case BOOLEAN -> ascii(value.asBoolean().getValue() ? "true" : "false");
      case NULL -> ascii("null");
      case OBJECT_ID -> tagged("$oid", value.asObjectId().getValue().toHexString());
      case DECIMAL128 -> tagged("$numberDecimal", value.asDecimal128().getValue().toString());
      case BINARY -> {
        ascii("{\"$binary\":{\"base64\":\"");
        ascii(Base64.getEncoder().encodeToString(value.asBinary().getData()));
        ascii("\",\"subType\":\"" + HexFormat.of().toHexDigits(value.asBinary().getType()));
        ascii("\"}}");
      }
      case TIMESTAMP -> {
        ascii("{\"$timestamp\":{\"t\":" + Integer.toUnsignedString(value.asTimestamp().getTime()));
        ascii(",\"i\":" + Integer.toUnsignedString(value.asTimestamp().getInc()) + "}}");
      }
      case REGULAR_EXPRESSION -> {
        ascii("{\"$regularExpression\":{\"pattern\":");
        string(value.asRegularExpression().getPattern());
        ascii(",\"options\":");
        string(value.asRegularExpression().getOptions());
        ascii("}}");
      }
      case JAVASCRIPT -> {
        ascii("{\"$code\":");
        string(value.asJavaScript().getCode());
        ascii("}");
      }
      case JAVASCRIPT_WITH_SCOPE -> {
        ascii("{\"$code\":");
        string(value.asJavaScriptWithScope().getCode());
        ascii(",\"$scope\":");
        document(value.asJavaScriptWithScope().getScope());
        ascii("}");
      }
      case MIN_KEY -> ascii("{\"$minKey\":1}");
      case MAX_KEY -> ascii("{\"$maxKey\":1}");
      default -> throw new IllegalArgumentException("Sheaf holds no " + value.getBsonType());
    }
  }

  private void document(BsonDocument document) {
    if (document instanceof RawBsonDocument raw) {
      container(raw.getBackingArray(), raw.getByteOffset(), true);
      return;
    }
    put('{');
    int count = 0;
    for (Map.Entry<String, BsonValue> member : document.entrySet()) {
      if (count++ > 0) put(',');
      string(member.getKey());
      put(':');
      value(member.getValue());
    }
    put('}');
  }

  private void array(BsonArray array) {
    put('[');
    int count = 0;
    for (BsonValue item : array) {
      if (count++ > 0) put(',');
      value(item);
    }
    put(']');
  }

  private void container(byte[] bson, int container, boolean named) {
    put(named ? '{' : '[');
    int first = RawBson.first(container);
    int element = first;
    while (!RawBson.isEnd(bson, element)) {
      if (element > first) put(',');
      BsonType type = RawBson.typeOf(bson, element);
      int value = RawBson.valueOf(bson, element);
      if (named) {
        string(bson, element + 1, value - element - 2);
        put(':');
      }
      rawValue(bson, type, value);
      element = RawBson.endOf(bson, type, value);
    }
    put(named ? '}' : ']');
  }

  private void rawValue(byte[] bson, BsonType type, int value) {
    switch (type) {
      case DOCUMENT, ARRAY -> container(bson, value, type == BsonType.DOCUMENT);
      case STRING -> string(bson, RawBson.stringStart(value), RawBson.stringLength(bson, value));
      case INT32 -> integer(RawBson.int32(bson, value));
      case INT64 -> integer(RawBson.int64(bson, value));
      default -> value(RawBson.decode(bson, type, value));
    }
  }

  private void integer(long value) {
    reserve(MAX_LONG_CHARS);
    size = NumberOutput.outputLong(value, bytes, size);
  }

  private void fraction(double value) {
    if (Double.isFinite(value)) ascii(NumberOutput.toString(value, true));
    else tagged("$numberDouble", Double.toString(value));
  }

  private void date(long millis) {
    if (millis < 0 || millis >= END_OF_ISO_MILLIS) {
      ascii("{\"$date\":{\"$numberLong\":\"" + millis + "\"}}");
      return;
    }
    LocalDate day = LocalDate.ofEpochDay(millis / MILLIS_PER_DAY);
    int ofDay = (int) (millis % MILLIS_PER_DAY);
    ascii("{\"$date\":");
    padded('"', day.getYear(), 4);
    padded('-', day.getMonthValue(), 2);
    padded('-', day.getDayOfMonth(), 2);
    padded('T', ofDay / 3_600_000, 2);
    padded(':', ofDay / 60_000 % 60, 2);
    padded(':', ofDay / 1000 % 60, 2);
    if (ofDay % 1000 != 0) padded('.', ofDay % 1000, 3);
    ascii("Z\"}");
  }

  private void padded(char before, int value, int digits) {
    put(before);
    reserve(digits);
    int left = value;
    for (int i = digits - 1; i >= 0; i--, left /= 10) bytes[size + i] = (byte) ('0' + left % 10);
    size += digits;
  }

  private void tagged(String tag, String text) {
    ascii("{\"" + tag + "\":\"" + text + "\"}");
  }

  private void string(String text) {
    byte[] utf8 = text.getBytes(UTF_8);
    string(utf8, 0, utf8.length);
  }

  private void string(byte[] utf8, int start, int length) {
    put('"');
    int end = start + length;
    int copied = start;
    for (int i = start; i < end; i++) {
      byte next = utf8[i];
      if ((next >= 0 && next < ' ') || next == '"' || next == '\\') {
        copy(utf8, copied, i);
        ascii(escaped(next));
        copied = i + 1;
      }
    }
    copy(utf8, copied, end);
    put('"');
  }

  private static String escaped(byte character) {
    return switch (character) {
      case '"' -> "\\\"";
      case '\\' -> "\\\\";
      case '\n' -> "\\n";
      case '\r' -> "\\r";
      case '\t' -> "\\t";
      default -> "\\u00" + HexFormat.of().toHexDigits(character);
    };
  }

  private void copy(byte[] source, int from, int to) {
    for (int at = from; at < to; at += PIECE_BYTES) {
      int length = Math.min(PIECE_BYTES, to - at);
      reserve(length);
      System.arraycopy(source, at, bytes, size, length);
      size += length;
    }
  }

  private void ascii(String text) {
    reserve(text.length());
    for (int i = 0; i < text.length(); i++) bytes[size++] = (byte) text.charAt(i);
  }

  private void put(char character) {
    reserve(1);
    bytes[size++] = (byte) character;
  }

  private void reserve(int more) {
    if (more > bytes.length - size) makeRoom(more);
  }

  private void makeRoom(int more) {
    try {
      if (size >= PIECE_BYTES) drain();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    if (more > bytes.length - size) {
      bytes = Arrays.copyOf(bytes, Math.max(2 * size, Math.addExact(size, more)));
    }
  }
}
