package dev.sheaf.topology.source.preview;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.source.SourceTrial;
import dev.sheaf.topology.source.TopicSample;
import dev.sheaf.topology.source.format.RecordKey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/**
 * Suggests a source's id, and a shard key that suits it.
 *
 * <p>A record replaces the document with its id, so a wrong id loses data without an error. No
 * sample can prove a field unique: the first readings of a thousand sensors all have different ids.
 * So records replace each other only where the topic itself says that they do: it mirrors a table,
 * it is compacted, it has tombstones, or its records have an {@code _id}. Otherwise every record is
 * kept, and a field that looks unique is only mentioned.
 */
final class IdAdvice {
  private static final Pattern ID_NAME = Pattern.compile("(?i:(.*[_-])?(id|uuid))|.*[a-z0-9]I[dD]");

  /** Of the first record. A key or an id is seldom found further in. */
  private static final int MAX_FIELDS = 100;

  /** As many as {@code analyze} asks of a good shard key. */
  private static final int MIN_KEY_VALUES = 50;

  private static final double MAX_KEY_SHARE = 0.05;

  /** A document as the record has it, and the record's key if that can be read. */
  private record KeyedRow(byte[] document, Optional<RecordKey> key) {
    BsonValue at(String field) {
      return IdentityFields.keyAt(document, FieldPath.parse(field));
    }
  }

  private final TopicSample sample;
  private final SourceSpec source;
  private final boolean mirrorsTable;
  private final Function<BsonValue, SourceTrial> tryId;
  private final boolean hasOwnIds;
  private final List<KeyedRow> rows;
  private final List<String> fields;

  /** {@code tryId} runs the sample under an id, or under the default for BSON null. */
  IdAdvice(
      TopicSample sample,
      SourceSpec source,
      boolean hasFlattenedRows,
      Function<ConsumerRecord<byte[], byte[]>, Optional<RecordKey>> keys,
      Function<BsonValue, SourceTrial> tryId) {
    this.sample = sample;
    this.source = source;
    this.mirrorsTable = source.isDebezium() || (hasFlattenedRows && source.mayMirrorTable());
    this.tryId = tryId;
    SourceTrial byOffset = tryId.apply(new BsonString(SourceSpec.OFFSET));
    SourceTrial asSent = mirrorsTable ? byOffset : tryId.apply(BsonNull.VALUE);
    // By default, a record without an _id gets the one that $offset would give it.
    this.hasOwnIds = !idsIn(byOffset).containsAll(idsIn(asSent));
    this.rows = rowsIn(asSent, keys);
    this.fields =
        rows.stream()
            .limit(1)
            .flatMap(row -> new RawBsonDocument(row.document()).keySet().stream())
            .filter(name -> DateAdvice.canBeNamed(name) && (hasOwnIds || !name.equals("_id")))
            .limit(MAX_FIELDS)
            .toList();
  }

  private static Set<ByteKey> idsIn(SourceTrial trial) {
    return trial.documents().stream().map(IdentityFields::idOf).map(ByteKey::of).collect(toSet());
  }

  private static List<KeyedRow> rowsIn(
      SourceTrial trial, Function<ConsumerRecord<byte[], byte[]>, Optional<RecordKey>> keys) {
    List<KeyedRow> rows = new ArrayList<>();
    for (SourceTrial.TriedRecord tried : trial.records()) {
      if (!tried.stores()) continue;
      Optional<RecordKey> key = keys.apply(tried.record());
      tried.documents().forEach(document -> rows.add(new KeyedRow(document, key)));
    }
    return rows;
  }

  /** The sample's documents, before any is replaced or deleted. */
  List<byte[]> documents() {
    return rows.stream().map(KeyedRow::document).toList();
  }

  /** Whether the records are Debezium's events for a table, flattened or not. */
  boolean mirrorsTable() {
    return mirrorsTable;
  }

  Suggestion id() {
    if (mirrorsTable) return ofTable();
    if (sample.isCompacted() && allHaveKeys()) {
      return byKey(
          "The topic is compacted, so Kafka itself keeps only the last record of each key.");
    }
    Optional<String> unique = uniqueField();
    if (hasTombstones() && allHaveKeys() && (unique.isEmpty() || !keysRepeat())) {
      return byKey("The topic has tombstones, which delete by key.");
    }
    if (hasOwnIds) {
      return Suggestion.none(
          "The records have an _id of their own. A record replaces the document with the same _id.");
    }
    if (rows.isEmpty()) {
      return Suggestion.none(
          "No record could be read. By default, a record without an _id becomes a new document.");
    }
    return Suggestion.of(
        SourceSpec.OFFSET,
        "Every record becomes a new document, so none overwrites another."
            + unique.or(this::keyField).map(IdAdvice::mention).orElse(""));
  }

  private static String mention(String field) {
    return " If a later record with the same '%s' should replace the earlier one, make that the id."
        .formatted(field);
  }

