package dev.sheaf.engine.index;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.geo.GeoIndex;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.store.KeyWriter;
import dev.sheaf.engine.text.TextIndex;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.KeyBuilder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.IntSupplier;
import org.bson.BsonDouble;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.RawBsonDocument;

/** What one document puts into one index: one entry, or one for each item of an array. */
public final class DocumentEntries {
  private static final byte[] EMPTY = {};

  /**
   * Limits the entries' size to this multiple of the document's. Each entry repeats the other
   * fields and the stored key, so a small write could otherwise fill the heap.
   */
  private static final int MAX_TIMES_DOCUMENT = 64;

  private static final int ALWAYS_FITTING_BYTES = 16 << 10;

  private final IndexFormat format;
  private final List<byte[]> prefixes;
  private final BitSet multikey;

  private DocumentEntries(IndexFormat format, List<byte[]> prefixes, BitSet multikey) {
    this.format = format;
    this.prefixes = prefixes;
    this.multikey = multikey;
  }

  public static DocumentEntries none(IndexFormat format) {
    return new DocumentEntries(format, List.of(), new BitSet(0));
  }

  /** Refuses a document that the index cannot hold. */
  public static DocumentEntries of(IndexFormat format, byte[] document) {
    IndexOptions options = format.spec().options();
    if (!options.areNone() && !options.hold(document)) return none(format);
    if (options.text() != null) return ofTerms(format, options.text(), document);
    if (options.geo() != null) return ofCells(format, options.geo(), document);
    KeyBuilder key = format.key();
    for (KeyField field : format.spec().entryKey().fields()) {
      int element = field.locate(document);
      if (element == KeyField.IN_ARRAY) return expanded(format, document);
      field.write(key, document, element);
    }
    return new DocumentEntries(format, List.of(key.build()), new BitSet(0));
  }

  /**
   * Refuses what {@link #of} would, and entries that are out of proportion to their document. It
   * encodes nothing for a document that has no array to index.
   */
  public static void check(IndexFormat format, byte[] document, IntSupplier storedKeyBytes) {
    IndexOptions options = format.spec().options();
    if (!options.areNone() && !options.hold(document)) return;
    if (options.geo() != null) {
      of(format, document).checkProportion(document.length, storedKeyBytes.getAsInt());
      return;
    }
    if (options.text() != null) {
      // A term takes at least two bytes of its document, so only a long stored key can be too much.
      if (storedKeyBytes.getAsInt() > MAX_TIMES_DOCUMENT) {
        of(format, document).checkProportion(document.length, storedKeyBytes.getAsInt());
      }
      return;
    }
    for (KeyField field : format.spec().entryKey().fields()) {
      if (field.locate(document) == KeyField.IN_ARRAY) {
        expanded(format, document).checkProportion(document.length, storedKeyBytes.getAsInt());
        return;
      }
    }
  }

  private void checkProportion(long documentBytes, long storedKeyBytes) {
    long bytes = prefixes.stream().mapToLong(prefix -> prefix.length + storedKeyBytes).sum();
    if (bytes <= ALWAYS_FITTING_BYTES + MAX_TIMES_DOCUMENT * documentBytes) return;
    throw new Refusal(
        ErrorCode.CANNOT_INDEX,
        ("The index '%s' cannot hold the document: its entries would be over %d times its size."
                + " Shorten its array, its _id or its other indexed fields.")
            .formatted(format.spec().name(), MAX_TIMES_DOCUMENT));
  }

  private static DocumentEntries expanded(IndexFormat format, byte[] document) {
    NavigableSet<byte[]> prefixes = new TreeSet<>(Arrays::compareUnsigned);
    BitSet multikey = new ArrayExpansion(format, document, prefixes::add).run();
    return new DocumentEntries(format, List.copyOf(prefixes), multikey);
  }

  private static DocumentEntries ofTerms(IndexFormat format, TextIndex text, byte[] document) {
    List<byte[]> prefixes = new ArrayList<>();
    text.scoresOf(new RawBsonDocument(document))
        .forEach(
            (term, score) -> {
              KeyBuilder key = format.key().value(new BsonString(term));
              format.spec().entryKey().field(1).write(key, new BsonDouble(score));
              prefixes.add(key.build());
            });
    prefixes.sort(Arrays::compareUnsigned);
    return new DocumentEntries(format, prefixes, new BitSet(0));
  }

  private static DocumentEntries ofCells(IndexFormat format, GeoIndex geo, byte[] document) {
    return new DocumentEntries(
        format,
        geo.cellsOf(Documents.treeOf(document)).stream()
            .map(cell -> format.key().value(new BsonInt64(cell)).build())
            .toList(),
        new BitSet(0));
  }

  /** The entries without their stored keys, in ascending order. */
  public List<byte[]> prefixes() {
    return prefixes;
  }

  /** Writes only what differs from the entries that the same document had before. */
  public void replace(DocumentEntries old, byte[] storedKey, KeyWriter writer) {
    int gone = 0;
    for (byte[] prefix : prefixes) {
      while (old.compareAt(gone, prefix) < 0) {
        writer.delete(entry(old.prefixes.get(gone++), storedKey));
      }
      if (old.compareAt(gone, prefix) == 0) gone++;
      else writer.put(entry(prefix, storedKey), EMPTY);
    }
    while (gone < old.prefixes.size()) writer.delete(entry(old.prefixes.get(gone++), storedKey));
    for (int at = multikey.nextSetBit(0); at >= 0; at = multikey.nextSetBit(at + 1)) {
      if (!old.multikey.get(at)) writer.put(format.mark(at), EMPTY);
    }
  }

  /** The whole entry for one of {@link #prefixes}. */
  public byte[] entry(byte[] prefix, byte[] storedKey) {
    return format.writeStoredKey(new KeyBuilder().bytes(prefix), storedKey).build();
  }

  private int compareAt(int at, byte[] prefix) {
    return at == prefixes.size() ? 1 : Arrays.compareUnsigned(prefixes.get(at), prefix);
  }
}
