package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.LongRange;
import dev.sheaf.engine.column.block.RowKeys;
import dev.sheaf.engine.column.block.RowKeys.RowKey;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.layout.Periods;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.vector.ByteSink;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One change of a table's sealed state: it writes new segments' files, and then stores the next
 * manifest.
 */
final class ManifestChange implements AutoCloseable {
  private final BlockTable table;
  private final CollectionLayout layout;
  private final KeyValues store;
  private final Journal journal;
  private final TableState before;
  private final List<LiveBlock> segments;
  private final Map<Block, RowKeys> added = new HashMap<>();
  private final List<KeyRange> cleared = new ArrayList<>();
  private final List<byte[]> appliedEntries = new ArrayList<>();
  private long sequence;
  private byte @Nullable [] unbuiltFrom;

  /** {@code journal} is that of the snapshot {@code store}, which the sealed state must serve. */
  ManifestChange(BlockTable table, CollectionLayout layout, KeyValues store, Journal journal) {
    this.table = table;
    this.layout = layout;
    this.store = store;
    this.journal = journal;
    this.before = table.sealed();
    this.segments = new ArrayList<>(before.segments());
    this.sequence = before.sequence();
    this.unbuiltFrom = before.unbuiltFrom();
  }

  /**
   * Takes in a block's worth of the journal. If that was all, it goes on to a block of any unbuilt
   * documents.
   */
  ManifestChange seal() {
    Journal.JournalSlice slice = journal.after(sequence, store, size());
    if (slice == null) throw new TableAstray("the journal has a gap");
    TableEdit edit = new TableEdit(before, slice.changes(), this::partsOf);
    segments.clear();
    segments.addAll(edit.segments());
    sequence = slice.reached();
    appliedEntries.addAll(slice.entryKeys());
    addAll(edit.written(), sequence);
    byte[] from = unbuiltFrom;
    if (from == null || sequence < journal.head()) return this;
    try (StoredBlocks unbuilt = new StoredBlocks(store, from, size())) {
      StoredBlocks.DocumentBlock next = unbuilt.next();
      unbuiltFrom =
          next == null ? null : ByteKey.after(next.rows().get(next.rows().size() - 1).key());
      if (next != null) {
        HeavyWork.run(next.rows(), size(), () -> add(next.rows(), next.documents(), 0, true));
      }
    }
    return this;
  }

  /**
   * Replaces segments with new ones of their live rows, which go by their periods if {@code
   * byPeriod}.
   */
  ManifestChange rewrite(List<LiveBlock> old, boolean byPeriod) {
    List<RowKey> rows =
        old.stream().flatMap(each -> each.liveRows(partsOf(each).keys()).stream()).toList();
    if (byPeriod) {
      rows =
          rows.stream()
              .map(row -> Map.entry(periodOf(store.getOnce(row.key())), row))
              .sorted(Map.Entry.comparingByKey())
              .map(Map.Entry::getValue)
              .toList();
    }
    int place = segments.indexOf(old.get(0));
    long rank = old.get(0).block().facts().rank();
    int count = segments.size();
    addAll(rows, rank);
    Collections.rotate(segments.subList(place, segments.size()), segments.size() - count);
    segments.removeAll(old);
    return this;
  }

  /**
   * Notes which segments hold only keys that the shard owns now, so that scans need not read their
   * keys.
   */
  boolean checkOwnership() {
    KeyRanges owned = layout.ownedKeys(table.shard());
    segments.replaceAll(
        each ->
            each.within() == owned.fingerprint()
                ? each
                : each.checkedAgainst(owned, partsOf(each).keys()));
    return !segments.equals(before.segments());
  }

  /** Drops every segment and the journal so far. */
  ManifestChange startAfresh() {
    segments.clear();
    sequence = journal.head();
    unbuiltFrom = KeySpace.DOCUMENTS.start(layout.id());
    cleared.add(new KeyRange(table.keys().journal(0), table.keys().journal(sequence)));
    return this;
  }

  void commit() {
    segments.sort(Comparator.comparingLong(each -> each.block().facts().rank()));
    TableManifest manifest =
        TableManifest.after(
            before,
            new TableState(
                before.generation() + 1,
                sequence,
                journal.head(),
                unbuiltFrom,
                List.copyOf(segments),
                List.of()));
    table
        .storage()
        .write(
            cleared,
            batch -> {
              manifest.write(before, table.keys(), batch);
              added.forEach(
                  (block, keys) ->
                      batch.put(
                          table.keys().rowKeys(block.id()), keys.write(new ByteSink()).toArray()));
              appliedEntries.forEach(batch::delete);
            });
    added.clear();
    table.publish(manifest);
  }

  /** Deletes the files that it wrote, unless it was committed. */
  @Override
  public void close() {
    for (Block block : added.keySet()) {
      table.cache().retire(block);
      table.storage().files().delete(block.id());
    }
  }

  private void addAll(List<RowKey> all, long rank) {
    for (List<RowKey> rows : size().split(all)) {
      Block unstored = new Block(rows);
      BlockDocuments documents =
          new BlockDocuments(
              LiveBlock.whole(unstored), Objects.requireNonNull(unstored.keys()), store);
      HeavyWork.run(rows, size(), () -> add(rows, documents.readThoseLeft(), rank, false));
    }
  }

  private void add(List<RowKey> rows, byte[][] documents, long rank, boolean isDense) {
    LongSummaryStatistics periods =
        Arrays.stream(documents)
            .mapToLong(this::periodOf)
            .filter(each -> each != Periods.UNDATED)
            .summaryStatistics();
    Block block =
        new Block(
            Block.BlockFacts.of(
                rows, rank, isDense, new LongRange(periods.getMin(), periods.getMax())));
    RowKeys keys = new RowKeys(rows);
    added.put(block, keys);
    LiveBlock segment =
        LiveBlock.whole(block).checkedAgainst(layout.ownedKeys(table.shard()), keys);
    // A row with no document dies before any reader can use this manifest.
    BlockView view =
        new BlockView(segment.keeping(BlockDocuments.rowsOf(documents)), table, store, Set.of())
            .with(documents);
    if (!view.complete(table.wantedFields())) table.noteIncomplete();
    segments.add(segment);
  }

  private long periodOf(byte @Nullable [] document) {
    Periods periods = layout.periods().orElse(null);
    return periods == null || document == null || document.length == 0
        ? Periods.UNDATED
        : periods.of(document);
  }

  private BlockParts partsOf(LiveBlock block) {
    return new BlockParts(block, table, store);
  }

  private BlockSize size() {
    return table.cache().blockSize();
  }
}
