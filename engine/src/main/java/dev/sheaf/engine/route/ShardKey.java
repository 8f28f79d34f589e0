package dev.sheaf.engine.route;

import static dev.sheaf.engine.value.RawBson.ABSENT;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.value.TypeRank;
import dev.sheaf.engine.value.Values;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.BsonValue;

/**
 * The fields that decide where a document lives. Written one after another, with null for a missing
 * one, they are the document's <i>chunk key</i>. An unsharded collection has no fields.
 */
public record ShardKey(KeyPattern pattern) {
  public static final ShardKey NONE = new ShardKey(new KeyPattern(List.of()));

  private static final double MAX_HASHED_DOUBLE = 0x1p53;

  public static ShardKey parse(BsonDocument key) {
    KeyPattern pattern = KeyPattern.parse("shardKey", key);
    for (KeyField field : pattern.fields()) {
      if (field.kind() == KeyField.Encoding.TEXT || field.isGeospatial()) {
        throw KeyPattern.invalid(
            "'%s' in shardKey is %s, which is only for an index. Use 1 or \"hashed\"."
                .formatted(field.path(), Excerpt.of(field.kind().spelling())));
      }
      if (field.descending()) {
        throw KeyPattern.invalid(
            "'%s' in shardKey is -1, but a shard key cannot descend. Use 1 or \"hashed\"."
                .formatted(field.path()));
      }
      for (FieldPath other : pattern.paths()) {
        if (!other.equals(field.path()) && other.startsWith(field.path())) {
          throw KeyPattern.invalid(
              "shardKey has both '%s' and '%s', which lies inside it. Keep one of them."
                  .formatted(field.path(), other));
        }
      }
    }
    return new ShardKey(pattern);
  }

  public boolean sharded() {
    return pattern.size() > 0;
  }

  /** Whether chunks are ranges of a hash, which can be cut evenly before any document is seen. */
  public boolean leadsWithHash() {
    return sharded() && pattern.field(0).hashed();
  }

  /** Writes the document's chunk key, or refuses a value that a shard key cannot hold. */
  public void writeChunkKey(KeyBuilder key, byte[] document) {
    for (KeyField field : pattern.fields()) {
      int element = field.locate(document);
      if (element == KeyField.IN_ARRAY) {
        throw new Refusal(
            ErrorCode.INVALID_SHARD_KEY,
            ("The shard key field '%s' is an array or lies inside one, so the document has no one"
                    + " place. Give it a single value.")
                .formatted(field.path()));
      }
      if (field.hashed() && element != ABSENT) checkHashable(field, document, element);
      field.write(key, document, element);
    }
  }

  private static void checkHashable(KeyField field, byte[] document, int element) {
    if (RawBson.typeOf(document, element) != BsonType.DOUBLE) return;
    double number = RawBson.float64(document, RawBson.valueOf(document, element));
    if (Math.abs(number) > MAX_HASHED_DOUBLE) {
      throw new Refusal(
          ErrorCode.INVALID_SHARD_KEY,
          ("The hashed shard key field '%s' is %s, and a double beyond 2^53 either way cannot be"
                  + " hashed reliably. Store it as a 64-bit integer or a string.")
              .formatted(field.path(), number));
    }
  }

  /** The chunk key of a bound such as {@code {"a": 10}}, where a hashed field gives its hash. */
  byte[] encodeBound(BsonDocument bound) {
    List<String> names = pattern.paths().stream().map(FieldPath::toString).toList();
    if (!names.equals(List.copyOf(bound.keySet()))) {
      throw invalidBound(
          bound,
          "must give exactly the fields %s, in that order. Use {\"$minKey\": 1} to leave one open"
              .formatted(names));
    }
    KeyBuilder key = new KeyBuilder();
    List<BsonValue> values = List.copyOf(bound.values());
    // Drop trailing MinKeys. No key lies between (10) and (10, MinKey), and a filter's range starts
    // at the shorter form.
    int count = values.size();
    while (count > 1 && Values.rankOf(values.get(count - 1)) == TypeRank.MIN_KEY) count--;
    for (int position = 0; position < count; position++) {
      KeyField field = pattern.field(position);
      BsonValue value = values.get(position);
      TypeRank rank = Values.rankOf(value);
      if (rank == TypeRank.ARRAY) {
        throw invalidBound(bound, "holds an array, which no shard key can. Use a single value");
      }
      if (!field.hashed() || rank == TypeRank.MIN_KEY || rank == TypeRank.MAX_KEY) {
        key.value(value);
      } else if (Values.isIntegral(value)) {
        KeyField.writeHash(key, value.asNumber().longValue());
      } else {
        throw invalidBound(bound, "must give a 64-bit hash, $minKey or $maxKey for a hashed field");
      }
    }
    return key.build();
  }

  static Refusal invalidBound(BsonDocument bound, String problem) {
    return new Refusal(
        ErrorCode.INVALID_SPLIT_POINT,
        "The split point %s %s.".formatted(Excerpt.of(bound), problem));
  }
}
