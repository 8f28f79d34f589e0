package dev.sheaf.topology.shard.write;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.layout.IndexEntries;
import dev.sheaf.engine.layout.UniqueConstraint;
import dev.sheaf.engine.layout.Validation;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.store.CollectionMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks a document against a collection's indexes, including those that are still being built. */
public final class IndexConstraints {
  private static final Logger LOG = LoggerFactory.getLogger(IndexConstraints.class);

  private IndexConstraints() {}

  public static void checkIndexable(CollectionLayout layout, byte[] document) {
    for (IndexSpec index : layout.indexes()) IndexEntries.checkIndexable(layout, index, document);
  }

  /**
   * Checks the document against the validator and the time partitions' expiry. Use it for incoming
   * writes, not for copies of stored documents.
   */
  public static void checkIncoming(
      CollectionLayout layout, byte @Nullable [] old, byte[] document) {
    layout.periods().ifPresent(periods -> periods.checkExpires(old, document));
    Validation validation = layout.validation().orElse(null);
    Refusal fault = validation == null ? null : validation.faultOf(old, document).orElse(null);
    if (validation == null || fault == null) return;
    if (!validation.onlyWarns()) throw fault;
    LOG.warn("In '{}': {}", layout.name(), fault.detail());
  }

  /** Runs all checks on a source's document that do not need the shard which will store it. */
  public static void checkStorable(CollectionMetadata collection, byte[] document) {
    DocumentLimit.HIGHEST.check(document);
    checkIncoming(collection.layout(), null, document);
    checkIndexable(collection.queryable(), document);
  }

  static void checkNew(
      CollectionLayout layout, KeyValues store, byte[] storedKey, byte[] document) {
    UniqueConstraint.checkNewId(layout, store, storedKey, document);
    check(layout, store, storedKey, document);
  }

  public static void check(
      CollectionLayout layout, KeyValues store, byte[] storedKey, byte[] document) {
    for (IndexSpec index : layout.indexes()) check(layout, index, store, storedKey, document);
  }

  public static void check(
      CollectionLayout layout,
      IndexSpec index,
      KeyValues store,
      byte[] storedKey,
      byte[] document) {
    IndexEntries.checkIndexable(layout, index, document);
    UniqueConstraint.check(layout, index, store, storedKey, document);
  }
}
