package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.Bitmaps;
import dev.sheaf.engine.column.block.RowHashes;
import dev.sheaf.engine.column.block.RowKeys;
import dev.sheaf.engine.column.block.RowKeys.RowKey;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.vector.ValueHashes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Applies changes from a journal to a table's blocks. It goes by keys alone, and reads no document.
 */
final class TableEdit {
  /** A trade-off: each tail slows every query a little, and each merge reads its rows again. */
  private static final int MAX_UNMERGED_TAILS = 4;

  private final TableState from;
  private final Function<LiveBlock, BlockParts> parts;
  private final List<LiveBlock> segments;
  private final List<LiveBlock> tails;
  private final List<RowKey> written = new ArrayList<>();

  /** Marks the rows of the changed documents dead. */
  TableEdit(TableState from, List<KeyChange> changes, Function<LiveBlock, BlockParts> parts) {
    this.from = from;
    this.parts = parts;
    this.segments = new ArrayList<>(from.segments());
    this.tails = new ArrayList<>(from.tails());
    List<byte[]> replaced = new ArrayList<>();
    for (KeyChange change : net(changes)) {
      if (change.replaces()) replaced.add(change.key());
      if (!change.isDelete()) written.add(new RowKey(change.key(), change.documentBytes()));
    }
    for (int tail = 0; tail < tails.size(); tail++) {
      tails.set(tail, killInTail(tails.get(tail), replaced));
    }
    if (!replaced.isEmpty()) killInSegments(replaced);
  }

  /** The documents that the changes leave, in order of arrival. They are in no block yet. */
  List<RowKey> written() {
    return written;
  }

  /** Those that still have a live row. */
  List<LiveBlock> segments() {
    return segments.stream().filter(each -> each.liveRows() > 0).toList();
  }

  /** The state in which the written documents are in tails. */
  TableState withTails(long sequence, BlockSize size) {
    List<RowKey> rows = new ArrayList<>();
    boolean merges = tails.size() >= MAX_UNMERGED_TAILS;
    for (int index = tails.size() - 1; index >= 0; index--) {
      LiveBlock tail = tails.get(index);
      // Only the newest that are of similar size, so that a row is merged only a few times.
      merges &= 2 * tail.fill(size) < 1 && tail.liveRows() <= 2 * (rows.size() + written.size());
      if (merges || tail.isMostlyDead()) {
        rows.addAll(tails.remove(index).liveRows(parts.apply(tail).keys()));
      }
    }
    rows.addAll(written);
    for (List<RowKey> some : size.split(rows)) tails.add(LiveBlock.whole(new Block(some)));
    return new TableState(
        from.generation(),
        sequence,
        from.validFrom(),
        from.unbuiltFrom(),
        segments(),
        List.copyOf(tails));
  }

  /**
   * One change for each key that blocks can hold: from before its first change to after its last.
   */
  private Collection<KeyChange> net(List<KeyChange> changes) {
    byte[] unbuiltFrom = from.unbuiltFrom();
    Map<ByteKey, KeyChange> net = new LinkedHashMap<>(2 * changes.size());
    for (KeyChange change : changes) {
      if (unbuiltFrom != null && Arrays.compareUnsigned(change.key(), unbuiltFrom) >= 0) continue;
      net.merge(
          new ByteKey(change.key()),
          change,
          (first, last) -> new KeyChange(last.key(), first.replaces(), last.documentBytes()));
    }
    return net.values();
  }

  /** Removes the keys that it finds from the list. */
  private LiveBlock killInTail(LiveBlock tail, List<byte[]> keys) {
    if (keys.isEmpty()) return tail;
    RowKeys rows = parts.apply(tail).keys();
    long[] live = tail.rows().clone();
    keys.removeIf(
        key -> {
          int row = rows.search(key);
          if (row < 0 || !tail.isLive(row)) return false;
          Bitmaps.clear(live, row);
          return true;
        });
    return tail.keeping(live);
  }

  private record CandidateRow(int segment, int row) {}

  /**
   * Each key has exactly one live row. So a sole candidate is that row, and no segment's keys need
   * be read.
   */
  private void killInSegments(List<byte[]> keys) {
    long[] hashes = keys.stream().mapToLong(ValueHashes::ofKey).toArray();
    List<List<CandidateRow>> candidates =
        Stream.<List<CandidateRow>>generate(() -> new ArrayList<>(1)).limit(hashes.length).toList();
    for (int segment = 0; segment < segments.size(); segment++) {
      addCandidates(segment, hashes, candidates);
    }
    Map<Integer, long[]> live = new HashMap<>();
    for (int key = 0; key < hashes.length; key++) {
      byte[] sought = keys.get(key);
      List<CandidateRow> rows = candidates.get(key);
      if (rows.size() > 1) {
        rows.removeIf(
            each ->
                parts.apply(segments.get(each.segment())).keys().compare(each.row(), sought) != 0);
      }
      if (rows.size() != 1) {
        throw new TableAstray("a document that was replaced had " + rows.size() + " rows");
      }
      Bitmaps.clear(
          live.computeIfAbsent(
              rows.get(0).segment(), segment -> segments.get(segment).rows().clone()),
          rows.get(0).row());
    }
    live.forEach((segment, rows) -> segments.set(segment, segments.get(segment).keeping(rows)));
  }

  private void addCandidates(int segment, long[] hashes, List<List<CandidateRow>> candidates) {
    LiveBlock block = segments.get(segment);
    RowHashes rows = parts.apply(block).rowHashes();
    for (int key = 0; key < hashes.length; key++) {
      List<CandidateRow> found = candidates.get(key);
      rows.forEachCandidate(
          hashes[key],
          row -> {
            if (block.isLive(row)) found.add(new CandidateRow(segment, row));
          });
    }
  }
}
