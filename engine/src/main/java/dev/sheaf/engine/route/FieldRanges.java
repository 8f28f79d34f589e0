package dev.sheaf.engine.route;

import dev.sheaf.engine.filter.Comparison;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.TypeRank;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDouble;
import org.bson.BsonString;
import org.bson.BsonValue;

/** The keys of one field whose values can meet a condition, in that field's own encoding. */
final class FieldRanges {
  /** No value starts with 0x00 or 0xFF, inverted or not. */
  static final KeyRanges ALL = KeyRanges.of(new KeyRange(new byte[] {1}, new byte[] {(byte) 0xFF}));

  static final KeyRanges NONE = KeyRanges.union(List.of());

  private static final byte[] LOWEST = {TypeRank.MIN_KEY.tag()};
  private static final byte[] HIGHEST = {TypeRank.MAX_KEY.tag()};
  private static final byte[] NAN = KeyBuilder.encode(new BsonDouble(Double.NaN));

  private final KeyField field;

  FieldRanges(KeyField field) {
    this.field = field;
  }

  byte[] keyOf(BsonValue value) {
    KeyBuilder key = new KeyBuilder();
    field.write(key, value);
    return key.build();
  }

  KeyRanges equalTo(List<BsonValue> values) {
    List<KeyRange> points = new ArrayList<>(values.size());
    KeyBuilder key = new KeyBuilder();
    if (field.hashed()) {
      for (long hash : ValueHash.sortedOf(values)) {
        points.add(KeyRange.startingWith(KeyField.writeHash(key.truncate(0), hash).build()));
      }
    } else {
      for (BsonValue value : values) {
        field.write(key.truncate(0), value);
        points.add(KeyRange.startingWith(key.build()));
      }
    }
    return KeyRanges.union(points);
  }

  /** This method and those below it must not be used for a hashed field. */
  KeyRanges comparing(Comparison op, BsonValue operand) {
    boolean orEqual = op.holds(0);
    if (Values.isNaN(operand)) return orEqual ? equalTo(List.of(operand)) : NONE;
    TypeRank rank = Values.rankOf(operand);
    boolean crossesTypes = rank == TypeRank.MIN_KEY || rank == TypeRank.MAX_KEY;
    byte[] bound = KeyBuilder.encode(operand);
    byte[] type = {rank.tag()};
    if (op.holds(1)) return between(bound, orEqual, crossesTypes ? HIGHEST : type, true);
    if (rank == TypeRank.NUMBER) return between(NAN, false, bound, orEqual);
    return between(crossesTypes ? LOWEST : type, true, bound, orEqual);
  }

  /** Both ends are included. */
  KeyRanges from(BsonValue first, BsonValue last) {
    return between(KeyBuilder.encode(first), true, KeyBuilder.encode(last), true);
  }

  KeyRanges ofRank(TypeRank rank) {
    byte[] type = {rank.tag()};
    return between(type, true, type, true);
  }

  KeyRanges startingWith(String prefix) {
    KeyBuilder text = new KeyBuilder().value(new BsonString(prefix));
    byte[] unended = text.truncate(text.length() - 1).build();
    return between(unended, true, unended, true);
  }

  /**
   * The keys between two prefixes, given in ascending encoding. Each end includes all or none of
   * the keys that start with it.
   */
  private KeyRanges between(byte[] low, boolean withLow, byte[] high, boolean withHigh) {
    return KeyRanges.of(
        field.descending()
            ? range(inverted(high), withHigh, inverted(low), withLow)
            : range(low, withLow, high, withHigh));
  }

  private static KeyRange range(byte[] first, boolean withFirst, byte[] last, boolean withLast) {
    return new KeyRange(
        withFirst ? first : ByteKey.pastPrefix(first), withLast ? ByteKey.pastPrefix(last) : last);
  }

  private static byte[] inverted(byte[] key) {
    return new KeyBuilder().bytes(key).invertFrom(0).build();
  }

  static KeyRanges complementOf(KeyRanges ranges) {
    List<KeyRange> gaps = new ArrayList<>();
    byte[] from = ALL.list().get(0).from();
    for (KeyRange range : ranges.list()) {
      gaps.add(new KeyRange(from, range.from()));
      from = range.to();
    }
    gaps.add(new KeyRange(from, ALL.list().get(0).to()));
    return KeyRanges.union(gaps);
  }
}
