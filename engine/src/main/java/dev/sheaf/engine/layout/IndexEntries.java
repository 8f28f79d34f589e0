package dev.sheaf.engine.layout;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.DocumentEntries;
import dev.sheaf.engine.index.IndexFormat;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.store.KeyWriter;
import org.jspecify.annotations.Nullable;

/** Keeps an index in step with the documents. The index need not be in the layout yet. */
public final class IndexEntries {
  private IndexEntries() {}

  /** Refuses a document that the index cannot hold, such as one with parallel arrays. */
  public static void checkIndexable(CollectionLayout layout, IndexSpec index, byte[] document) {
    if (index.builtIn()) return;
    DocumentEntries.check(
        layout.formatOf(index), document, () -> layout.place(document).storedKey().length);
  }

  /**
   * Writes what changes when a document goes from {@code old} to {@code now}; null is none. It
   * never refuses: a document that it cannot hold, as one that a build has yet to reach may be, has
   * no entries.
   */
  public static void update(
      CollectionLayout layout,
      IndexSpec index,
      byte[] storedKey,
      byte @Nullable [] old,
      byte @Nullable [] now,
      KeyWriter writer) {
    if (!layout.holdsEntries(index)) return;
    IndexFormat format = layout.formatOf(index);
    entriesOf(format, now).replace(entriesOf(format, old), storedKey, writer);
  }

  private static DocumentEntries entriesOf(IndexFormat format, byte @Nullable [] document) {
    try {
      return document == null ? DocumentEntries.none(format) : DocumentEntries.of(format, document);
    } catch (Refusal cannotIndex) {
      return DocumentEntries.none(format);
    }
  }
}
