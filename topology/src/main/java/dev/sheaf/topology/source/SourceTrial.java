package dev.sheaf.topology.source;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.store.CollectionMetadata;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * What a collection's source would do with a sample's records. They pass through the {@link
 * RecordRouter} that a running source uses, but reach no shard. So what only a shard can tell, such
 * as a duplicate in a unique index or an outdated version, is not found.
 */
public record SourceTrial(List<TriedRecord> records) {
  /** A pipeline can make much of little, so the records after so much output are not tried. */
  public static final int MAX_OUTPUT_BYTES = 4 << 20;

  public enum RecordEffect {
    STORE,
    /** Stores a document whose id an earlier record of the sample had. */
    REPLACE,
    DELETE,
    TRUNCATE,
    /** Such as a record that the pipeline filters out. */
    NONE,
    REJECT
  }

  /**
   * @param documents as they would be stored, or with only their {@code _id} for a delete
   * @param reason why it would be rejected
   */
  public record TriedRecord(
      ConsumerRecord<byte[], byte[]> record,
      RecordEffect effect,
      List<byte[]> documents,
      @Nullable String reason) {
    public boolean stores() {
      return effect == RecordEffect.STORE || effect == RecordEffect.REPLACE;
    }
  }

  public static SourceTrial run(
      SourceSettings settings, CollectionEntry collection, TopicSample sample, Deadline deadline) {
    RecordRouter router =
        new RecordRouter(
            new CollectionMetadata(collection),
            settings,
            TopicPolicy.UNKNOWN,
            settings.isSecondLevel());
    String topicId = sample.topic().topicId().toString();
    List<TriedRecord> tried = new ArrayList<>();
    Set<ByteKey> stored = new HashSet<>();
    long bytes = 0;
    for (ConsumerRecord<byte[], byte[]> record : sample.records()) {
      deadline.check();
      TriedRecord one =
          attempt(router, Origin.of(collection, topicId, record.partition()), record, stored);
      tried.add(one);
      bytes += one.documents().stream().mapToLong(document -> document.length).sum();
      if (bytes > MAX_OUTPUT_BYTES) break;
    }
    return new SourceTrial(tried);
  }

  private static TriedRecord attempt(
      RecordRouter router,
      Origin origin,
      ConsumerRecord<byte[], byte[]> record,
      Set<ByteKey> stored) {
    RecordRouter.Decoded decoded;
    try {
      decoded = router.decode(origin, record, null);
      if (decoded instanceof RecordRouter.Inherit) {
        decoded = router.decode(origin, record, new RecordRouter.Passed(record.offset(), null));
      }
    } catch (Refusal unusable) {
      return new TriedRecord(record, RecordEffect.REJECT, List.of(), unusable.detail());
    }
    if (decoded instanceof RecordRouter.AwaitRegistry down) {
      throw new Refusal(ErrorCode.REGISTRY_UNAVAILABLE, down.reason());
    }
    if (!(decoded instanceof RecordRouter.RoutedChanges routed)) {
      stored.clear();
      return new TriedRecord(record, RecordEffect.TRUNCATE, List.of(), null);
    }
    List<Change> changes =
        routed.changes().stream().map(RecordRouter.RoutedChange::change).toList();
    return new TriedRecord(
        record, apply(changes, stored), changes.stream().map(Change::document).toList(), null);
  }

  private static RecordEffect apply(List<Change> changes, Set<ByteKey> stored) {
    RecordEffect effect = changes.isEmpty() ? RecordEffect.NONE : RecordEffect.STORE;
    for (Change change : changes) {
      ByteKey id = ByteKey.of(IdentityFields.idOf(change.document()));
      if (change.deletes()) {
        stored.remove(id);
        effect = RecordEffect.DELETE;
      } else if (!stored.add(id)) {
        effect = RecordEffect.REPLACE;
      }
    }
    return effect;
  }

  public long count(RecordEffect effect) {
    return records.stream().filter(each -> each.effect() == effect).count();
  }

  /** Every document that is stored, even if a later record replaces it. */
  public List<byte[]> documents() {
    return records.stream()
        .filter(TriedRecord::stores)
        .flatMap(each -> each.documents().stream())
        .toList();
  }
}