  private Suggestion ofTable() {
    if (!allHaveKeys()) return ofKeylessTable();
    String reason =
        "The record's key is the table's primary key, so the collection mirrors the table.";
    if (source.isDebezium()) return Suggestion.none(reason);
    // A flattened row may lack the marks that make Sheaf look at its key, and a tombstone does.
    return Suggestion.of(usableKeyField().orElse(SourceSpec.KEY), reason);
  }

  /**
   * Keeping every event would store each update as another row, so a column named id is trusted.
   */
  private Suggestion ofKeylessTable() {
    for (String field : fields) {
      if (field.equalsIgnoreCase("id") && isAlwaysSet(field)) {
        return Suggestion.of(
            field,
            ("The events have no keys, but '%s' looks like the table's primary key. If two rows can"
                    + " have the same value in it, give a unique column instead.")
                .formatted(field));
      }
    }
    return Suggestion.of(
        SourceSpec.OFFSET,
        "The events have no keys, so the table has no primary key. Every event becomes a new"
            + " document, and deletes are rejected. To mirror the table, give a unique column.");
  }

  private Suggestion byKey(String evidence) {
    Optional<String> field = usableKeyField();
    if (field.isEmpty() && rejectsRows(SourceSpec.KEY)) {
      return Suggestion.of(
          SourceSpec.OFFSET,
          "A record holds several documents, so its key cannot be their id. Each becomes a new document.");
    }
    return Suggestion.of(
        field.orElse(SourceSpec.KEY),
        evidence
            + field.map(" '%s' holds the key."::formatted).orElse("")
            + " A record replaces the document with the same key.");
  }

  private boolean rejectsRows(String id) {
    return tryId.apply(new BsonString(id)).documents().size() < rows.size();
  }

  /** The field that holds the key, unless a tombstone's key could not name that field's value. */
  private Optional<String> usableKeyField() {
    return keyField()
        .filter(
            field ->
                rows.stream().flatMap(row -> row.key().stream()).noneMatch(RecordKey::isAmbiguous));
  }

  /** The field that has the value of the record's key in every record. */
  private Optional<String> keyField() {
    return fields.stream()
        .filter(field -> rows.stream().allMatch(row -> holdsKey(row, field)))
        .findFirst();
  }

  private static boolean holdsKey(KeyedRow row, String field) {
    BsonValue value = row.at(field);
    if (row.key().isEmpty() || value.isNull() || value.isArray() || value.isDocument()) {
      return false;
    }
    RecordKey key = row.key().get();
    if (key.value() instanceof BsonDocument columns) {
      return columns.size() == 1 && Values.equal(columns.get(field, BsonNull.VALUE), value);
    }
    return Values.equal(key.value(), value) || Values.equal(key.asPrimaryKey(), value);
  }

  /** A field that is named as ids are, and is different in every record. */
  private Optional<String> uniqueField() {
    return fields.stream()
        .filter(ID_NAME.asMatchPredicate())
        .filter(this::isAlwaysSet)
        .filter(field -> countsOf(field).size() == rows.size())
        .findFirst();
  }

  private boolean isAlwaysSet(String field) {
    return rows.stream().noneMatch(row -> row.at(field).isNull());
  }

  private Collection<Long> countsOf(String field) {
    return rows.stream().collect(groupingBy(row -> ByteKey.of(row.at(field)), counting())).values();
  }

  private boolean allHaveKeys() {
    return rows.stream().allMatch(row -> row.key().isPresent());
  }

  private boolean hasTombstones() {
    return sample.records().stream().anyMatch(each -> each.value() == null && each.key() != null);
  }

  /** With a field that is unique, this marks events that are only partitioned by their key. */
  private boolean keysRepeat() {
    return rows.stream().flatMap(row -> row.key().stream()).distinct().count() < rows.size();
  }

  /**
   * A field is suggested only where no record ever updates or deletes a document. A field can
   * change, be left out of an event or be missing from a delete, and {@code _id} cannot.
   */
  Suggestion shardKey(SourceSpec chosen) {
    Optional<String> field =
        SourceSpec.OFFSET.equals(chosen.id()) ? keyField().filter(this::spreads) : Optional.empty();
    String reason =
        field
            .map(
                ("The producer keys its records by '%s', which has many values. A query that names"
                        + " it asks one shard, and no record changes a document.")
                    ::formatted)
            .orElse(
                "Every document has an _id that never changes, so documents spread evenly, and"
                    + " updates and deletes find theirs. You can reshard later.");
    return new Suggestion(new BsonDocument(field.orElse("_id"), new BsonString("hashed")), reason);
  }

  private boolean spreads(String field) {
    Collection<Long> counts = countsOf(field);
    return counts.size() >= MIN_KEY_VALUES
        && Collections.max(counts) <= MAX_KEY_SHARE * rows.size();
  }
}
