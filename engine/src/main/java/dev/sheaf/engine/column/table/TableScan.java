package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValues;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;

/** A collection as one snapshot of one shard has it, block by block. */
public record TableScan(ShardColumns shard, KeyValues store, int collection) {

  /** Yielding more often costs a scan what it has in the processor's caches. */
  private static final long YIELD_NANOS = 2_000_000;

  /**
   * What a scan would have to read from the store.
   *
   * @param writes those that no block has yet, each of which costs a fetch
   * @param builtRows how many documents are in blocks, if some are in none
   */
  public record Backlog(long writes, OptionalLong builtRows) {}

  public Backlog backlog() {
    Journal journal = Journal.in(store, collection);
    TableUpkeep upkeep = journal == null ? null : shard.tableOf(journal);
    if (journal == null || upkeep == null || upkeep.table().isAstray()) {
      return new Backlog(0, OptionalLong.of(0));
    }
    TableState state =
        Objects.requireNonNullElseGet(upkeep.table().nearest(journal), upkeep.table()::sealed);
    return new Backlog(
        Math.abs(journal.head() - state.sequence()),
        state.unbuiltFrom() == null ? OptionalLong.empty() : OptionalLong.of(state.rows()));
  }

  /** What queries have lost by doing without the collection's columns, since their last scan. */
  public long lostNanos() {
    return shard.lostNanos().getOrDefault(collection, 0L);
  }

  public void addLostNanos(long nanos) {
    shard.lostNanos().merge(collection, nanos, Long::sum);
  }

  public void clearLostNanos() {
    shard.lostNanos().remove(collection);
  }

  /**
   * Visits blocks that together hold each document once.
   *
   * @param fields the columns that the visitor is likely to read. If one is missing, all are built
   *     together.
   * @param newestFirst whether to start with the documents that came last, or else with those that
   *     came first
   */
  public void forEachBlock(
      Set<ColumnPath> fields, boolean newestFirst, Deadline deadline, Consumer<BlockView> visitor) {
    Journal journal = Journal.in(store, collection);
    TableUpkeep upkeep = journal == null ? null : shard.tableOf(journal);
    if (journal == null || upkeep == null || upkeep.table().isAstray()) {
      readStore(KeySpace.DOCUMENTS.start(collection), fields, deadline, visitor);
      return;
    }
    BlockTable table = upkeep.table();
    long ticket = table.enter();
    try {
      upkeep.catchUp(store, journal, deadline);
      TableState state = table.stateAt(journal, store, deadline);
      if (state == null) {
        readStore(KeySpace.DOCUMENTS.start(collection), fields, deadline, visitor);
        return;
      }
      List<LiveBlock> blocks = state.blocks();
      // Reading a tail's documents costs a get each, so build the columns of all recent queries at
      // once.
      Set<ColumnPath> forTails =
          state.tails().isEmpty() ? fields : union(fields, table.wantedFields());
      for (int i = 0; i < blocks.size(); i++) {
        LiveBlock block = blocks.get(newestFirst ? blocks.size() - 1 - i : i);
        visit(
            block,
            new BlockView(block, table, store, block.block().isSegment() ? fields : forTails),
            deadline,
            visitor);
      }
      byte[] unbuiltFrom = state.unbuiltFrom();
      if (unbuiltFrom != null) readStore(unbuiltFrom, fields, deadline, visitor);
    } catch (TableAstray astray) {
      table.setAstray(true);
      throw astray;
    } finally {
      table.leave(ticket);
    }
  }

  /** Builds blocks, uses them and drops them. */
  private void readStore(
      byte[] from, Set<ColumnPath> fields, Deadline deadline, Consumer<BlockView> visitor) {
    BlockTable none =
        new BlockTable(
            shard.resources(),
            new TableKeys(collection, 0),
            new TableManifest(new TableState(0, 0, 0, from, List.of(), List.of()), List.of()));
    try (StoredBlocks blocks = new StoredBlocks(store, from, none.cache().blockSize())) {
      for (StoredBlocks.DocumentBlock next = blocks.next(); next != null; next = blocks.next()) {
        LiveBlock block = LiveBlock.whole(new Block(next.rows()));
        block.block().retire();
        visit(
            block,
            new BlockView(block, none, store, fields).with(next.documents()),
            deadline,
            visitor);
      }
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // Only latency depends on the yield.
  private void visit(
      LiveBlock block, BlockView view, Deadline deadline, Consumer<BlockView> visitor) {
    deadline.check();
    long slice = deadline.elapsedNanos() / YIELD_NANOS;
    HeavyWork.run(
        block.block().facts().largestDocument(),
        shard.resources().cache().blockSize(),
        () -> visitor.accept(view));
    // When scans fill every core, a lookup should not wait for a whole time slice.
    if (deadline.elapsedNanos() / YIELD_NANOS != slice) Thread.yield();
  }

  private static Set<ColumnPath> union(Set<ColumnPath> some, Set<ColumnPath> others) {
    Set<ColumnPath> all = new HashSet<>(some);
    all.addAll(others);
    return all;
  }
}
