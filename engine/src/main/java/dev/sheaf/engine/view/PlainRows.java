package dev.sheaf.engine.view;

import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.Sha256;
import dev.sheaf.engine.value.TypeRank;
import dev.sheaf.engine.view.ViewUpdate.RowChange;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * Stores the rows of a view without {@code $group}. Rows may share a shard key and an {@code _id},
 * so each key ends with the row's ordinal in its document, a digest and a copy number.
 *
 * <p>The first row under a key has zeros for the digest and copy number, so it keeps its place
 * through updates, as a cursor needs. Any other row has the digest of its bytes, and a note counts
 * its copies. So a removal finds its row in a few gets, however many rows share the key.
 */
final class PlainRows implements ViewShape {
  private static final int TAG = TypeRank.NUMBER.tag();
  private static final int SUFFIX_BYTES = 2 * KeyField.HASH_BYTES;
  private static final int ORDINAL_BYTES = 2;
  private static final int COPY_BYTES = 5;

  /** The digest fills what the tag, the ordinal and the copy number leave of the suffix. */
  private static final int DIGEST_BYTES = SUFFIX_BYTES - 1 - ORDINAL_BYTES - COPY_BYTES;

  @Override
  public CollectionLayout fit(CollectionLayout layout) {
    return layout.withRepeatedKeys();
  }

  @Override
  public byte[] valueOf(PipelineRow row, Deadline budget) {
    return ViewShape.storable(row.document());
  }

  @Override
  public byte[] keyOf(byte[] placed, int ordinal) {
    byte[] start = new KeyBuilder().bytes(placed).put(TAG).unsigned(ordinal, ORDINAL_BYTES).build();
    return Arrays.copyOf(start, placed.length + SUFFIX_BYTES);
  }

  @Override
  public void apply(List<RowChange> changes, RowStore store) {
    for (RowChange change : changes) applyOne(change, store);
  }

  private static void applyOne(RowChange change, RowStore store) {
    byte[] first = store.row(change.key());
    if (change.adds() && first == null) {
      store.putRow(change.key(), change.value());
    } else if (!change.adds() && Arrays.equals(first, change.value())) {
      store.deleteRow(change.key());
    } else {
      applyToCopies(change, store);
    }
  }

  private static void applyToCopies(RowChange change, RowStore store) {
    KeyBuilder key =
        new KeyBuilder()
            .bytes(change.key(), 0, change.key().length - DIGEST_BYTES - COPY_BYTES)
            .bytes(Sha256.of(change.value()), 0, DIGEST_BYTES);
    byte[] counter = store.noteKey(key.build()).build();
    long copies = store.count(counter);
    if (change.adds()) {
      store.putRow(key.unsigned(copies + 1, COPY_BYTES).build(), change.value());
      store.setCount(counter, copies + 1);
    } else if (copies > 0) {
      store.deleteRow(key.unsigned(copies, COPY_BYTES).build());
      store.setCount(counter, copies - 1);
    } else {
      store.noteMiss();
    }
  }

  @Override
  public Optional<FieldPath> originOf(FieldPath path) {
    return Optional.of(path);
  }
}
