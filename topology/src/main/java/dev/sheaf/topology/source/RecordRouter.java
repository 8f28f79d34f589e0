package dev.sheaf.topology.source;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Removal;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.metadata.SourceStamp;
import dev.sheaf.topology.metadata.TableTruncation;
import dev.sheaf.topology.metadata.UnavailableValues;
import dev.sheaf.topology.shard.ingest.CarriedColumns;
import dev.sheaf.topology.source.format.SchemaRegistry;
import dev.sheaf.topology.source.format.SourceFormat;
import dev.sheaf.topology.store.CollectionMetadata;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a source's record with {@link RecordReader}, and finds the shards that must get the
 * change.
 */
final class RecordRouter {
  sealed interface Decoded {}

  /**
   * A change and its shards. A {@code tracked} change goes through its id's home shard, which knows
   * where the document is stored.
   */
  record RoutedChange(Change change, List<Integer> shards, boolean tracked) {}

  /** All that one record changes. */
  record RoutedChanges(List<RoutedChange> changes) implements Decoded {}

  /**
   * A record that pauses its partition: once all earlier records have taken effect, {@link
   * PartitionPauses} must do some work for it.
   */
  sealed interface PauseReason extends Decoded {}

  record Truncate(TableTruncation truncation) implements PauseReason {}

  /** The record's schema cannot be had from the registry. It is asked again after a while. */
  record AwaitRegistry(String reason) implements PauseReason {}

  /**
   * The row's primary key changed, and the event leaves out large columns. Their values are in the
   * old row's document, which a shard keeps under {@code key}.
   */
  record Inherit(byte[] key, @Nullable BsonValue position) implements PauseReason {}

  /**
   * The work that the record at {@code offset} paused for is done, and may have found an old
   * document.
   */
  record Passed(long offset, byte @Nullable [] document) {}

  private final CollectionMetadata collection;
  private final SourceSpec source;
  private final TopicPolicy policy;
  private final boolean isSecondLevel;
  private final boolean isSequenced;
  private final RecordReader reader;

  RecordRouter(
      CollectionMetadata collection,
      SourceSettings settings,
      TopicPolicy policy,
      boolean isSecondLevel) {
    this.collection = collection;
    this.source = requireNonNull(collection.entry().source());
    this.policy = policy;
    this.isSecondLevel = isSecondLevel;
    this.isSequenced = isSecondLevel && collection.entry().isSequenced();
    this.reader =
        new RecordReader(
            source,
            collection.layout().key().pattern().paths(),
            settings.documentLimit(),
            settings.registry());
  }

  /**
   * A 64-bit hash of a record's key, or 0 for none. One 32-bit checksum would collide in a large
   * topic.
   */
  static long hashOf(byte @Nullable [] key) {
    if (key == null) return 0;
    Checksum high = new CRC32C();
    Checksum low = new CRC32();
    high.update(key);
    low.update(key);
    return high.getValue() << Integer.SIZE | low.getValue();
  }

  /** Whether every change goes to the collection's sequencer shard, which keeps them in order. */
  boolean isSequenced() {
    return isSequenced;
  }

  boolean isSecondLevel() {
    return isSecondLevel;
  }

  /**
   * Decodes and routes the record, and refuses an unusable one. {@code last} is the result of the
   * partition's last pause, if it had one.
   */
  Decoded decode(Origin origin, ConsumerRecord<byte[], byte[]> record, @Nullable Passed last) {
    Passed passed = last != null && last.offset() == record.offset() ? last : null;
    List<RecordReader.ReadRecord> results;
    try {
      results = reader.read(origin, record);
    } catch (SchemaRegistry.RegistryUnavailable down) {
      return new AwaitRegistry(String.valueOf(down.getMessage()));
    }
    List<RoutedChange> changes = new ArrayList<>(results.size());
    for (RecordReader.ReadRecord result : results) {
      if (result instanceof RecordReader.DecodedRecord read) {
        BsonValue formerId = read.formerId();
        if (formerId != null
            && passed == null
            && isSecondLevel
            && source.awaitsStored(read.change().document())) {
          return new Inherit(
              CarriedColumns.keyOf(
                  collection.entry(),
                  formerId,
                  IdentityFields.idOf(read.change().document()),
                  read.position()),
              read.position());
        }
        changes.add(
            read.change().deletes() ? deletion(read) : upsert(origin, record, read, passed));
      } else if (passed == null) {
        RecordReader.DecodedTruncation event = (RecordReader.DecodedTruncation) result;
        return new Truncate(
            new TableTruncation(
                origin.topicHash(),
                origin.partition(),
                event.offset(),
                record.timestamp(),
                event.position()));
      }
    }
    return new RoutedChanges(changes);
  }

  private RoutedChange upsert(
      Origin origin,
      ConsumerRecord<byte[], byte[]> record,
      RecordReader.DecodedRecord read,
      @Nullable Passed passed) {
    byte[] document = read.change().document();
    checkVersion(document);
    int shard = collection.layout().place(document).shard();
    if (passed != null && passed.document() != null) {
      document = UnavailableValues.filled(document, passed.document());
      DocumentLimit.HIGHEST.check(document);
    }
    Change change =
        new Change(record.offset(), document, false, stampOf(origin, record, read), null);
    return collection.tracksIds() && (!read.isAlwaysNew() || collection.entry().reading().rereads())
        ? routed(change, List.of(collection.entry().homeOf(IdentityFields.idOf(document))), true)
        : routed(change, List.of(shard), false);
  }

  private @Nullable SourceStamp stampOf(
      Origin origin, ConsumerRecord<byte[], byte[]> record, RecordReader.DecodedRecord read) {
    boolean mayVanish = policy.compacted() && record.key() != null;
    if (!isSecondLevel
        || read.isAlwaysNew()
        || !(mayVanish || source.isDebezium() || read.position() != null)) {
      return null;
    }
    return new SourceStamp(
        origin.topicHash(),
        origin.partition(),
        record.offset(),
        record.timestamp(),
        hashOf(record.key()),
        read.position());
  }

  private RoutedChange deletion(RecordReader.DecodedRecord read) {
    BsonValue id = IdentityFields.idOf(read.change().document());
    Removal removal = null;
    if (isSecondLevel && (collection.versionPath().isPresent() || read.nextId() != null)) {
      removal =
          new Removal(
              collection.checked(read.version()),
              policy.forgetAt(System.currentTimeMillis()),
              read.nextId() == null
                  ? null
                  : CarriedColumns.keyOf(collection.entry(), id, read.nextId(), read.position()));
    }
    Change change =
        new Change(read.change().offset(), read.change().document(), true, null, removal);
    return routed(change, collection.entry().takersOf(id), collection.tracksIds());
  }

  private RoutedChange routed(Change change, List<Integer> takers, boolean tracked) {
    return new RoutedChange(
        change, isSequenced ? List.of(collection.entry().sequencer()) : takers, tracked);
  }

  private void checkVersion(byte[] document) {
    BsonValue version = collection.versionOf(document);
    if (collection.versionPath().isEmpty() || (version != null && !version.isNull())) return;
    throw SourceFormat.unusable(
        "The record has no '%s', which is the source's version."
            .formatted(collection.versionPath().get()));
  }
}
