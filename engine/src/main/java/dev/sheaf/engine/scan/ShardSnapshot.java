package dev.sheaf.engine.scan;

import dev.sheaf.engine.column.table.ShardColumns;
import dev.sheaf.engine.index.IndexFormat;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.store.KeyValues;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** One shard as of one commit. Many threads may read it, and whoever opened it closes it. */
public interface ShardSnapshot extends AutoCloseable {
  int shard();

  KeyValues store();

  /**
   * The collection's layout with only the indexes that are complete here, or null if it is unknown.
   */
  @Nullable CollectionLayout layout(int collection);

  /** The round that the shard has reached in the collection's {@link RekeyRounds}. */
  default long round(int collection) {
    return 0;
  }

  /** How many documents the shard holds of the collection, including any that it does not own. */
  long documents(int collection);

  ShardColumns columns();

  /** The result of {@link IndexFormat#multikeyFields}, which every plan needs. Do not change it. */
  default BitSet multikeyFields(IndexFormat index) {
    return index.multikeyFields(store());
  }

  @Override
  void close();
}
