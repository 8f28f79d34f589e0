package dev.sheaf.engine.value;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonJavaScriptWithScope;
import org.bson.BsonRegularExpression;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/**
 * MongoDB's total order of values. Numbers of all types compare by exact value, with NaN lowest and
 * equal to itself; strings compare by their UTF-8 bytes. {@link KeyBuilder} keeps the same order.
 */
public final class Values {
  private Values() {}

  public static boolean equal(BsonValue left, BsonValue right) {
    return compare(left, right) == 0;
  }

  public static int compare(BsonValue left, BsonValue right) {
    TypeRank rank = rankOf(left);
    int byRank = rank.compareTo(rankOf(right));
    if (byRank != 0) return byRank;
    return switch (rank) {
      case MIN_KEY, UNDEFINED, NULL, MAX_KEY -> 0;
      case NUMBER -> compareNumbers(left, right);
      case STRING -> compareStrings(left.asString().getValue(), right.asString().getValue());
      case DOCUMENT -> compareDocuments(left.asDocument(), right.asDocument());
      case ARRAY -> compareArrays(left.asArray(), right.asArray());
      case BINARY -> compareBinaries(left.asBinary(), right.asBinary());
      case OBJECT_ID -> left.asObjectId().compareTo(right.asObjectId());
      case BOOLEAN -> left.asBoolean().compareTo(right.asBoolean());
      case DATE -> left.asDateTime().compareTo(right.asDateTime());
      case TIMESTAMP ->
          Long.compareUnsigned(left.asTimestamp().getValue(), right.asTimestamp().getValue());
      case REGEX -> compareRegexes(left.asRegularExpression(), right.asRegularExpression());
      case CODE -> compareStrings(left.asJavaScript().getCode(), right.asJavaScript().getCode());
      case CODE_WITH_SCOPE ->
          compareScoped(left.asJavaScriptWithScope(), right.asJavaScriptWithScope());
    };
  }

  public static TypeRank rankOf(BsonValue value) {
    return TypeRank.of(value.getBsonType());
  }

  /** Whether it is an integer of 32 or 64 bits. */
  public static boolean isIntegral(BsonValue value) {
    return value.isInt32() || value.isInt64();
  }

  /** Whether it is JavaScript, which Sheaf holds but never runs. */
  public static boolean isCode(BsonValue value) {
    return value.isJavaScript() || value.isJavaScriptWithScope();
  }

  public static boolean isNaN(BsonValue value) {
    return value.isDouble()
        ? Double.isNaN(value.asDouble().getValue())
        : value.isDecimal128() && value.asDecimal128().getValue().isNaN();
  }

  /** Whether a number is neither NaN nor infinite. */
  public static boolean isFinite(BsonValue number) {
    if (number.isDouble()) return Double.isFinite(number.asDouble().getValue());
    return !number.isDecimal128() || number.asDecimal128().getValue().isFinite();
  }

  /** A finite number's exact value. */
  public static BigDecimal exact(BsonValue number) {
    if (number.isDouble()) return new BigDecimal(number.asDouble().getValue());
    if (isIntegral(number)) return BigDecimal.valueOf(number.asNumber().longValue());
    Decimal128 decimal = number.asDecimal128().getValue();
    if (!decimal.isNegative()) return decimal.bigDecimalValue();
    // Convert the magnitude, since the library refuses to convert a negative zero.
    return Decimal128.fromIEEE754BIDEncoding(decimal.getHigh() & Long.MAX_VALUE, decimal.getLow())
        .bigDecimalValue()
        .negate();
  }

