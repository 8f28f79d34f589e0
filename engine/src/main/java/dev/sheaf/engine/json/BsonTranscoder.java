package dev.sheaf.engine.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.DocumentValidator;
import dev.sheaf.engine.value.Values;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.bson.BsonType;
import org.bson.types.Decimal128;
import org.jspecify.annotations.Nullable;

/**
 * Turns a parser's tokens into BSON, building no tree. Each method starts on a value's first token
 * and ends on its last. A refusal leaves the parser sound, at the token that caused it.
 */
final class BsonTranscoder {
  /** Up to this many names in an object are compared one by one, which beats a set. */
  private static final int FEW_NAMES = 24;

  private final JsonParser parser;
  private final BsonBuffer out;
  private final int maxDepth;

  /** The first few names of every object that is open, outermost first. */
  private String[] names = new String[2 * FEW_NAMES];

  private int nameCount;
  private boolean sawRegex;

  BsonTranscoder(JsonParser parser, int maxBytes, int maxDepth) {
    this.parser = parser;
    this.out = new BsonBuffer(maxBytes);
    this.maxDepth = maxDepth;
  }

  /** The value, which must be an object. */
  byte[] document() throws IOException {
    return topObject(0);
  }

  /** The same, but its own braces do not count towards the nesting. */
  byte[] request() throws IOException {
    return topObject(-1);
  }

  /**
   * Whether any field was named {@code $regex}, which in stored data is an older spelling of a
   * value.
   */
  boolean sawRegex() {
    return sawRegex;
  }

  private byte[] topObject(int depth) throws IOException {
    out.clear();
    nameCount = 0;
    JsonToken token = parser.currentToken();
    BsonType type = token == JsonToken.START_ARRAY ? BsonType.ARRAY : value(token, depth);
    if (type != BsonType.DOCUMENT) {
      throw new Refusal(
          ErrorCode.NOT_AN_OBJECT,
          "Expected a JSON object, such as {\"a\": 1}, but got a value of type %s."
              .formatted(Values.typeName(type)));
    }
    return out.toBytes();
  }

  /** Any value, as the one member of a document. */
  byte[] wrappedValue() throws IOException {
    int start = out.open();
    int type = out.size();
    out.int8(0);
    out.index(0);
    out.setInt8(type, value(parser.currentToken(), 0).getValue());
    out.close(start);
    return out.toBytes();
  }

  private BsonType value(JsonToken token, int depth) throws IOException {
    return switch (token) {
      case VALUE_STRING -> string();
      case VALUE_NUMBER_INT -> integer();
      case VALUE_NUMBER_FLOAT -> fraction();
      case START_OBJECT -> object(depth + 1);
      case START_ARRAY -> array(depth + 1);
      case VALUE_TRUE, VALUE_FALSE -> {
        out.int8(token == JsonToken.VALUE_TRUE ? 1 : 0);
        yield BsonType.BOOLEAN;
      }
      case VALUE_NULL -> BsonType.NULL;
      default -> throw new IllegalStateException("No value starts with " + token);
    };
  }

  private BsonType string() throws IOException {
    int length = parser.getTextLength();
    out.reserve(length); // Before Jackson joins the pieces of a huge string.
    out.string(parser.getTextCharacters(), parser.getTextOffset(), length);
    return BsonType.STRING;
  }

  private BsonType integer() throws IOException {
    if (parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER) return hugeInteger();
    long value = parser.getLongValue();
    if (value == (int) value) {
      out.int32((int) value);
      return BsonType.INT32;
    }
    out.int64(value);
    return BsonType.INT64;
  }

  private BsonType hugeInteger() throws IOException {
    try {
      return TaggedValues.decimal(new Decimal128(new BigDecimal(parser.getBigIntegerValue())), out);
    } catch (NumberFormatException tooManyDigits) {
      throw new Refusal(
          ErrorCode.BAD_NUMBER,
          "A number keeps at most 34 digits, and this one has more. Send it as a string.");
    }
  }

  private BsonType fraction() throws IOException {
    double value = parser.getDoubleValue();
    if (Double.isInfinite(value)) {
      throw new Refusal(
          ErrorCode.BAD_NUMBER,
          "The number is too large for a double. Send it as {\"$numberDecimal\": \"...\"}.");
    }
    out.int64(Double.doubleToLongBits(value));
    return BsonType.DOUBLE;
  }

  private BsonType object(int depth) throws IOException {
    String name = parser.nextFieldName();
    if (name != null && TaggedValues.isTag(name)) return TaggedValues.read(name, parser, out);
    requireDepth(depth);
    int start = out.open();
    int firstName = nameCount;
    Set<String> manyNames = null;
    for (; name != null; name = parser.nextFieldName()) {
      if (TaggedValues.isTag(name)) throw TaggedValues.notAlone(name);
      sawRegex |= name.equals("$regex");
      manyNames = remember(name, firstName, manyNames);
      int type = out.size();
      out.int8(0);
      out.cString(name);
      out.setInt8(type, value(parser.nextToken(), depth).getValue());
    }
    nameCount = firstName;
    out.close(start);
    return BsonType.DOCUMENT;
  }

  private BsonType array(int depth) throws IOException {
    requireDepth(depth);
    int start = out.open();
    for (int index = 0; parser.nextToken() != JsonToken.END_ARRAY; index++) {
      int type = out.size();
      out.int8(0);
      out.index(index);
      out.setInt8(type, value(parser.currentToken(), depth).getValue());
    }
    out.close(start);
    return BsonType.ARRAY;
  }

  /** Refuses a repeated name. Gives the object's set of names, once it has too many to compare. */
  private @Nullable Set<String> remember(String name, int firstName, @Nullable Set<String> many) {
    if (nameCount - firstName == FEW_NAMES) {
      Set<String> all =
          many != null ? many : new HashSet<>(Arrays.asList(names).subList(firstName, nameCount));
      if (!all.add(name)) throw DocumentValidator.repeated(name);
      return all;
    }
    int hash = name.hashCode();
    for (int i = firstName; i < nameCount; i++) {
      if (names[i].hashCode() == hash && names[i].equals(name)) {
        throw DocumentValidator.repeated(name);
      }
    }
    if (nameCount == names.length) names = Arrays.copyOf(names, 2 * nameCount);
    names[nameCount++] = name;
    return null;
  }

  private void requireDepth(int depth) {
    if (depth > maxDepth) throw DocumentLimit.tooDeep(maxDepth);
  }
}
