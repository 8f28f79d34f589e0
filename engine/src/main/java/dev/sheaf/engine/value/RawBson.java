package dev.sheaf.engine.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonJavaScript;
import org.bson.BsonJavaScriptWithScope;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.bson.BsonNull;
import org.bson.BsonObjectId;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;

/**
 * Reads well-formed BSON in place, allocating nothing. A <i>container</i> is the offset of a
 * document or array, an <i>element</i> that of a member's type byte, and a <i>value</i> that of the
 * member's payload.
 *
 * <pre>{@code
 * for (int element = first(container); !isEnd(bson, element); element = next(bson, element))
 * }</pre>
 */
public final class RawBson {
  /** What {@link #find} gives for a name that is not there. */
  public static final int ABSENT = -1;

  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final int OBJECT_ID_BYTES = 12;

  private RawBson() {}

  public static int first(int container) {
    return container + Integer.BYTES;
  }

  public static boolean isEnd(byte[] bson, int element) {
    return bson[element] == 0;
  }

  public static int next(byte[] bson, int element) {
    return endOf(bson, typeOf(bson, element), valueOf(bson, element));
  }

  public static BsonType typeOf(byte[] bson, int element) {
    return BsonType.findByValue(bson[element]);
  }

  public static int valueOf(byte[] bson, int element) {
    return pastCString(bson, element + 1);
  }

  public static String nameOf(byte[] bson, int element) {
    return cString(bson, element + 1);
  }

  /** The element of the container with this UTF-8 name, or {@link #ABSENT}. */
  public static int find(byte[] bson, int container, byte[] name) {
    int element = first(container);
    while (!isEnd(bson, element)) {
      int same = 0;
      while (same < name.length && bson[element + 1 + same] == name[same]) same++;
      int position = element + 1 + same;
      if (same == name.length && bson[position] == 0) return element;
      element = endOf(bson, typeOf(bson, element), pastCString(bson, position));
    }
    return ABSENT;
  }

  /** The offset just past a value. */
  public static int endOf(byte[] bson, BsonType type, int value) {
    return switch (type) {
      case INT32 -> value + Integer.BYTES;
      case INT64, DOUBLE, DATE_TIME, TIMESTAMP -> value + Long.BYTES;
      case STRING, JAVASCRIPT -> value + Integer.BYTES + int32(bson, value);
      case DOCUMENT, ARRAY, JAVASCRIPT_WITH_SCOPE -> value + int32(bson, value);
      case BOOLEAN -> value + 1;
      case NULL, MIN_KEY, MAX_KEY -> value;
      case OBJECT_ID -> value + OBJECT_ID_BYTES;
      case DECIMAL128 -> value + 2 * Long.BYTES;
      case BINARY -> value + Integer.BYTES + 1 + int32(bson, value);
      case REGULAR_EXPRESSION -> pastCString(bson, pastCString(bson, value));
      default -> throw unsupported(type);
    };
  }

  /** The levels of nesting in a container, counting itself. */
  public static int depthOf(byte[] bson, int container) {
    int deepest = 0;
    for (int element = first(container); !isEnd(bson, element); element = next(bson, element)) {
      if (typeOf(bson, element).isContainer()) {
        deepest = Math.max(deepest, depthOf(bson, valueOf(bson, element)));
      }
    }
    return deepest + 1;
  }

  public static int int32(byte[] bson, int value) {
    return (int) INT.get(bson, value);
  }

  /** A 64-bit integer, or a date's milliseconds. */
  public static long int64(byte[] bson, int value) {
    return (long) LONG.get(bson, value);
  }

  public static double float64(byte[] bson, int value) {
    return Double.longBitsToDouble(int64(bson, value));
  }

  /** Where a string's UTF-8 bytes start. */
  public static int stringStart(int value) {
    return value + Integer.BYTES;
  }

  /** The number of a string's UTF-8 bytes. */
  public static int stringLength(byte[] bson, int value) {
    return int32(bson, value) - 1;
  }

  public static BsonValue decode(byte[] bson, int element) {
    return decode(bson, typeOf(bson, element), valueOf(bson, element));
  }

  /** The value as an object. A document stays a read-only view of these bytes. */
  public static BsonValue decode(byte[] bson, BsonType type, int value) {
    return switch (type) {
      case INT32 -> new BsonInt32(int32(bson, value));
      case INT64 -> new BsonInt64(int64(bson, value));
      case DOUBLE -> new BsonDouble(float64(bson, value));
      case STRING -> new BsonString(string(bson, value));
      case JAVASCRIPT -> new BsonJavaScript(string(bson, value));
      case JAVASCRIPT_WITH_SCOPE -> {
        int code = value + Integer.BYTES;
        yield new BsonJavaScriptWithScope(
            string(bson, code),
            decode(bson, BsonType.DOCUMENT, endOf(bson, BsonType.STRING, code)).asDocument());
      }
      case DOCUMENT -> new RawBsonDocument(bson, value, int32(bson, value));
      case ARRAY -> array(bson, value);
      case DATE_TIME -> new BsonDateTime(int64(bson, value));
      case BOOLEAN -> BsonBoolean.valueOf(bson[value] != 0);
      case NULL -> BsonNull.VALUE;
      case OBJECT_ID ->
          new BsonObjectId(new ObjectId(Arrays.copyOfRange(bson, value, value + OBJECT_ID_BYTES)));
      case DECIMAL128 ->
          new BsonDecimal128(
              Decimal128.fromIEEE754BIDEncoding(
                  int64(bson, value + Long.BYTES), int64(bson, value)));
      case BINARY -> binary(bson, value);
      case TIMESTAMP -> new BsonTimestamp(int64(bson, value));
      case REGULAR_EXPRESSION ->
          new BsonRegularExpression(cString(bson, value), cString(bson, pastCString(bson, value)));
      case MIN_KEY -> new BsonMinKey();
      case MAX_KEY -> new BsonMaxKey();
      default -> throw unsupported(type);
    };
  }

  private static String string(byte[] bson, int value) {
    return new String(bson, stringStart(value), stringLength(bson, value), UTF_8);
  }

  private static BsonArray array(byte[] bson, int container) {
    List<BsonValue> items = new ArrayList<>();
    for (int element = first(container); !isEnd(bson, element); element = next(bson, element)) {
      items.add(decode(bson, element));
    }
    return new BsonArray(items);
  }

  private static BsonBinary binary(byte[] bson, int value) {
    byte subtype = bson[value + Integer.BYTES];
    // The old subtype repeats the length inside the data.
    int repeated = subtype == BsonBinarySubType.OLD_BINARY.getValue() ? Integer.BYTES : 0;
    int start = value + Integer.BYTES + 1;
    return new BsonBinary(
        subtype, Arrays.copyOfRange(bson, start + repeated, start + int32(bson, value)));
  }

  private static String cString(byte[] bson, int start) {
    return new String(bson, start, pastCString(bson, start) - 1 - start, UTF_8);
  }

  private static int pastCString(byte[] bson, int start) {
    int position = start;
    while (bson[position] != 0) position++;
    return position + 1;
  }

  private static IllegalArgumentException unsupported(BsonType type) {
    return new IllegalArgumentException("Sheaf holds no value of type " + type);
  }
}
