package dev.sheaf.topology.traffic;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.route.ShardKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Key;
import dev.sheaf.topology.definition.Fields;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** A shard key's values as a user writes them, unhashed. 7 and 7.0 are the same key. */
public final class RealKey {
  private final byte[] bson;
  private final Key encoded;

  public RealKey(BsonDocument values) {
    // A copy, so that it keeps no part of a large document alive.
    bson = Documents.bytesOf(values);
    encoded = Key.of(values);
  }

  public static RealKey of(ShardKey key, byte[] document) {
    BsonDocument values = new BsonDocument();
    key.pattern()
        .paths()
        .forEach(path -> values.put(path.toString(), Fields.keyAt(document, path)));
    return new RealKey(values);
  }

  /** Empty unless the filter asks for one value of each of the key's fields. */
  static Optional<RealKey> of(ShardKey key, Filter filter) {
    List<Filter.Equality> equalities = filter.equalities();
    BsonDocument values = new BsonDocument();
    for (FieldPath path : key.pattern().paths()) {
      for (Filter.Equality equality : equalities) {
        if (equality.path().equals(path)) values.put(path.toString(), equality.value());
      }
    }
    return values.size() == key.pattern().size()
        ? Optional.of(new RealKey(values))
        : Optional.empty();
  }

  public BsonDocument values() {
    return Documents.treeOf(bson);
  }

  int bytes() {
    return bson.length;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RealKey key && encoded.equals(key.encoded);
  }

  @Override
  public int hashCode() {
    return encoded.hashCode();
  }
}
