package dev.sheaf.topology.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.source.format.SchemaRegistry;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Reads records that are written as JSON with single quotes. The shard key is {@code user}. */
final class TestRecords {
  static final Origin ORIGIN = new Origin(1, "topic-id", 0, null);

  private TestRecords() {}

  static String wrapped(String fields, String payload) {
    return "{'schema': {'type': 'struct', 'fields': [%s]}, 'payload': %s}"
        .formatted(fields, payload);
  }

  static BsonDocument stored(String source, String key, String value) {
    Change change = read(source, key, value).change();
    assertThat(change.deletes()).isFalse();
    return Documents.treeOf(change.document());
  }

  static BsonDocument deleted(String source, String key, String value) {
    Change change = read(source, key, value).change();
    assertThat(change.deletes()).isTrue();
    return Documents.treeOf(change.document());
  }

  static RecordReader.DecodedRecord read(String source, String key, String value) {
    return read(spec(source), record(0, key, value));
  }

  static RecordReader.DecodedRecord read(SourceSpec source, ConsumerRecord<byte[], byte[]> record) {
    return (RecordReader.DecodedRecord) reader(source).read(ORIGIN, record).get(0);
  }

  static RecordReader reader(SourceSpec source) {
    return reader(source, SchemaRegistry.NONE);
  }

  static RecordReader reader(SourceSpec source, SchemaRegistry registry) {
    return new RecordReader(
        source, List.of(FieldPath.parse("user")), DocumentLimit.HIGHEST, registry);
  }

  static ConsumerRecord<byte[], byte[]> record(long offset, String key, String value) {
    return new ConsumerRecord<>("t", 0, offset, bytes(key), bytes(value));
  }

  static SourceSpec spec(String source) {
    return spec(source, FormatLevel.LATEST);
  }

  static SourceSpec spec(String source, int level) {
    return SourceSpec.parse(json("{'topic': 't', " + source + "}"), level);
  }

  static BsonDocument json(String text) {
    return JsonReader.request(bytes(text), Documents.MAX_BYTES);
  }

  static BsonValue value(String text) {
    return text == null ? null : JsonReader.value(bytes(text));
  }

  static byte[] bytes(String text) {
    return text == null ? null : text.replace('\'', '"').getBytes(UTF_8);
  }
}
