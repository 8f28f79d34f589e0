package dev.sheaf.engine.sort;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.geo.Nearness;
import dev.sheaf.engine.text.TextIndex;
import dev.sheaf.engine.text.TextSearch;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.DocumentScore;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.value.TypeRank;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The fields to sort by. A document's key is their values in {@link KeyBuilder}'s encoding, each
 * descending one inverted, so keys sort as unsigned bytes. Missing counts as null, and an array as
 * its item that sorts first.
 *
 * @param scoredBy what the field {@link TextIndex#SCORE} stands for, if the sort has it
 */
public record SortOrder(
    List<SortField> fields, Collation collation, @Nullable DocumentScore scoredBy) {
  /** No sort: every key is empty. */
  public static final SortOrder NONE = new SortOrder(List.of(), Collation.SIMPLE, null);

  /** MongoDB's limit. */
  private static final int MAX_FIELDS = 32;

  public record SortField(FieldPath path, boolean descending) {}

  public static SortOrder parse(BsonDocument sort) {
    return parse(sort, Collation.SIMPLE);
  }

  public static SortOrder parse(BsonDocument sort, Collation collation) {
    if (sort.size() > MAX_FIELDS) {
      throw new Refusal(
              ErrorCode.INVALID_SORT, "A sort takes at most %d fields.".formatted(MAX_FIELDS))
          .because(Flaw.OVERFLOW);
    }
    List<SortField> fields = new ArrayList<>();
    DocumentScore score = null;
    for (Map.Entry<String, BsonValue> field : sort.entrySet()) {
      DocumentScore scored = scoreIn(field.getValue());
      if (scored == null) {
        boolean descending = isDescending(field.getKey(), field.getValue());
        fields.add(new SortField(FieldPath.parse(field.getKey()), descending));
      } else if (score == null) {
        score = scored;
        fields.add(new SortField(TextIndex.SCORE, true));
      }
    }
    return new SortOrder(List.copyOf(fields), collation, score);
  }

  private static @Nullable DocumentScore scoreIn(BsonValue order) {
    if (!(order instanceof BsonDocument call)) return null;
    BsonValue search = call.get(TextSearch.SCORE);
    if (search != null) return new TextSearch(search);
    BsonValue nearness = call.get(Nearness.DISTANCE);
    return nearness == null ? null : Nearness.parse(nearness);
  }

  /** What {@link #parse} reads, given the collation. */
  public BsonDocument toBson() {
    BsonDocument sort = new BsonDocument();
    for (SortField field : fields) {
      sort.put(
          field.path().toString(),
          scoredBy != null && field.path().equals(TextIndex.SCORE)
              ? scoredBy.asSortKey()
              : new BsonInt32(field.descending() ? -1 : 1));
    }
    return sort;
  }

  public SortOrder with(List<SortField> others) {
    return new SortOrder(others, collation, scoredBy);
  }

  /** Whether it goes by the fields' values just as they are stored. */
  public boolean isPlain() {
    return collation.isSimple() && scoredBy == null;
  }

  public boolean isEmpty() {
    return fields.isEmpty();
  }

  /** Ties are broken by stored key in the direction of the last field. */
  public boolean endsDescending() {
    return !isEmpty() && fields.get(fields.size() - 1).descending();
  }

  public byte[] keyOf(byte[] document) {
    return appendKey(new KeyBuilder(), document).build();
  }

  public byte[] keyOf(BsonDocument document) {
    return appendKey(new KeyBuilder(), document).build();
  }

  /** Allocates nothing for common types, unless a path meets an array. */
  public KeyBuilder appendKey(KeyBuilder key, byte[] document) {
    if (isPlain() && appendScalars(key, document, 0)) return key;
    return key.bytes(leastKey(new RawBsonDocument(document)));
  }

  public KeyBuilder appendKey(KeyBuilder key, BsonDocument document) {
    if (isPlain()
        && document instanceof RawBsonDocument raw
        && appendScalars(key, raw.getBackingArray(), raw.getByteOffset())) {
      return key;
    }
    return key.bytes(leastKey(document));
  }

  private byte[] leastKey(BsonDocument document) {
    if (isPlain()) return LeastKey.of(fields, document);
    BsonDocument keys = new BsonDocument();
    for (SortField field : fields) {
      BsonValue top =
          scoredBy != null && field.path().equals(TextIndex.SCORE)
              ? new BsonDouble(scoredBy.scoreOf(document))
              : Documents.member(document, field.path(), 0);
      if (top != null) keys.computeIfAbsent(field.path().part(0), absent -> collation.keyOf(top));
    }
    return LeastKey.of(fields, keys);
  }

  /** Appends the sort key. If any path meets an array, appends nothing and returns false. */
  private boolean appendScalars(KeyBuilder key, byte[] bson, int document) {
    int keyStart = key.length();
    for (int i = 0; i < fields.size(); i++) {
      FieldPath path = fields.get(i).path();
      BsonType type = BsonType.DOCUMENT;
      int value = document;
      int part = 0;
      for (; part < path.length() && type == BsonType.DOCUMENT; part++) {
        int element = RawBson.find(bson, value, path.bytes(part));
        type = element == RawBson.ABSENT ? BsonType.NULL : RawBson.typeOf(bson, element);
        value = element + path.bytes(part).length + 2;
      }
      if (type == BsonType.ARRAY) {
        key.truncate(keyStart);
        return false;
      }
      int fieldStart = key.length();
      if (part == path.length()) key.value(bson, type, value);
      else key.value(BsonNull.VALUE);
      if (fields.get(i).descending()) key.invertFrom(fieldStart);
    }
    return true;
  }

  private static boolean isDescending(String name, BsonValue direction) {
    if (Values.equal(direction, new BsonInt32(1))) return false;
    if (Values.equal(direction, new BsonInt32(-1))) return true;
    throw new Refusal(
            ErrorCode.INVALID_SORT,
            "The sort on '%s' must be 1 (ascending), -1 (descending) or, with $text, {\"$meta\": \"textScore\"}, but it is %s."
                .formatted(name, Excerpt.of(direction)))
        .because(
            Values.rankOf(direction) == TypeRank.NUMBER
                ? Flaw.OUT_OF_RANGE
                : direction.isDocument() ? Flaw.UNKNOWN_VALUE : Flaw.NOT_NUMBER)
        .at("direction");
  }
}
