package dev.sheaf.engine.layout;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.store.MemoryStore;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Members;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Makes layouts for tests, and writes documents as a shard's store does. */
public final class Layouts {
  private Layouts() {}

  /** Collection 1, named "c", with shard 0 as the primary. */
  public static CollectionLayout define(String definition, int shards) {
    return define(1, "c", BsonDocument.parse(definition), shards);
  }

  public static CollectionLayout define(int id, String name, BsonDocument definition, int shards) {
    String[] known = CollectionLayout.DEFINITION_FIELDS.toArray(String[]::new);
    return CollectionLayout.define(
        id, name, Members.of("a collection", definition, known), shards, 0);
  }

  public static byte[] bson(String json) {
    return Documents.bytesOf(BsonDocument.parse(json));
  }

  /** Puts a document, or deletes it if null, and keeps up the indexes. */
  public static void write(
      CollectionLayout layout, MemoryStore store, byte[] storedKey, byte @Nullable [] document) {
    if (document != null) {
      layout.indexes().forEach(index -> IndexEntries.checkIndexable(layout, index, document));
    }
    byte[] old = store.get(storedKey);
    for (IndexSpec index : layout.indexes()) {
      IndexEntries.update(layout, index, storedKey, old, document, store);
    }
    if (document == null) store.delete(storedKey);
    else store.put(storedKey, document);
  }
}
