package dev.sheaf.engine.layout;

import dev.sheaf.engine.index.IndexFormat;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.TypeRank;

/** The entries of an index on a date whose documents are due to be deleted. */
public record ExpiredEntries(IndexFormat index, KeyRange range) {
  /** Those of a TTL index. Only dates expire, and of an array the earliest decides. */
  static ExpiredEntries of(IndexFormat index, long beforeMillis) {
    KeyBuilder dates = index.key();
    int start = dates.length();
    dates.put(TypeRank.DATE.tag());
    KeyBuilder edge = index.key().put(TypeRank.DATE.tag()).signed(beforeMillis);
    if (!index.tiesDescend()) {
      return new ExpiredEntries(index, new KeyRange(dates.build(), edge.build()));
    }
    return new ExpiredEntries(
        index,
        new KeyRange(
            ByteKey.pastPrefix(edge.invertFrom(start).build()),
            ByteKey.pastPrefix(dates.invertFrom(start).build())));
  }

  /** Whether the entry is one of this index's, expired or not. */
  public boolean isIndexOf(byte[] entry) {
    return KeyRanges.of(index.range()).contains(entry);
  }

  public byte[] storedKeyOf(byte[] entry) {
    return index.storedKeyOf(entry, index.key().length() + 1 + Long.BYTES);
  }
}
