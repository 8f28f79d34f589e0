package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.store.KeyValues;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The blocks of one collection on one shard, as its readers share them.
 *
 * <p>The <i>sealed</i> state is the one that the manifest holds, and only {@link TableUpkeep}
 * changes it. The first reader of a later snapshot applies the journal to it, and leaves the result
 * for the next. States of older generations stay for a moment, for readers whose snapshot was
 * overtaken. The monitor guards the fields and is only held briefly.
 */
final class BlockTable {
  private static final int KEPT_STATES = 8;
  private static final int MAX_TAIL_BLOCKS = 4;
  private static final int MAX_WANTED_FIELDS = 48;

  /** Segments that the states before a generation still have. */
  private record ReplacedSegments(long generation, List<Block> blocks) {}

  private final ShardColumns.ColumnResources resources;
  private final TableKeys keys;
  private final ReentrantLock editLock = new ReentrantLock();

  /** In the order in which they were made, apart from the sealed one. */
  private final List<TableState> states = new ArrayList<>();

  private final Deque<ReplacedSegments> replaced = new ArrayDeque<>();

  /** For each running scan, the oldest generation that it may be reading. */
  private final List<Long> scans = new ArrayList<>();

  private final Set<ColumnPath> wantedFields = new LinkedHashSet<>();
  private TableState sealed;
  private long oldestGeneration;
  private boolean closed;
  private volatile boolean incomplete = true;
  private volatile boolean astray;

  BlockTable(ShardColumns.ColumnResources resources, TableKeys keys, TableManifest manifest) {
    this.resources = resources;
    this.keys = keys;
    sealed = manifest.state();
    oldestGeneration = sealed.generation();
    replaced.add(new ReplacedSegments(0, manifest.replaced()));
  }

  int shard() {
    return resources.shard();
  }

  BlockCache cache() {
    return resources.cache();
  }

  ColumnStorage storage() {
    return resources.storage();
  }

  TableKeys keys() {
    return keys;
  }

  synchronized TableState sealed() {
    return sealed;
  }

  /**
   * The kept state that leaves least to do for a reader of this journal, or null if all are newer.
   */
  synchronized @Nullable TableState nearest(Journal journal) {
    TableState best = sealed.serves(journal) ? sealed : null;
    for (TableState state : states) {
      boolean isBetter =
          best == null
              || state.generation() > best.generation()
              || (state.generation() == best.generation() && state.sequence() > best.sequence());
      if (isBetter && state.serves(journal)) best = state;
    }
    return best;
  }

  /** The most changes that a reader applies, since it holds their keys. */
  long maxBacklog() {
    return (long) MAX_TAIL_BLOCKS * cache().blockSize().rows();
  }

  /**
   * The state at the head of a snapshot's journal, or null if that is over {@link #maxBacklog}
   * ahead. Call it between {@link #enter} and {@link #leave}.
   */
  @Nullable TableState stateAt(Journal journal, KeyValues store, Deadline deadline) {
    TableState start = nearest(journal);
    if (start != null && start.sequence() == journal.head()) return start;
    LockWaits.lock(editLock, deadline);
    try {
      start = nearest(journal);
      if (start != null && start.sequence() == journal.head()) return start;
      TableState state =
          start == null || isFarBehind(start, journal) ? null : caughtUp(start, journal, store);
      if (state != null) return remember(state);
      start = TableManifest.read(store, journal, this::blockOf).state();
      if (isFarBehind(start, journal)) return null;
      state = caughtUp(start, journal, store);
      if (state == null) throw new TableAstray("the journal has a gap");
      state.tails().forEach(tail -> tail.block().retire());
      return state;
    } finally {
      editLock.unlock();
    }
  }

  /**
   * Keeps the segments of the present states from being freed. Give the result to {@link #leave}.
   */
  synchronized long enter() {
    scans.add(oldestGeneration);
    return oldestGeneration;
  }

  synchronized void leave(long ticket) {
    scans.remove(Long.valueOf(ticket));
  }

