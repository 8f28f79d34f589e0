package dev.sheaf.topology.source;

import static dev.sheaf.topology.source.TestRecords.ORIGIN;
import static dev.sheaf.topology.source.TestRecords.bytes;
import static dev.sheaf.topology.source.TestRecords.deleted;
import static dev.sheaf.topology.source.TestRecords.json;
import static dev.sheaf.topology.source.TestRecords.read;
import static dev.sheaf.topology.source.TestRecords.reader;
import static dev.sheaf.topology.source.TestRecords.record;
import static dev.sheaf.topology.source.TestRecords.spec;
import static dev.sheaf.topology.source.TestRecords.stored;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Documents;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;

class RecordPipelineTest {
  private static final String TO_TEXT =
      "'format': 'debezium', 'id': 'id', 'pipeline': [{'$match': {'open': true}}, {'$set': {'id': {'$concat': ['n', {'$toString': '$id'}]}}}]";

  private static List<BsonDocument> all(
      RecordReader reader, ConsumerRecord<byte[], byte[]> record) {
    return reader.read(ORIGIN, record).stream()
        .map(each -> Documents.treeOf(((RecordReader.DecodedRecord) each).change().document()))
        .toList();
  }

  @Test
  void stagesSeeTheRecordAndItsDates() {
    ConsumerRecord<byte[], byte[]> record =
        record(
            7,
            "k",
            "[{'at': '2024-05-01', 'xs': [1, 2]}, {'at': '1999-01-01', 'xs': [3]}, {'at': 'never'}]");
    record.headers().add("tenant", bytes("acme"));
    RecordReader reader =
        reader(
            spec(
                """
        'dates': ['at'], 'pipeline': [{'$match': {'at': {'$gt': {'$date': '2020-01-01'}}}}, {'$unwind': '$xs'},
          {'$replaceWith': {'x': '$xs', 'by': '$$RECORD.headers.tenant', 'key': '$$RECORD.key'}}]"""));
    assertThat(all(reader, record))
        .containsExactly(
            json("{'_id': 'topic-id-0-000000000000007', 'x': 1, 'by': 'acme', 'key': 'k'}"),
            json("{'_id': 'topic-id-0-000000000000007-0001', 'x': 2, 'by': 'acme', 'key': 'k'}"));
  }

  @Test
  void aDeleteNamesTheIdThatThePipelineGaveItsRow() {
    assertThat(
            stored(TO_TEXT, "{'id': 7}", "{'op': 'c', 'after': {'id': 7, 'open': true}}")
                .get("_id"))
        .isEqualTo(new BsonString("n7"));
    for (String value :
        new String[] {
          "{'op': 'd', 'before': {'id': 7}}", null, "{'op': 'u', 'after': {'id': 7, 'open': false}}"
        }) {
      assertThat(deleted(TO_TEXT, "{'id': 7}", value)).isEqualTo(json("{'_id': 'n7'}"));
    }
    assertThat(
            reader(spec("'pipeline': [{'$match': {'open': true}}]"))
                .read(ORIGIN, record(0, null, "{'_id': 1}")))
        .isEmpty();
  }

  @Test
  void whatCouldGiveWrongDocumentsIsRefused() {
    assertThatThrownBy(
            () ->
                read(
                    TO_TEXT,
                    "{'id': 7}",
                    "{'op': 'u', 'after': {'id': 7, 'open': '__debezium_unavailable_value'}}"))
        .hasMessageContaining("replica identity");
    assertThatThrownBy(() -> read("'id': '$key'", "k", "[{'n': 1}, {'n': 2}]"))
        .hasMessageContaining("2 documents");
    Map.of(
            "{'$limit': 1}",
            "$limit",
            "{'$set': {'a': {'$rand': {}}}}",
            "$rand",
            "{'$set': {'a': '$$NOW'}}",
            "NOW",
            "{'$set': {'a': '$$RECORD.time'}}",
            "timestamp")
        .forEach(
            (stage, cause) ->
                assertThatThrownBy(() -> spec("'pipeline': [" + stage + "]"))
                    .isInstanceOf(Refusal.class)
                    .hasMessageContaining(cause));
  }

  @Test
  void debeziumsMongoEventsKeepTheirIdsTypes() {
    RecordReader reader = reader(spec("'format': 'debezium'"));
    assertThat(all(reader, record(0, "{'id': '7'}", null)))
        .as("before any event has told")
        .containsExactly(json("{'_id': '7'}"), json("{'_id': 7}"));
    assertThat(
            all(
                reader,
                record(
                    1,
                    "{'id': '7'}",
                    "{'op': 'c', 'after': '{\\'_id\\': 7, \\'at\\': {\\'$date\\': 5}}'}")))
        .containsExactly(json("{'_id': 7, 'at': {'$date': 5}}"));
    assertThat(all(reader, record(2, "{'id': '\\'7\\''}", "{'op': 'd'}")))
        .containsExactly(json("{'_id': '7'}"));
    assertThatThrownBy(
            () -> all(reader, record(3, "{'id': '7'}", "{'op': 'u', 'updateDescription': {}}")))
        .hasMessageContaining("capture.mode");
  }
}
