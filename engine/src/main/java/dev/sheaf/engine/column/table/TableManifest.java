package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.LongRange;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.KeyWriter;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * A table's sealed state as the store holds it: one record for the whole, and one for each segment.
 * A segment that was replaced stays, with no live row, until its keys and its file have been
 * deleted.
 *
 * @param replaced those segments
 */
record TableManifest(TableState state, List<Block> replaced) {
  /** {@code blocks} gives the object that stands for a segment. */
  static TableManifest read(
      KeyValues store, Journal journal, Function<Block.BlockFacts, Block> blocks) {
    KeyRange records = KeyRange.startingWith(journal.keys().manifest());
    try (KeyValueIterator entries = store.scan(records.from(), records.to(), false)) {
      if (!entries.next()) {
        byte[] unbuiltFrom =
            journal.startedEmpty() ? null : KeySpace.DOCUMENTS.start(journal.keys().collection());
        return new TableManifest(
            new TableState(0, 0, 0, unbuiltFrom, List.of(), List.of()), List.of());
      }
      ByteReader whole = new ByteReader(entries.value());
      List<LiveBlock> segments = new ArrayList<>();
      while (entries.next()) segments.add(segmentOf(new ByteReader(entries.value()), blocks));
      segments.sort(Comparator.comparingLong(each -> each.block().facts().rank()));
      TableState state =
          new TableState(
              whole.varying(),
              whole.varying(),
              whole.varying(),
              whole.hasMore() ? whole.sized() : null,
              segments.stream().filter(each -> each.liveRows() > 0).toList(),
              List.of());
      return new TableManifest(
          state,
          segments.stream().filter(each -> each.liveRows() == 0).map(LiveBlock::block).toList());
    }
  }

  /** The manifest that follows a state. */
  static TableManifest after(TableState before, TableState state) {
    Set<Block> kept = state.segments().stream().map(LiveBlock::block).collect(Collectors.toSet());
    return new TableManifest(
        state,
        before.segments().stream()
            .map(LiveBlock::block)
            .filter(each -> !kept.contains(each))
            .toList());
  }

  /** Writes the records that differ from those of the state before. */
  void write(TableState before, TableKeys keys, KeyWriter batch) {
    ByteSink whole =
        new ByteSink()
            .varying(state.generation())
            .varying(state.sequence())
            .varying(state.validFrom());
    byte[] unbuiltFrom = state.unbuiltFrom();
    batch.put(keys.manifest(), (unbuiltFrom == null ? whole : whole.sized(unbuiltFrom)).toArray());
    Set<LiveBlock> unchanged = new HashSet<>(before.segments());
    for (LiveBlock segment : state.segments()) {
      if (!unchanged.contains(segment)) {
        batch.put(keys.segment(segment.block().id()), recordOf(segment));
      }
    }
    for (Block block : replaced) {
      batch.put(keys.segment(block.id()), recordOf(new LiveBlock(block, null, 0, 0)));
    }
  }

  private static byte[] recordOf(LiveBlock segment) {
    Block.BlockFacts facts = segment.block().facts();
    ByteSink out =
        new ByteSink()
            .int64(facts.id())
            .varying(facts.rank())
            .varying(facts.size())
            .varying(facts.documentBytes())
            .varying(facts.largestDocument())
            .put(facts.isDense() ? 1 : 0)
            .varying(facts.periods().low())
            .varying(facts.periods().high());
    long[] live = segment.live();
    return out.words(live == null ? new long[0] : live)
        .varying(segment.liveRows())
        .int64(segment.within())
        .toArray();
  }

  private static LiveBlock segmentOf(ByteReader in, Function<Block.BlockFacts, Block> blocks) {
    var facts =
        new Block.BlockFacts(
            in.int64(),
            in.varying(),
            (int) in.varying(),
            in.varying(),
            (int) in.varying(),
            in.oneByte() != 0,
            new LongRange(in.varying(), in.varying()));
    long[] live = in.words();
    return new LiveBlock(
        blocks.apply(facts), live.length == 0 ? null : live, (int) in.varying(), in.int64());
  }
}
