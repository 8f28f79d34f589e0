package dev.sheaf.topology.store;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.topology.store.ChunkSizes.Gauge;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tracks how writes change the sizes of one collection's chunks, and publishes {@link ChunkSizes}.
 */
final class ChunkLedger {
  private List<Gauge> gauges = List.of();
  private DataSize[] drifts = {};
  private @Nullable ChunkSizes published;

  static ChunkLedger ofEmpty(CollectionMetadata collection) {
    ChunkLedger ledger = new ChunkLedger();
    ledger.cutInto(collection, true);
    return ledger;
  }

  /** Takes the collection's present chunks. Unchanged ones keep their sizes. */
  void cutInto(CollectionMetadata collection, boolean isEmpty) {
    byte[] prefix = KeySpace.DOCUMENTS.start(collection.id());
    List<KeyRange> chunks =
        collection.layout().chunks().chunks().stream()
            .map(chunk -> chunk.keys().under(prefix))
            .toList();
    List<Gauge> cut = new ArrayList<>();
    DataSize[] kept = new DataSize[chunks.size()];
    for (KeyRange keys : chunks) {
      int old = gauges.isEmpty() ? -1 : chunkOf(keys.from());
      boolean stays = old >= 0 && isSame(gauges.get(old).storedKeys, keys);
      kept[cut.size()] = stays ? drifts[old] : DataSize.NONE;
      cut.add(stays ? gauges.get(old) : new Gauge(keys, isEmpty ? DataSize.NONE : null));
    }
    gauges = cut;
    drifts = kept;
    published = null;
  }

  void add(byte[] storedKey, DataSize change) {
    int chunk = chunkOf(storedKey);
    drifts[chunk] = drifts[chunk].plus(change);
    published = null;
  }

  ChunkSizes sizes() {
    if (published == null) published = new ChunkSizes(gauges, drifts.clone());
    return published;
  }

  private int chunkOf(byte[] storedKey) {
    int low = 0;
    int high = gauges.size() - 1;
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      if (Arrays.compareUnsigned(gauges.get(middle).storedKeys.from(), storedKey) <= 0) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  private static boolean isSame(KeyRange one, KeyRange other) {
    return Arrays.equals(one.from(), other.from()) && Arrays.equals(one.to(), other.to());
  }
}
