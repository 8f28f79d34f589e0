package dev.sheaf.topology.log;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.Flows;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.SourceStamp;
import dev.sheaf.topology.metadata.StoredName;
import dev.sheaf.topology.metadata.Tombstone;
import java.util.List;
import java.util.Objects;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * Carries a source's records to the shards, so that each record is applied exactly once.
 *
 * <p>A reader may die and another repeat its records, so a shard stores how far it has taken each
 * source partition, and skips the records below that. A command also names {@code previous}: how
 * far the same reader's last command to this shard went, or 0 at first. If the shard has not come
 * that far, a command was lost, and the shard takes nothing. So it never passes a record that it
 * has not seen. A shard notes the last command that it did not take whole, for whatever reason, and
 * the reader then starts again.
 */
public sealed interface SourceCommand extends Command {
  int collection();

  /**
   * One source partition's records for one shard, from the partition's reader.
   *
   * @param version the version of the chunk map by which the reader routed the records
   * @param direct changes to documents that are stored on this shard
   * @param tracked changes to ids whose home is this shard, wherever their documents are stored
   */
  @StoredName("Take")
  record Take(
      @BsonProperty("origin") Origin origin,
      @BsonProperty("version") long version,
      @BsonProperty("previous") long previous,
      @BsonProperty("through") long through,
      @BsonProperty("direct") List<Change> direct,
      @BsonProperty("tracked") List<Change> tracked)
      implements SourceCommand {
    @Override
    public int collection() {
      return origin.collection();
    }
  }

  /**
   * Tells the shard that keeps the partition's ledger that the offsets {@code [from, through)} were
   * read. A gap before {@code from} counts as skipped.
   *
   * @param reach how far the reader's commands to any shard go, or are about to go
   * @param lostFrom the first offset that the partition lost after it was read
   */
  @StoredName("Account")
  record Account(
      @BsonProperty("origin") Origin origin,
      @BsonProperty("previous") long previous,
      @BsonProperty("from") long from,
      @BsonProperty("through") long through,
      @BsonProperty("unusable") List<Unusable> unusable,
      @BsonProperty("reach") @Nullable Reach reach,
      @BsonProperty("lostFrom") @Nullable Long lostFrom)
      implements SourceCommand {
    @Override
    public int collection() {
      return origin.collection();
    }
  }

  /**
   * Sends records from their ids' home shard, or from the sequencer, to the shard that stores their
   * documents.
   *
   * @param sentAt the offset in the home shard's log at which the records were sent
   * @param relays the home shards that the records went through, if the sender is the sequencer
   */
  @StoredName("Place")
  record Place(
      @BsonProperty("origin") Origin origin,
      @BsonProperty("home") int home,
      @BsonProperty("sentAt") long sentAt,
      @BsonProperty("changes") List<Placed> changes,
      @BsonProperty("relays") @Nullable List<Relay> relays)
      implements SourceCommand {
    @Override
    public int collection() {
      return origin.collection();
    }
  }

  /**
   * Tells a home shard of changes that it cannot know of: clients' writes, and what is really
   * stored where a record was rejected.
   *
   * @param version the version of the sender's chunk map
   * @param seen the {@code sentAt} of the home's last {@link Place} that the sender had applied
   */
  @StoredName("Note")
  record Note(
      @BsonProperty("collection") int collection,
      @BsonProperty("version") long version,
      @BsonProperty("seen") long seen,
      @BsonProperty("copies") List<Copy> copies)
      implements SourceCommand {}

  /**
   * A home shard asks for the stored document, to fill in the values missing from the record at
   * this offset.
   */
  @StoredName("Fetch")
  record Fetch(
      @BsonProperty("origin") Origin origin,
      @BsonProperty("offset") long offset,
      @BsonProperty("home") int home,
      @BsonProperty("storedKey") byte[] storedKey)
      implements SourceCommand {
    @Override
    public int collection() {
      return origin.collection();
    }
  }

