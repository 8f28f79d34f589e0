package dev.sheaf.engine.view;

import dev.sheaf.engine.aggregate.group.TypedKeySuffix;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.KeyScanner;
import dev.sheaf.engine.value.Values;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import org.bson.BsonArray;
import org.bson.BsonInt32;
import org.bson.BsonValue;

/**
 * An {@code $addToSet} from which any value can be removed again. The group's state has its size,
 * so a set that is only counted is never read.
 */
final class ReversibleSet implements ReversibleAccumulator {
  private static final byte[] ALL = {};

  private final MemberCounts members;
  private final boolean givesSize;
  private long size;
  private long bytes;

  ReversibleSet(MemberCounts members, boolean givesSize, byte[] saved) {
    this.members = members;
    this.givesSize = givesSize;
    if (saved.length > 0) {
      ByteReader in = new ByteReader(saved);
      size = in.varying();
      bytes = in.varying();
    }
  }

  @Override
  public void change(BsonValue value, int sign) {
    byte[] key = KeyBuilder.encode(value);
    if (members.change(TypedKeySuffix.write(new KeyBuilder().bytes(key), value).build(), sign)
        != Math.max(0, sign)) {
      return;
    }
    // Equal values of different types, such as 1 and 1.0, are separate members but one item.
    int[] spellings = {0};
    if (!value.isString()) members.forEach(key, (member, count) -> ++spellings[0] < 2);
    if (spellings[0] > Math.max(0, sign)) return;
    size += sign;
    bytes += (long) sign * key.length;
  }

  @Override
  public BsonValue result() {
    if (givesSize) return new BsonInt32((int) size);
    if (bytes > 2L * Documents.MAX_BYTES) throw ViewShape.tooLarge();
    BsonArray items = new BsonArray();
    members.forEach(
        ALL,
        (member, count) -> {
          BsonValue value = TypedKeySuffix.read(member, KeyScanner.endOf(member, 0, false));
          if (items.isEmpty() || !Values.equal(value, items.get(items.size() - 1))) {
            items.add(value);
          }
          return true;
        });
    return items;
  }

  @Override
  public byte[] save() {
    return new ByteSink().varying(size).varying(bytes).toArray();
  }
}
