package dev.sheaf.engine.value;

import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/** Seeded values, documents and filters, drawn from few enough that they often tie and match. */
public final class SampleValues {
  public static final List<String> PATHS = List.of("a", "b", "k", "_id", "o.x", "o.y", "a.0", "o");

  private static final List<BsonValue> COMMON = list("[1, 2, 3, 2.0, 2.5, 'a', 'ab', 'b', null]");
  private static final List<BsonValue> RARE =
      list(
          """
          [{$minKey: 1}, {$maxKey: 1}, true, false, '', 'a\\u0000', 'é', '\\uffff', '😀', 0, -0.0, -1,
           {$numberDouble: 'NaN'}, {$numberDouble: 'Infinity'}, {$numberDouble: '-Infinity'},
           {$numberDecimal: 'NaN'}, {$numberDecimal: '2.50'}, {$numberDecimal: '0.1'}, 0.1,
           {$numberDecimal: '-0.1'}, {$numberDecimal: '1E+6000'}, {$numberDecimal: '-1E+6000'},
           {$numberDecimal: '1E-6000'}, {$numberDecimal: '9007199254740993.5'},
           9007199254740992, 9007199254740993, 9223372036854775807, -9223372036854775808,
           {$date: 255}, {$date: 256}, {$date: -1}, {$oid: '0000000000000000000000ff'},
           {$binary: {base64: 'AP8=', subType: '00'}}, {$binary: {base64: '', subType: '05'}},
           {$timestamp: {t: 1, i: 2}},
           {$code: 'a'}, {$code: 'a', $scope: {x: 1}}, {$code: 'a', $scope: {x: 2.5}}, {$regularExpression: {pattern: '^a', options: ''}}]
          """);

  private final Random random;

  public SampleValues(long seed) {
    // Neighbouring seeds would otherwise start alike.
    random = new Random(seed * 0x9E3779B97F4A7C15L);
  }

  private static List<BsonValue> list(String json) {
    return BsonArray.parse(json).getValues();
  }

  public int below(int bound) {
    return random.nextInt(bound);
  }

  public <T> T oneOf(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  public BsonValue scalar() {
    return oneOf(below(5) == 0 ? RARE : COMMON);
  }

  /** A number of any type, often very near to one of another type. */
  public BsonValue number() {
    long whole = oneOf(List.of(0L, 1L << 53, -(1L << 53), 1L << 62, Long.MIN_VALUE)) + below(5) - 2;
    BigDecimal near = BigDecimal.valueOf(whole).add(BigDecimal.valueOf(below(5) - 2L, below(15)));
    return switch (below(4)) {
      case 0 -> new BsonInt64(whole);
      case 1 -> new BsonDouble(near.doubleValue());
      case 2 -> new BsonDecimal128(new Decimal128(near));
      default -> new BsonDouble(Double.longBitsToDouble(random.nextLong()));
    };
  }

  public BsonValue value(int depth, boolean arrays) {
    int shape = depth == 0 ? 0 : below(arrays ? 8 : 6);
    if (shape < 5) return scalar();
    if (shape == 5) return object(depth - 1, arrays);
    BsonArray array = new BsonArray();
    for (int left = below(4); left > 0; left--) array.add(value(depth - 1, true));
    return array;
  }

  private BsonDocument object(int depth, boolean arrays) {
    BsonDocument object = new BsonDocument();
    for (String name : List.of("x", "y")) {
      if (below(4) > 0) object.put(name, value(depth, arrays));
    }
    return object;
  }

  /** Only the fields that are named may hold arrays, and never {@code k} or {@code _id}. */
  public BsonDocument document(int id, Set<String> withArrays) {
    BsonDocument document = new BsonDocument("_id", new BsonInt32(id));
    for (String name : List.of("a", "b", "k")) {
      if (below(8) > 0) document.put(name, value(2, withArrays.contains(name)));
    }
    boolean arrays = withArrays.contains("o");
    if (arrays && below(2) == 0) {
      document.put("o", new BsonArray(List.of(object(1, true), object(0, false))));
    } else {
      document.put("o", below(4) > 0 ? object(1, arrays) : value(2, arrays));
    }
    return document;
  }

  public BsonDocument filter(List<String> paths, int depth) {
    BsonDocument filter = new BsonDocument();
    for (int left = 1 + below(2); left > 0; left--) {
      if (depth > 0 && below(5) == 0) {
        BsonArray clauses = new BsonArray(List.of(filter(paths, depth - 1), filter(paths, 0)));
        filter.put(oneOf(List.of("$or", "$or", "$and", "$nor")), clauses);
      } else if (below(20) == 0) {
        filter.put("o", new BsonDocument("$elemMatch", filter(List.of("x", "y"), 0)));
      } else {
        filter.put(oneOf(paths), condition(2));
      }
    }
    return filter;
  }

  private BsonDocument condition(int depth) {
    return switch (below(depth == 0 ? 11 : 13)) {
      case 0, 1, 2 -> new BsonDocument("$eq", operand());
      case 3, 4 -> new BsonDocument("$in", new BsonArray(List.of(operand(), operand(), operand())));
      case 5, 6 -> new BsonDocument(oneOf(List.of("$gt", "$gte", "$lt", "$lte", "$ne")), operand());
      case 7 ->
          new BsonDocument(oneOf(List.of("$gt", "$gte")), operand())
              .append(oneOf(List.of("$lt", "$lte", "$ne")), operand());
      case 8 -> new BsonDocument("$exists", BsonBoolean.valueOf(below(3) == 0));
      case 9 ->
          new BsonDocument("$regex", new BsonString(oneOf(List.of("^a", "^ab?", "^a$", "b"))));
      case 10 ->
          new BsonDocument(
              "$type", new BsonString(oneOf(List.of("int", "string", "array", "null", "object"))));
      case 11 -> new BsonDocument("$not", condition(depth - 1));
      default -> new BsonDocument("$elemMatch", condition(depth - 1));
    };
  }

  private BsonValue operand() {
    BsonValue operand = below(3) == 0 ? value(2, true) : scalar();
    return operand.isRegularExpression() ? BsonNull.VALUE : operand;
  }

  /** The fields of a sort or an index, each ascending or descending. */
  public BsonDocument pattern(List<String> paths, int fields) {
    BsonDocument pattern = new BsonDocument();
    for (int i = 0; i < fields; i++) {
      pattern.put(oneOf(paths), new BsonInt32(oneOf(List.of(1, -1))));
    }
    return pattern;
  }
}