  /** The answer to a {@link Fetch}. */
  @StoredName("Fetched")
  record Fetched(
      @BsonProperty("origin") Origin origin,
      @BsonProperty("offset") long offset,
      @BsonProperty("document") byte @Nullable [] document)
      implements SourceCommand {
    @Override
    public int collection() {
      return origin.collection();
    }
  }

  /**
   * Stores a row whose primary key has changed, so that the event that creates it under the new key
   * can carry over its columns.
   */
  @StoredName(value = "Bequeath", level = FormatLevel.SECOND)
  record Bequeath(
      @BsonProperty("collection") int collection,
      @BsonProperty("key") byte[] key,
      @BsonProperty("document") byte[] document)
      implements SourceCommand {}

  /**
   * Gives a shard the stamps of documents that it has, and the versions of deletes, from a backup
   * or from another shard.
   */
  @StoredName(value = "Remember", level = FormatLevel.SECOND)
  record Remember(
      @BsonProperty("collection") int collection,
      @BsonProperty("stamps") List<WalkCommand.Stamped> stamps,
      @BsonProperty("tombstones") List<Tombstone> tombstones)
      implements SourceCommand {}

  /** Stores in the partition's ledger what the reader has found out about the partition. */
  @StoredName(value = "Remark", level = FormatLevel.SECOND)
  record Remark(
      @BsonProperty("origin") Origin origin, @BsonProperty("condition") ReaderStatus condition)
      implements SourceCommand {
    @Override
    public int collection() {
      return origin.collection();
    }
  }

  /**
   * What a reader knows of its partition's health, and what it is waiting for.
   *
   * @param currentAt a time at which the reader had missed no tombstone
   * @param stalledAt the offset of a truncation that cannot be put in order
   * @param waitsAt the offset of a row that waits for the values it had under its old primary key
   * @param position the position of that row's event in the database's log
   */
  record ReaderStatus(
      @BsonProperty("currentAt") long currentAt,
      @BsonProperty("stalledAt") @Nullable Long stalledAt,
      @BsonProperty("waitsAt") @Nullable Long waitsAt,
      @BsonProperty("position") @Nullable BsonValue position,
      @BsonProperty("blocked") @Nullable Blocked blocked) {}

  /** Why the record at an offset cannot be decoded for now. */
  record Blocked(@BsonProperty("offset") long offset, @BsonProperty("reason") String reason) {}

  /** A home shard, and the offset in its log at which it passed records on. */
  record Relay(@BsonProperty("home") int home, @BsonProperty("sentAt") long sentAt) {}

  /**
   * A partition of a source.
   *
   * @param topicId the {@linkplain Flows.Reading#idOf reading's id}, which is another after a
   *     rewind, and if the topic is deleted and made again
   * @param revision of the source's settings that the records were decoded by, or null for the
   *     first
   */
  record Origin(
      @BsonProperty("collection") int collection,
      @BsonProperty("topicId") String topicId,
      @BsonProperty("partition") int partition,
      @BsonProperty("revision") @Nullable Integer revision) {
    public static Origin of(CollectionEntry entry, String readingId, int partition) {
      int revision = entry.reading().revision();
      return new Origin(entry.id(), readingId, partition, revision == 0 ? null : revision);
    }

    public boolean isCurrentIn(CollectionEntry entry) {
      return Objects.requireNonNullElse(revision, 0) == entry.reading().revision();
    }

    /** Stands for the topic in a {@link SourceStamp}. */
    public int topicHash() {
      return Flows.Reading.topicIdOf(topicId).hashCode();
    }

    /**
     * A number that tells this record apart from all others that can be in flight at the same time.
     */
    public long tokenOf(long offset) {
      return offset << Short.SIZE ^ partition;
    }
  }

  /**
   * An offset in a source partition, and a leader epoch in which the partition had all records
   * below it.
   */
  record Reach(
      @BsonProperty("through") long through,
      @BsonProperty("leaderEpoch") @Nullable Integer leaderEpoch) {}

