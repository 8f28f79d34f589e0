package dev.sheaf.topology.source.preview;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.metadata.CollectionDefinitions;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.KeyFormat;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.source.SourceSettings;
import dev.sheaf.topology.source.SourceStarts;
import dev.sheaf.topology.source.SourceTrial;
import dev.sheaf.topology.source.TopicSample;
import dev.sheaf.topology.source.format.KeyReader;
import dev.sheaf.topology.source.format.RecordKey;
import dev.sheaf.topology.source.format.ValueShape;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Completes a collection's definition from a sample of its topic. The settings are settled one by
 * one, and each suggestion rests on those before it. So a user who gives another format gets an id
 * and dates that suit that format.
 */
final class SourceAdvisor {
  private final SourceSettings settings;
  private final TopicSample sample;
  private final Deadline deadline;
  private final BsonDocument definition;
  private final BsonDocument source;
  private final Map<String, Suggestion> suggestions = new LinkedHashMap<>();

  SourceAdvisor(
      SourceSettings settings, TopicSample sample, BsonDocument given, Deadline deadline) {
    this.settings = settings;
    this.sample = sample;
    this.deadline = deadline;
    this.source = new BsonDocument("topic", new BsonString(sample.topic().name()));
    Documents.forEach(given.getDocument("source", new BsonDocument()), source::putIfAbsent);
    this.definition = Documents.shallowCopy(given).append("source", source);
  }

  TopicPreview preview() {
    Map<ValueShape, Long> shapes = shapes();
    settle(source, "format", format(shapes));
    settle(source, "keyFormat", keyFormat());
    KeyReader reader = keyReader("format", "keyFormat");
    IdAdvice ids =
        new IdAdvice(
            sample,
            spec("format"),
            shapes.containsKey(ValueShape.FLATTENED),
            record -> keyOf(record, reader),
            this::tryId);
    settle(source, "id", ids.id());
    SourceSpec chosen = spec("format", "id");
    settle(source, "dates", DateAdvice.suggest(ids.documents(), chosen.idPath()));
    settle(definition, "shardKey", ids.shardKey(chosen));

    source.values().removeIf(BsonValue::isNull);
    definition.values().removeIf(BsonValue::isNull);
    CollectionEntry collection = define(definition);
    SourceTrial trial = SourceTrial.run(settings, collection, sample, deadline);
    List<String> warnings =
        new PreviewWarnings(settings, sample, collection, trial, ids.mirrorsTable()).all();
    return TopicPreview.of(definition, suggestions, warnings, trial);
  }

  /** What the user gave stands, and null there stands for leaving the setting out. */
  private void settle(BsonDocument owner, String setting, Suggestion suggestion) {
    suggestions.put(setting, suggestion);
    owner.putIfAbsent(setting, suggestion.value());
  }

  private Map<ValueShape, Long> shapes() {
    List<ValueShape> shapes = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> record : sample.records()) {
      deadline.check();
      ValueShape.of(record, settings.registry(), settings.documentLimit().bytes())
          .ifPresent(shapes::add);
    }
    return shapes.stream().collect(groupingBy(shape -> shape, TreeMap::new, counting()));
  }

  private Suggestion format(Map<ValueShape, Long> shapes) {
    long values = sample.records().stream().filter(record -> record.value() != null).count();
    if (shapes.isEmpty()) {
      return Suggestion.of(
          SourceSpec.JSON,
          values == 0
              ? "No record has a value to judge by, so this is the default."
              : "No format can read these records, so this is the default.");
    }
    // Flattening may mark only the deletes, and 'json' would store those as rows.
    ValueShape shape =
        shapes.containsKey(ValueShape.FLATTENED) && !shapes.containsKey(ValueShape.DEBEZIUM)
            ? ValueShape.FLATTENED
            : shapes.entrySet().stream().max(Map.Entry.comparingByValue()).orElseThrow().getKey();
    long fitting = shapes.getOrDefault(shape, 0L);
    String which =
        fitting == values ? "The records" : "%d of %d records".formatted(fitting, values);
    return Suggestion.of(shape.format(), which + " " + shape.evidence() + ".");
  }

  private Suggestion keyFormat() {
    KeyReader asText = keyReader("format");
    List<ConsumerRecord<byte[], byte[]>> keyed =
        sample.records().stream().filter(record -> record.key() != null).toList();
    if (keyed.isEmpty()) return Suggestion.none("No record has a key.");
    long unread = keyed.stream().filter(record -> keyOf(record, asText).isEmpty()).count();
    List<Integer> lengths = keyed.stream().map(record -> record.key().length).distinct().toList();
    // Some numbers look like text, so with keys of one length a single binary one decides.
    Optional<KeyFormat> sized =
        lengths.size() == 1 && unread > 0 ? KeyReader.ofLength(lengths.get(0)) : Optional.empty();
    if (sized.isPresent()) {
      return Suggestion.of(
          sized.get().toString(),
          "The keys are not text, and each has %d bytes.".formatted(lengths.get(0)));
    }
    return 2 * unread > keyed.size()
        ? Suggestion.of(KeyFormat.BYTES.toString(), "The keys are not text.")
        : Suggestion.none("The keys are text, or name their schema.");
  }

  private Optional<RecordKey> keyOf(ConsumerRecord<byte[], byte[]> record, KeyReader reader) {
    deadline.check();
    try {
      return Optional.ofNullable(record.key()).map(key -> reader.read(key, record.headers()));
    } catch (Refusal unreadable) {
      return Optional.empty();
    }
  }

  private KeyReader keyReader(String... kept) {
    return new KeyReader(spec(kept), settings.registry(), settings.documentLimit().bytes());
  }

  /** Tries an id without dates or a shard key, which are yet to be settled. */
  private SourceTrial tryId(BsonValue id) {
    BsonDocument tried = only("format", "keyFormat", "pipeline").append("id", id);
    return SourceTrial.run(settings, define(new BsonDocument("source", tried)), sample, deadline);
  }

  private SourceSpec spec(String... kept) {
    return define(new BsonDocument("source", only(kept))).requireSource();
  }

  private BsonDocument only(String... kept) {
    BsonDocument part = new BsonDocument("topic", source.get("topic"));
    for (String setting : kept) {
      if (source.containsKey(setting)) part.put(setting, source.get(setting));
    }
    return part;
  }

  /** Refuses what creating the collection would refuse. */
  private CollectionEntry define(BsonDocument asked) {
    CollectionEntry collection =
        CollectionDefinitions.define(0, "preview", asked, settings.catalog().plan());
    new SourceStarts(settings).check(collection.requireSource());
    return collection;
  }
}
