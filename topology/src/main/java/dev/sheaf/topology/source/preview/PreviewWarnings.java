package dev.sheaf.topology.source.preview;

import static dev.sheaf.topology.source.SourceTrial.RecordEffect.REJECT;
import static dev.sheaf.topology.source.SourceTrial.RecordEffect.REPLACE;

import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.source.SourceSettings;
import dev.sheaf.topology.source.SourceTrial;
import dev.sheaf.topology.source.SourceTrial.TriedRecord;
import dev.sheaf.topology.source.TopicSample;
import dev.sheaf.topology.source.format.SentTypes;
import dev.sheaf.topology.source.format.ValueShape;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/** Finds what a definition allows, but its author probably does not mean. */
record PreviewWarnings(
    SourceSettings settings,
    TopicSample sample,
    CollectionEntry collection,
    SourceTrial trial,
    boolean mirrorsTable) {
  /** Fewer documents say little of how a shard key would spread them. */
  private static final int MIN_DOCUMENTS = 50;

  private static final int MIN_KEY_VALUES = 10;

  List<String> all() {
    return Stream.of(ofSample(), rejections(), replacements(), types(), dates(), shardKey())
        .flatMap(Optional::stream)
        .toList();
  }

  private Optional<String> ofSample() {
    if (sample.isCutShort()) {
      return Optional.of("Kafka was slow to answer, so the sample has fewer records than usual.");
    }
    return when(
        sample.records().isEmpty(),
        "The topic has no committed records to read, so the suggestions are only defaults.");
  }

  private Optional<String> rejections() {
    return trial.records().stream()
        .filter(tried -> tried.effect() == REJECT)
        .findFirst()
        .map(
            first ->
                "%d of %d records would be rejected. The first: %s"
                    .formatted(trial.count(REJECT), trial.records().size(), first.reason()));
  }

  private Optional<String> replacements() {
    boolean isUnordered =
        collection.requireSource().version() == null
            && variesForAnId((tried, document) -> tried.record().partition());
    // A table's updates are meant to replace their rows.
    long replacing = mirrorsTable && !isUnordered ? replacingOtherRows() : trial.count(REPLACE);
    return when(
        replacing > 0,
        "%d of %d records would replace an earlier record's document, since they have the same id.%s"
            .formatted(
                replacing,
                trial.records().size(),
                isUnordered
                    ? " One id is in several partitions, which have no order among them. Give a"
                        + " 'version', or an old record may win."
                    : ""));
  }

  /**
   * Counts a table's events that have the id of another row, which shows that the id is not unique.
   */
  private long replacingOtherRows() {
    // The id is then the primary key itself.
    if (collection.requireSource().isDebezium() && collection.requireSource().id() == null) {
      return 0;
    }
    Map<ByteKey, TriedRecord> latest = new HashMap<>();
    long count = 0;
    for (TriedRecord tried : trial.records()) {
      if (!tried.stores()) continue;
      boolean replacesOther = false;
      for (byte[] document : tried.documents()) {
        TriedRecord earlier = latest.put(ByteKey.of(IdentityFields.idOf(document)), tried);
        replacesOther |= earlier != null && !isOfSameRow(earlier.record(), tried.record());
      }
      if (replacesOther && tried.effect() == REPLACE) count++;
    }
    return count;
  }

  /** Without keys, only the kind of event tells a row's new state from a new row. */
  private boolean isOfSameRow(
      ConsumerRecord<byte[], byte[]> earlier, ConsumerRecord<byte[], byte[]> later) {
    if (earlier.key() != null && later.key() != null) {
      return Arrays.equals(earlier.key(), later.key());
    }
    return ValueShape.isUpdate(later, settings.registry(), settings.documentLimit().bytes());
  }

  private Optional<String> types() {
    if (!collection.requireSource().mayMirrorTable()) return Optional.empty();
    int maxDocumentBytes = settings.documentLimit().bytes();
    return sample.records().stream()
        .flatMap(
            record ->
                SentTypes.in(
                    collection.requireSource(), record.key(), record.value(), maxDocumentBytes)
                    .stream())
        .findFirst()
        .flatMap(SentTypes::warning);
  }

  /** A pipeline may use a date and then drop it, so its output proves nothing. */
  private Optional<String> dates() {
    List<RawBsonDocument> documents = trial.documents().stream().map(RawBsonDocument::new).toList();
    if (documents.isEmpty() || collection.requireSource().pipeline() != null) {
      return Optional.empty();
    }
    return collection.requireSource().dates().stream()
        .map(FieldPath::parse)
        .filter(path -> documents.stream().noneMatch(document -> has(document, path, 0)))
        .findFirst()
        .map("No record has '%s', which is in the dates. Check its spelling."::formatted);
  }

  private static boolean has(BsonValue value, FieldPath path, int depth) {
    if (depth == path.length()) return true;
    if (value instanceof BsonArray items) {
      return items.stream().anyMatch(item -> has(item, path, depth));
    }
    BsonValue member = value instanceof BsonDocument object ? object.get(path.part(depth)) : null;
    return member != null && has(member, path, depth + 1);
  }

  private Optional<String> shardKey() {
    List<byte[]> documents = trial.documents();
    if (!collection.layout().key().sharded() || documents.isEmpty()) return Optional.empty();
    for (FieldPath path : collection.layout().key().pattern().paths()) {
      if (documents.stream().allMatch(each -> IdentityFields.keyAt(each, path).isNull())) {
        return Optional.of(
            "No record has '%s', which is in the shard key. Check its spelling.".formatted(path));
      }
    }
    if (variesForAnId((tried, document) -> shardKeyOf(document))) {
      return Optional.of(
          "The shard key changes between records of one id. "
              + (collection.requireSource().fixedKey()
                  ? "With 'fixedKey', both documents would stay."
                  : "Each change moves the document, which is slower than an update."));
    }
    long values = documents.stream().map(this::shardKeyOf).distinct().count();
    return when(
        documents.size() >= MIN_DOCUMENTS && values < MIN_KEY_VALUES,
        "The shard key has only %d different %s in %d documents, so few shards would hold them all."
            .formatted(values, values == 1 ? "value" : "values", documents.size()));
  }

  private ByteKey shardKeyOf(byte[] document) {
    return ByteKey.of(
        new BsonArray(
            collection.layout().key().pattern().paths().stream()
                .map(path -> IdentityFields.keyAt(document, path))
                .toList()));
  }

  /** Whether two documents with one id differ in some trait. */
  private boolean variesForAnId(BiFunction<TriedRecord, byte[], Object> traitOf) {
    Map<ByteKey, Object> seen = new HashMap<>();
    for (TriedRecord tried : trial.records()) {
      for (byte[] document : tried.stores() ? tried.documents() : List.<byte[]>of()) {
        Object trait = traitOf.apply(tried, document);
        Object before = seen.put(ByteKey.of(IdentityFields.idOf(document)), trait);
        if (before != null && !before.equals(trait)) return true;
      }
    }
    return false;
  }

  private static Optional<String> when(boolean holds, String warning) {
    return holds ? Optional.of(warning) : Optional.empty();
  }
}
