package dev.sheaf.engine.column.table;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.store.KeyValues;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one table's segments up with its journal, in steps that each write about one segment. Any
 * thread may take a step, and one does at a time.
 */
final class TableUpkeep {
  /**
   * Less than a block of writes is sealed once writes have paused for this long, or have waited for
   * this long.
   */
  private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** A replaced segment stays at least this long, for the readers of slightly older snapshots. */
  private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** After a file could not be written. */
  private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(30);

  private final BlockTable table;
  private final ReentrantLock lock = new ReentrantLock();
  private volatile Journal journal;
  private volatile @Nullable CollectionLayout layout;
  private boolean dropped;

  private long seenHead;
  private long writtenAt;
  private long sealedAt;

  /** The journal is to be sealed up to here. */
  private long dueHead;

  private long expiredAt;
  private long generationThen;

  /** The generation and the layout for which nothing was left to merge or to check. */
  private long tidyGeneration = -1;

  private @Nullable CollectionLayout tidyLayout;

  /** The segments whose files are yet to be checked for missing columns. */
  private final Set<Block> unchecked = new HashSet<>();

  /**
   * The segments that must be written again, since their files still have the values of dead rows.
   */
  private final Set<Block> erasing = ConcurrentHashMap.newKeySet();

  private OptionalLong failedAt = OptionalLong.empty();

  TableUpkeep(BlockTable table, Journal journal) {
    this.table = table;
    this.journal = journal;
  }

  BlockTable table() {
    return table;
  }

  /** As of the last write. */
  Journal journal() {
    return journal;
  }

  void follow(Journal written) {
    journal = written;
  }

  /** Null while the shard does not know the collection, whose journal then waits. */
  void define(@Nullable CollectionLayout defined) {
    layout = defined;
  }

  void eraseDeadRows() {
    table.sealed().segments().stream()
        .filter(each -> each.liveRows() < each.block().size())
        .forEach(each -> erasing.add(each.block()));
  }

  /** Takes a step if one is due and no other thread is at it, and returns whether it did. */
  boolean step(long now) {
    CollectionLayout known = layout;
    if (known == null || !lock.tryLock()) return false;
    try {
      if (dropped) return false;
      expire(now);
      if (!isDue(known, now)) return false;
      try (ColumnStorage.StoreSnapshot snapshot = table.storage().freeze()) {
        return step(known, snapshot, now);
      }
    } catch (TableAstray astray) {
      table.setAstray(true);
      throw astray;
    } finally {
      lock.unlock();
    }
  }

  /**
   * For a reader whose snapshot is far ahead: seals until the rest is little enough, or upkeep has
   * overtaken it.
   */
  void catchUp(KeyValues store, Journal ahead, Deadline deadline) {
    CollectionLayout known = layout;
    while (known != null && ahead.head() - table.sealed().sequence() > table.maxBacklog()) {
      deadline.check();
      LockWaits.lock(lock, deadline);
      try {
        if (dropped || !table.sealed().serves(ahead)) return;
        try (ManifestChange change = new ManifestChange(table, known, store, ahead)) {
          change.seal().commit();
        }
      } finally {
        lock.unlock();
      }
    }
  }

  /** Deletes all that the table has stored, and returns false if it must wait for a step to end. */
  boolean drop() {
    if (!lock.tryLock()) return false;
    try {
      dropped = true;
      table.close();
      table.storage().write(List.of(table.keys().all()), batch -> {});
      table.segments().forEach(segment -> table.storage().files().delete(segment.id()));
      return true;
    } finally {
      lock.unlock();
    }
  }

  private boolean isDue(CollectionLayout known, long now) {
    TableState sealed = table.sealed();
    long head = journal.head();
    if (head != seenHead) writtenAt = now;
    if (seenHead <= sealed.sequence()) sealedAt = now;
    seenHead = head;
    if (now - writtenAt >= QUIET_NANOS || now - sealedAt >= PATIENCE_NANOS) {
      dueHead = head;
      sealedAt = now;
    }
    if (failedAt.isPresent() && now - failedAt.getAsLong() >= RETRY_NANOS) {
      failedAt = OptionalLong.empty();
    }
    if (failedAt.isEmpty() && table.takeIncomplete()) {
      sealed.segments().forEach(each -> unchecked.add(each.block()));
    }
    return table.isAstray()
        || isSealDue(sealed)
        || !isTidy(sealed, known)
        || !unchecked.isEmpty()
        || !erasing.isEmpty();
  }

