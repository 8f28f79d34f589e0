package dev.sheaf.topology.catalog;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.ShardKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.metadata.CollectionEntry;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;

/** Works out a collection's definition under another shard key. */
final class ReshardedDefinition {
  private static final List<String> KEY_FIELDS =
      List.of("shardKey", "initialChunks", "splitPoints");

  private ReshardedDefinition() {}

  /** Refuses a bad request, and a collection that cannot have the key. */
  static BsonDocument definitionOf(CollectionEntry old, BsonDocument request) {
    Members asked =
        Members.of(
            "a reshard request", request, "shardKey", "initialChunks", "splitPoints", "fixedKey");
    ShardKey key =
        ShardKey.parse(asked.document("shardKey").orElseThrow(() -> asked.missing("shardKey")));
    checkCanChange(old);
    BsonDocument definition = Documents.shallowCopy(old.definition());
    for (String field : KEY_FIELDS) {
      definition.remove(field);
      asked.value(field).ifPresent(value -> definition.put(field, value));
    }
    definition.remove("unique");
    definition.put("indexes", indexesUnder(key, old.queryable()));
    // fixedKey was a promise about the old shard key, so it must be given again.
    if (old.source() != null) {
      definition
          .getDocument("source")
          .put("fixedKey", BsonBoolean.valueOf(asked.flag("fixedKey", false)));
    }
    return definition;
  }

  private static void checkCanChange(CollectionEntry old) {
    if (old.view() != null) {
      throw new Refusal(
          ErrorCode.INVALID_VIEW,
          "A view is not resharded. Create another under the new key, then drop this one.");
    }
    if (!old.zones().isEmpty()) {
      throw new Refusal(
          ErrorCode.COLLECTION_HAS_ZONES,
          "The collection's zone ranges are in terms of its present key. Remove them first, and give it new ones afterwards.");
    }
  }

  /**
   * The old shard key's index becomes an ordinary index, so that queries and uniqueness on it still
   * work.
   */
  private static BsonArray indexesUnder(ShardKey key, CollectionLayout old) {
    BsonArray indexes = new BsonArray();
    for (IndexSpec index : old.listedIndexes()) {
      index.checkEnforceable(key);
      boolean becomesOwn = index.key().equals(key.pattern()) && index.options().areNone();
      if (index.equals(IndexSpec.ID) || (becomesOwn && !index.unique())) continue;
      indexes.add((becomesOwn ? IndexSpec.of(key, true) : index).describe());
    }
    return indexes;
  }
}