  /** The name that {@code $type} and messages use. */
  public static String typeName(BsonType type) {
    return switch (type) {
      case DOUBLE -> "double";
      case STRING -> "string";
      case DOCUMENT -> "object";
      case ARRAY -> "array";
      case BINARY -> "binData";
      case UNDEFINED -> "undefined";
      case OBJECT_ID -> "objectId";
      case BOOLEAN -> "bool";
      case DATE_TIME -> "date";
      case NULL -> "null";
      case REGULAR_EXPRESSION -> "regex";
      case DB_POINTER -> "dbPointer";
      case JAVASCRIPT -> "javascript";
      case SYMBOL -> "symbol";
      case JAVASCRIPT_WITH_SCOPE -> "javascriptWithScope";
      case INT32 -> "int";
      case TIMESTAMP -> "timestamp";
      case INT64 -> "long";
      case DECIMAL128 -> "decimal";
      case MIN_KEY -> "minKey";
      case MAX_KEY -> "maxKey";
      case END_OF_DOCUMENT -> "missing";
    };
  }

  public static int compareStrings(String left, String right) {
    int shared = Math.min(left.length(), right.length());
    for (int i = 0; i < shared; i++) {
      if (left.charAt(i) != right.charAt(i)) {
        // Code points order as UTF-8 does; UTF-16 units do not.
        return Integer.compare(left.codePointAt(i), right.codePointAt(i));
      }
    }
    return Integer.compare(left.length(), right.length());
  }

  private static int compareNumbers(BsonValue left, BsonValue right) {
    if (isIntegral(left) && isIntegral(right)) {
      return Long.compare(left.asNumber().longValue(), right.asNumber().longValue());
    }
    if (isNaN(left) || isNaN(right)) return Boolean.compare(!isNaN(left), !isNaN(right));
    if (fitsDouble(left) && fitsDouble(right)) {
      // Adding zero makes a negative zero positive.
      return Double.compare(
          left.asNumber().doubleValue() + 0.0, right.asNumber().doubleValue() + 0.0);
    }
    if (isFinite(left) && isFinite(right)) return exact(left).compareTo(exact(right));
    return Integer.compare(infiniteSign(left), infiniteSign(right));
  }

  private static boolean fitsDouble(BsonValue number) {
    if (!number.isInt64()) return !number.isDecimal128();
    long value = number.asInt64().getValue();
    return -(1L << 53) <= value && value <= 1L << 53;
  }

  private static int infiniteSign(BsonValue number) {
    return isFinite(number) ? 0 : (int) Math.signum(number.asNumber().doubleValue());
  }

  private static int compareDocuments(BsonDocument left, BsonDocument right) {
    Iterator<Map.Entry<String, BsonValue>> lefts = Documents.members(left);
    Iterator<Map.Entry<String, BsonValue>> rights = Documents.members(right);
    while (lefts.hasNext() && rights.hasNext()) {
      Map.Entry<String, BsonValue> one = lefts.next();
      Map.Entry<String, BsonValue> other = rights.next();
      int order = rankOf(one.getValue()).compareTo(rankOf(other.getValue()));
      if (order == 0) order = compareStrings(one.getKey(), other.getKey());
      if (order == 0) order = compare(one.getValue(), other.getValue());
      if (order != 0) return order;
    }
    return Boolean.compare(lefts.hasNext(), rights.hasNext());
  }

  private static int compareArrays(BsonArray left, BsonArray right) {
    int shared = Math.min(left.size(), right.size());
    for (int i = 0; i < shared; i++) {
      int order = compare(left.get(i), right.get(i));
      if (order != 0) return order;
    }
    return Integer.compare(left.size(), right.size());
  }

  private static int compareBinaries(BsonBinary left, BsonBinary right) {
    int order = Integer.compare(left.getData().length, right.getData().length);
    if (order == 0) order = Byte.compareUnsigned(left.getType(), right.getType());
    return order != 0 ? order : Arrays.compareUnsigned(left.getData(), right.getData());
  }

  private static int compareRegexes(BsonRegularExpression left, BsonRegularExpression right) {
    int order = compareStrings(left.getPattern(), right.getPattern());
    return order != 0 ? order : compareStrings(left.getOptions(), right.getOptions());
  }

  private static int compareScoped(BsonJavaScriptWithScope left, BsonJavaScriptWithScope right) {
    int order = compareStrings(left.getCode(), right.getCode());
    return order != 0 ? order : compareDocuments(left.getScope(), right.getScope());
  }
}