  /** Makes the manifest that has just been stored the sealed state. */
  void publish(TableManifest manifest) {
    TableState before;
    synchronized (this) {
      before = sealed;
      sealed = manifest.state();
      replaced.add(new ReplacedSegments(sealed.generation(), manifest.replaced()));
    }
    remember(before);
  }

  /**
   * Drops the states before a generation, and gives the segments that no scan can be reading any
   * more.
   */
  List<Block> expireBefore(long generation) {
    List<Block> unread = new ArrayList<>();
    List<Block> tails;
    synchronized (this) {
      oldestGeneration = Math.max(oldestGeneration, generation);
      tails = drop(state -> state.generation() < generation);
      long oldestRead = scans.stream().reduce(oldestGeneration, Math::min);
      while (!replaced.isEmpty() && replaced.getFirst().generation() <= oldestRead) {
        unread.addAll(replaced.removeFirst().blocks());
      }
    }
    Stream.concat(tails.stream(), unread.stream()).forEach(cache()::retire);
    return unread;
  }

  /** Notes a column that a query had to build from documents. New blocks get it too. */
  synchronized void noteBuilt(ColumnPath field) {
    wantedFields.remove(field);
    wantedFields.add(field);
    if (wantedFields.size() > MAX_WANTED_FIELDS) {
      wantedFields.remove(wantedFields.iterator().next());
    }
  }

  synchronized Set<ColumnPath> wantedFields() {
    return Set.copyOf(wantedFields);
  }

  /** Says that a segment lacked a column, so that others may too. */
  void noteIncomplete() {
    incomplete = true;
  }

  /** Whether {@link #noteIncomplete} was called since the last call, or the table is new. */
  boolean takeIncomplete() {
    boolean was = incomplete;
    if (was) incomplete = false;
    return was;
  }

  void setAstray(boolean isAstray) {
    astray = isAstray;
  }

  /** See {@link TableAstray}. */
  boolean isAstray() {
    return astray;
  }

  /** Every segment that has a file, or may have. */
  synchronized List<Block> segments() {
    return Stream.concat(
            sealed.segments().stream().map(LiveBlock::block),
            replaced.stream().flatMap(each -> each.blocks().stream()))
        .toList();
  }

  /** Frees its place in the cache. Running scans still give correct results. */
  void close() {
    List<Block> blocks = new ArrayList<>();
    synchronized (this) {
      closed = true;
      blocks.addAll(drop(state -> true));
      blocks.addAll(segments());
    }
    blocks.forEach(cache()::retire);
  }

  private boolean isFarBehind(TableState state, Journal journal) {
    return journal.head() - state.sequence() > maxBacklog();
  }

  private @Nullable TableState caughtUp(TableState start, Journal journal, KeyValues store) {
    Journal.JournalSlice slice = journal.after(start.sequence(), store);
    if (slice == null) return null;
    return new TableEdit(start, slice.changes(), block -> new BlockParts(block, this, store))
        .withTails(journal.head(), cache().blockSize());
  }

  private TableState remember(TableState state) {
    List<Block> unused;
    synchronized (this) {
      states.add(state);
      TableState first = states.get(0);
      boolean areTooMany = states.size() > KEPT_STATES;
      unused =
          drop(
              each ->
                  closed
                      || each.generation() < oldestGeneration
                      || (areTooMany && each.equals(first)));
    }
    unused.forEach(cache()::retire);
    return state;
  }

  /** Drops some states, and gives the tails that only they had. */
  private List<Block> drop(Predicate<TableState> isDropped) {
    Set<Block> tails = new HashSet<>();
    for (TableState state : states) state.tails().forEach(tail -> tails.add(tail.block()));
    states.removeIf(isDropped);
    for (TableState state : states) state.tails().forEach(tail -> tails.remove(tail.block()));
    return List.copyOf(tails);
  }

  /** For an old snapshot's manifest, whose segments may be gone. */
  private Block blockOf(Block.BlockFacts facts) {
    for (Block known : segments()) {
      if (known.id() == facts.id()) return known;
    }
    Block gone = new Block(facts);
    gone.retire();
    return gone;
  }
}