  /** A document to store or, with only its {@code _id}, to delete. */
  record Change(
      @BsonProperty("offset") long offset,
      @BsonProperty("document") byte[] document,
      @BsonProperty("deletes") boolean deletes,
      @BsonProperty("stamp") @Nullable SourceStamp stamp,
      @BsonProperty("removal") @Nullable Removal removal) {
    public Change(long offset, byte[] document, boolean deletes) {
      this(offset, document, deletes, null, null);
    }

    public byte @Nullable [] carriedColumns() {
      return removal == null ? null : removal.carriedColumns();
    }
  }

  /**
   * What the shard must remember of a delete.
   *
   * @param version the version of the deleted row
   * @param forgetAt when the topic can no longer hold an older record, or null for never
   * @param carriedColumns if the row's primary key changed, the key under which {@link Bequeath}
   *     keeps it
   */
  record Removal(
      @BsonProperty("version") @Nullable BsonValue version,
      @BsonProperty("forgetAt") @Nullable Long forgetAt,
      @BsonProperty("bequest") byte @Nullable [] carriedColumns) {}

  record Unusable(
      @BsonProperty("offset") long offset,
      @BsonProperty("reason") String reason,
      @BsonProperty("key") byte @Nullable [] key,
      @BsonProperty("value") byte @Nullable [] value,
      @BsonProperty("time") @Nullable Long time) {
    /** A larger record would not fit in a command, so only its offset and the reason are sent. */
    private static final int MAX_COPIED_BYTES = 8 << 20;

    public static Unusable of(
        long offset, String reason, byte @Nullable [] key, byte @Nullable [] value) {
      Unusable whole = new Unusable(offset, reason, key, value, null);
      return whole.copiedBytes() <= MAX_COPIED_BYTES
          ? whole
          : new Unusable(offset, reason, null, null, null);
    }

    /** With the record's timestamp. */
    public Unusable at(@Nullable Long timestamp) {
      return new Unusable(offset, reason, key, value, timestamp);
    }

    public long copiedBytes() {
      return (key == null ? 0L : key.length) + (value == null ? 0 : value.length);
    }
  }

  /**
   * A document to store at a known stored key. A null document means a delete.
   *
   * @param rekeys true for both halves of a shard key change
   * @param deletedId set for a delete that must be confirmed to the home shard, which remembers the
   *     stored key until then
   */
  record Placed(
      @BsonProperty("offset") long offset,
      @BsonProperty("storedKey") byte[] storedKey,
      @BsonProperty("document") byte @Nullable [] document,
      @BsonProperty("rekeys") boolean rekeys,
      @BsonProperty("stamp") @Nullable SourceStamp stamp,
      @BsonProperty("deletedId") @Nullable BsonValue deletedId,
      @BsonProperty("bequest") byte @Nullable [] carriedColumns) {
    public static Placed stored(Change change, byte[] storedKey, byte[] document, boolean rekeys) {
      return new Placed(change.offset(), storedKey, document, rekeys, change.stamp(), null, null);
    }

    /** The half of a change of shard key that removes the old copy. */
    public static Placed left(Change change, byte[] storedKey) {
      return new Placed(change.offset(), storedKey, null, true, null, null, null);
    }

    public static Placed deleted(Change change, byte[] storedKey, @Nullable BsonValue id) {
      return new Placed(change.offset(), storedKey, null, false, null, id, change.carriedColumns());
    }

    public long bytes() {
      return storedKey.length + (document == null ? 0L : document.length);
    }
  }

  /**
   * Tells a home shard whether a document exists at a stored key.
   *
   * @param summary the document's {@code _id} and version
   * @param record the {@link Origin#tokenOf token} of the source record that this reports on, if
   *     any
   */
  record Copy(
      @BsonProperty("storedKey") byte[] storedKey,
      @BsonProperty("summary") BsonDocument summary,
      @BsonProperty("exists") boolean exists,
      @BsonProperty("record") @Nullable Long record) {
    public long bytes() {
      return (long) storedKey.length + Documents.bytesOf(summary).length;
    }

    public BsonValue id() {
      return requireNonNull(summary.get("_id"));
    }
  }
}
