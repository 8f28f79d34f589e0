package dev.sheaf.engine.layout;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.DocumentEntries;
import dev.sheaf.engine.index.IndexFormat;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.route.KeyPattern;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.RawBson;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;

/** Refuses a document that would share a unique value with another in its shard's store. */
public final class UniqueConstraint {
  /** A refusal is stored with its write's outcome. */
  private static final int MAX_QUOTED_BYTES = 256;

  private UniqueConstraint() {}

  /** For an insert: refuses the document if the shard has any with its {@code _id}. */
  public static void checkNewId(
      CollectionLayout layout, KeyValues store, byte[] storedKey, byte[] document) {
    boolean idFixesKey =
        layout.key().pattern().paths().stream().allMatch(path -> path.startsWith(FieldPath.ID));
    if (store.get(storedKey) != null
        || (!idFixesKey && sharesValue(layout, IndexSpec.ID, store, storedKey, document))) {
      throw duplicate(IndexSpec.ID, document);
    }
  }

  /**
   * Refuses the document if the index is unique and another document has the same values. A unique
   * shard key is checked through the shard key's own index.
   */
  public static void check(
      CollectionLayout layout,
      IndexSpec index,
      KeyValues store,
      byte[] storedKey,
      byte[] document) {
    if (index.unique() && sharesValue(layout, index, store, storedKey, document)) {
      throw duplicate(index, document);
    }
  }

  /** The key prefixes that {@link #check} looks up. */
  public static List<byte[]> prefixesOf(CollectionLayout layout, IndexSpec index, byte[] document) {
    if (layout.holdsEntries(index)) {
      return DocumentEntries.of(layout.formatOf(index), document).prefixes();
    }
    KeyBuilder prefix = KeySpace.DOCUMENTS.key(layout.id());
    index.key().fields().forEach(field -> field.write(prefix, document, field.locate(document)));
    return List.of(prefix.build());
  }

  /**
   * A document that holds an indexed value, with the store entry by which {@link #check} finds it.
   */
  public record Holder(byte[] storedKey, byte[] key, byte[] value) {}

  /**
   * Visits every document that shares an indexed value with this one, once for each shared value.
   */
  public static void forEachHolder(
      CollectionLayout layout,
      IndexSpec index,
      KeyValues store,
      byte[] document,
      Consumer<Holder> visitor) {
    for (byte[] prefix : prefixesOf(layout, index, document)) {
      try (KeyValueIterator entries = store.scan(prefix, ByteKey.pastPrefix(prefix), false)) {
        while (entries.next()) {
          byte[] key = entries.key();
          byte[] storedKey =
              layout.holdsEntries(index)
                  ? layout.formatOf(index).storedKeyOf(key, prefix.length)
                  : key;
          visitor.accept(new Holder(storedKey, key, entries.value()));
        }
      }
    }
  }

  private static boolean sharesValue(
      CollectionLayout layout,
      IndexSpec index,
      KeyValues store,
      byte[] storedKey,
      byte[] document) {
    List<byte[]> prefixes = prefixesOf(layout, index, document);
    if (!layout.holdsEntries(index)) {
      return hasAny(store, prefixes.get(0), key -> !Arrays.equals(key, storedKey));
    }
    IndexFormat format = layout.formatOf(index);
    // Ignore documents that another shard owns: those being copied in, or not yet cleaned up.
    Predicate<byte[]> isRival =
        key -> !Arrays.equals(key, storedKey) && layout.ownerOf(key) == layout.ownerOf(storedKey);
    return prefixes.stream()
        .anyMatch(
            prefix ->
                hasAny(
                    store,
                    prefix,
                    entry -> isRival.test(format.storedKeyOf(entry, prefix.length))));
  }

  private static boolean hasAny(KeyValues store, byte[] prefix, Predicate<byte[]> counts) {
    try (KeyValueIterator entries = store.scan(prefix, ByteKey.pastPrefix(prefix), false)) {
      while (entries.next()) {
        if (counts.test(entries.key())) return true;
      }
      return false;
    }
  }

  private static Refusal duplicate(IndexSpec index, byte[] document) {
    return new Refusal(
            ErrorCode.DUPLICATE_KEY,
            ("Another document already has %s, and the index '%s' allows only one. Use another"
                    + " value, or update that document.")
                .formatted(shown(index.key(), document), index.name()))
        .with("indexName", new BsonString(index.name()))
        .with("keyPattern", index.key().toBson())
        .with(
            valuesOf(index.key(), document)
                .filter(values -> Documents.bytesOf(values).length <= MAX_QUOTED_BYTES)
                .map(values -> new BsonDocument("keyValue", values))
                .orElseGet(BsonDocument::new));
  }

  private static String shown(KeyPattern key, byte[] document) {
    return valuesOf(key, document).map(Excerpt::of).orElse("one of this one's values for " + key);
  }

  /** Empty if a field is in an array. */
  private static Optional<BsonDocument> valuesOf(KeyPattern key, byte[] document) {
    BsonDocument values = new BsonDocument();
    for (KeyField field : key.fields()) {
      int element = field.locate(document);
      if (element == KeyField.IN_ARRAY) return Optional.empty();
      values.put(
          field.path().toString(),
          element == RawBson.ABSENT ? BsonNull.VALUE : RawBson.decode(document, element));
    }
    return Optional.of(values);
  }
}
