package dev.sheaf.topology.source.preview;

import dev.sheaf.topology.shard.ingest.RejectedRecords;
import dev.sheaf.topology.source.SourceTrial;
import dev.sheaf.topology.source.SourceTrial.RecordEffect;
import dev.sheaf.topology.source.SourceTrial.TriedRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * What a source would make of a topic.
 *
 * @param definition creates the collection: what was given, and the suggestions for the rest
 * @param sampled how many records were tried
 * @param rejected how many of those would be rejected
 * @param records the first that were tried, and then the first rejected ones among the others
 */
public record TopicPreview(
    BsonDocument definition,
    Map<String, Suggestion> suggestions,
    List<String> warnings,
    int sampled,
    long rejected,
    List<PreviewedRecord> records) {
  private static final int FIRST_RECORDS = 20;
  private static final int LATER_REJECTIONS = 5;
  private static final int MAX_SHOWN_BYTES = 32 << 10;

  /**
   * {@code key} and {@code value} are their first bytes, as in a list of rejected records.
   *
   * @param bytes the size of the whole value
   * @param omitted how many more documents it gives than there was room to show
   */
  public record PreviewedRecord(
      int partition,
      long offset,
      @Nullable BsonValue key,
      @Nullable BsonValue value,
      int bytes,
      RecordEffect effect,
      List<BsonDocument> documents,
      int omitted,
      Optional<String> reason) {}

  static TopicPreview of(
      BsonDocument definition,
      Map<String, Suggestion> suggestions,
      List<String> warnings,
      SourceTrial trial) {
    List<TriedRecord> all = trial.records();
    Stream<TriedRecord> laterRejections =
        all.stream()
            .skip(FIRST_RECORDS)
            .filter(tried -> tried.effect() == RecordEffect.REJECT)
            .limit(LATER_REJECTIONS);
    return new TopicPreview(
        definition,
        suggestions,
        warnings,
        all.size(),
        trial.count(RecordEffect.REJECT),
        Stream.concat(all.stream().limit(FIRST_RECORDS), laterRejections)
            .map(TopicPreview::shown)
            .toList());
  }

  private static PreviewedRecord shown(TriedRecord tried) {
    List<BsonDocument> documents = new ArrayList<>();
    int room = MAX_SHOWN_BYTES;
    for (byte[] document : tried.documents()) {
      room -= document.length;
      if (room < 0) break;
      documents.add(new RawBsonDocument(document));
    }
    ConsumerRecord<byte[], byte[]> record = tried.record();
    return new PreviewedRecord(
        record.partition(),
        record.offset(),
        RejectedRecords.startOf(record.key()),
        RejectedRecords.startOf(record.value()),
        Math.max(0, record.serializedValueSize()),
        tried.effect(),
        documents,
        tried.documents().size() - documents.size(),
        Optional.ofNullable(tried.reason()));
  }
}
