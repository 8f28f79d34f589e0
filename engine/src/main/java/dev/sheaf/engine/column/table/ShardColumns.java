package dev.sheaf.engine.column.table;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.KeyWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns of one copy of a shard. Its writer passes every write through {@link #write}, a
 * thread in the background calls {@link #keepUp}, and queries start at {@link #table}.
 */
public final class ShardColumns implements AutoCloseable {
  /** The version of all that columns store. Whoever keeps the store opens none if it differs. */
  public static final int FORMAT = 1;

  /** What all of a shard's tables share. */
  record ColumnResources(int shard, ColumnStorage storage, BlockCache cache) {}

  private final ColumnResources resources;
  private final Map<Integer, TableUpkeep> tables = new ConcurrentHashMap<>();
  private final Queue<TableUpkeep> dropped = new ConcurrentLinkedQueue<>();

  /** For each collection, the nanoseconds that queries have lost by doing without its columns. */
  private final Map<Integer, Long> lostNanos = new ConcurrentHashMap<>();

  /**
   * The tables whose documents came before any definition, as they can from a compacted changelog.
   */
  private final Set<Integer> undefined = new HashSet<>();

  private Map<Integer, CollectionLayout> layouts = Map.of();

  /** Opens the tables of some collections, and deletes what is stored of any other. */
  public ShardColumns(int shard, ColumnStorage storage, BlockCache cache, Set<Integer> defined) {
    resources = new ColumnResources(shard, storage, cache);
    KeyValues store = storage.latest();
    for (OptionalInt next = firstFrom(0); next.isPresent(); next = firstFrom(next.getAsInt() + 1)) {
      int collection = next.getAsInt();
      Journal journal = defined.contains(collection) ? Journal.in(store, collection) : null;
      if (journal != null) {
        open(journal);
      } else {
        storage.write(
            List.of(KeyRange.startingWith(KeySpace.COLUMNS.start(collection))), batch -> {});
      }
    }
    Set<Long> strays = new HashSet<>(storage.files().list());
    tables
        .values()
        .forEach(each -> each.table().segments().forEach(segment -> strays.remove(segment.id())));
    strays.forEach(storage.files()::delete);
  }

  /**
   * Journals one write to the store. For one thread at a time.
   *
   * @param changes every change to a document, in order
   * @param defined the collections' layouts after the write. The same object means that none
   *     changed.
   * @param batch takes the journal's records, as part of the write
   * @param write makes the write
   */
  @SuppressWarnings("ReferenceEquality")
  public void write(
      List<KeyChange> changes,
      Map<Integer, CollectionLayout> defined,
      KeyWriter batch,
      Runnable write) {
    KeyValues store = resources.storage().latest();
    Map<Integer, List<KeyChange>> byCollection = new HashMap<>();
    for (KeyChange change : changes) {
      byCollection
          .computeIfAbsent(KeySpace.collectionOf(change.key()), id -> new ArrayList<>())
          .add(change);
    }
    Set<Integer> gone = new HashSet<>();
    if (defined != layouts) {
      gone.addAll(layouts.keySet());
      gone.removeAll(defined.keySet());
      for (int id : defined.keySet()) {
        boolean isUnseen = !layouts.containsKey(id) && !tables.containsKey(id);
        if (isUnseen && Journal.hasDocuments(store, id)) byCollection.putIfAbsent(id, List.of());
      }
    }
    undefined.removeIf(defined::containsKey);
    for (int id : undefined) {
      if (!byCollection.containsKey(id) && !Journal.hasDocuments(store, id)) gone.add(id);
    }
    undefined.removeAll(gone);
    gone.forEach(id -> batch.delete(TableKeys.head(id)));
    List<Journal> journals = new ArrayList<>();
    byCollection.forEach(
        (id, its) -> {
          TableUpkeep table = tables.get(id);
          // A dropped collection's documents are deleted after its definition.
          boolean isPurge =
              table == null
                  && !defined.containsKey(id)
                  && its.stream().allMatch(KeyChange::isDelete);
          if (isPurge || gone.contains(id)) return;
          journals.add(
              (table != null ? table.journal() : Journal.begin(store, id))
                  .append(its, resources.cache().blockSize(), batch));
        });
    write.run();
    follow(journals, gone, defined);
  }

  /**
   * @param snapshot any snapshot of the shard's store
   */
  public TableScan table(KeyValues snapshot, int collection) {
    return new TableScan(this, snapshot, collection);
  }

  /**
   * Gives each table a step of upkeep, and returns whether any had one due. Call it several times a
   * second. If one fails, the rest still take theirs before that is thrown.
   *
   * @param now in nanoseconds, on a monotonic clock
   */
  public boolean keepUp(long now) {
    boolean worked = dropped.removeIf(TableUpkeep::drop);
    RuntimeException failure = null;
    for (TableUpkeep table : tables.values()) {
      try {
        worked |= table.step(now);
      } catch (RuntimeException failed) {
        failure = failed;
      }
    }
    if (failure != null) throw failure;
    return worked;
  }

  /** Has every segment that now holds a dead row written again without it. */
  public void eraseDeadRows() {
    tables.values().forEach(TableUpkeep::eraseDeadRows);
  }

  /** Frees the shard's place in the cache. What it has stored stays. */
  @Override
  public void close() {
    Stream.concat(tables.values().stream(), dropped.stream()).forEach(each -> each.table().close());
  }

  ColumnResources resources() {
    return resources;
  }

  Map<Integer, Long> lostNanos() {
    return lostNanos;
  }

  /** The table that a snapshot's journal belongs to, unless it has been dropped. */
  @Nullable TableUpkeep tableOf(Journal journal) {
    TableUpkeep table = tables.get(journal.keys().collection());
    return table != null && table.table().keys().equals(journal.keys()) ? table : null;
  }

  @SuppressWarnings("ReferenceEquality")
  private void follow(
      List<Journal> journals, Set<Integer> gone, Map<Integer, CollectionLayout> defined) {
    for (Journal journal : journals) {
      int id = journal.keys().collection();
      TableUpkeep table = tables.get(id);
      if (table != null) table.follow(journal);
      else open(journal).define(defined.get(id));
      if (!defined.containsKey(id)) undefined.add(id);
    }
    for (int id : gone) {
      lostNanos.remove(id);
      Optional.ofNullable(tables.remove(id)).ifPresent(dropped::add);
    }
    if (defined != layouts) tables.forEach((id, table) -> table.define(defined.get(id)));
    layouts = defined;
  }

  private TableUpkeep open(Journal journal) {
    TableManifest manifest = TableManifest.read(resources.storage().latest(), journal, Block::new);
    TableUpkeep table =
        new TableUpkeep(new BlockTable(resources, journal.keys(), manifest), journal);
    tables.put(journal.keys().collection(), table);
    return table;
  }

  private OptionalInt firstFrom(int collection) {
    try (KeyValueIterator entries =
        resources
            .storage()
            .latest()
            .scan(KeySpace.COLUMNS.start(collection), KeySpace.COLUMNS.start(-1), false)) {
      return entries.next()
          ? OptionalInt.of(KeySpace.collectionOf(entries.key()))
          : OptionalInt.empty();
    }
  }
}