  private boolean isSealDue(TableState sealed) {
    return sealed.sequence() < dueHead
        || seenHead - sealed.sequence() >= table.cache().blockSize().rows()
        || sealed.unbuiltFrom() != null;
  }

  @SuppressWarnings("ReferenceEquality") // A layout that is equal but new only costs a look.
  private boolean isTidy(TableState sealed, CollectionLayout known) {
    return sealed.generation() == tidyGeneration && known == tidyLayout;
  }

  private boolean step(CollectionLayout known, ColumnStorage.StoreSnapshot snapshot, long now) {
    Journal stored = Journal.in(snapshot.store(), known.id());
    if (stored == null || !stored.keys().equals(table.keys())) return false;
    TableState sealed = table.sealed();
    try (ManifestChange change = new ManifestChange(table, known, snapshot.store(), stored)) {
      if (table.isAstray()) {
        change.startAfresh().commit();
        table.setAstray(false);
      } else if (!erasing.isEmpty()) {
        Block worn = erasing.iterator().next();
        sealed.segments().stream()
            .filter(each -> each.block().equals(worn))
            .findAny()
            .ifPresent(each -> change.rewrite(List.of(each), false).commit());
        erasing.remove(worn);
      } else if (!isTidy(sealed, known)) {
        if (sealed.sequence() == stored.head()
            && sealed.unbuiltFrom() == null
            && sealed.rows() != snapshot.documents(known.id())) {
          throw new TableAstray("their counts differ");
        }
        tidy(sealed, known, change);
      } else if (isSealDue(sealed)) {
        change.seal().commit();
      } else {
        completeOne(snapshot.store(), stored, now);
      }
    }
    return true;
  }

  private void tidy(TableState sealed, CollectionLayout known, ManifestChange change) {
    List<LiveBlock> small = MergePolicy.dueForMerging(sealed.segments(), table.cache().blockSize());
    // Sorting can wait while new documents do.
    List<LiveBlock> mixed =
        isSealDue(sealed) ? List.of() : MergePolicy.dueForSorting(sealed.segments());
    if (!small.isEmpty()) {
      change.rewrite(small, false).commit();
    } else if (!mixed.isEmpty()) {
      change.rewrite(mixed, true).commit();
    } else if (!isSealDue(sealed) && change.checkOwnership()) {
      change.commit();
    } else {
      tidyGeneration = sealed.generation();
      tidyLayout = known;
    }
  }

  /**
   * Adds what one segment's file lacks: the columns that queries have wanted, or all if it was
   * damaged.
   */
  private void completeOne(KeyValues store, Journal stored, long now) {
    TableState state = table.stateAt(stored, store, Deadline.never());
    if (state == null) return;
    List<LiveBlock> left =
        state.segments().stream().filter(each -> unchecked.contains(each.block())).toList();
    if (left.isEmpty()) {
      unchecked.clear();
      return;
    }
    LiveBlock segment = left.get(left.size() - 1);
    unchecked.remove(segment.block());
    HeavyWork.run(
        segment.block().facts().largestDocument(),
        table.cache().blockSize(),
        () -> {
          if (new BlockView(segment, table, store, Set.of()).complete(table.wantedFields())) return;
          failedAt = OptionalLong.of(now);
          unchecked.clear();
          table.noteIncomplete();
        });
  }

  private void expire(long now) {
    if (Math.abs(now - expiredAt) < GRACE_NANOS) return;
    List<Block> unread = table.expireBefore(generationThen);
    expiredAt = now;
    generationThen = table.sealed().generation();
    if (unread.isEmpty()) return;
    unread.forEach(segment -> table.storage().files().delete(segment.id()));
    table
        .storage()
        .write(
            List.of(),
            batch ->
                unread.forEach(
                    segment -> {
                      batch.delete(table.keys().segment(segment.id()));
                      batch.delete(table.keys().rowKeys(segment.id()));
                    }));
  }
}
