package dev.sheaf.topology.source;

import static dev.sheaf.topology.source.TestRecords.ORIGIN;
import static dev.sheaf.topology.source.TestRecords.bytes;
import static dev.sheaf.topology.source.TestRecords.json;
import static dev.sheaf.topology.source.TestRecords.reader;
import static dev.sheaf.topology.source.TestRecords.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.CodedOutputStream;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.DocumentValidator;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.source.format.SchemaRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** No registry server installs with the build, so these read schemas from a mock of its API. */
class SchemaFormatsTest {
  private static final String PLACE =
      "{'type': 'record', 'name': 'Place', 'namespace': 'geo', 'fields': [{'name': 'city', 'type': 'string'}]}";
  private static final String TRIP =
      """
      {'type': 'record', 'name': 'Trip', 'fields': [
        {'name': '_id', 'type': {'type': 'long', 'logicalType': 'timestamp-micros'}}, {'name': 'to', 'type': ['null', 'geo.Place']},
        {'name': 'fare', 'type': {'type': 'bytes', 'logicalType': 'decimal', 'precision': 6, 'scale': 2}},
        {'name': 'day', 'type': {'type': 'int', 'logicalType': 'date'}}, {'name': 'mode', 'type': {'type': 'enum', 'name': 'Mode', 'symbols': ['BUS', 'RAIL']}},
        {'name': 'tags', 'type': {'type': 'map', 'values': {'type': 'array', 'items': 'float'}}}, {'name': 'next', 'type': ['null', 'Trip']}]}""";
  private static final String ENVELOPE =
      """
      {'type': 'record', 'name': 'Envelope', 'fields': [
        {'name': 'before', 'type': ['null', {'type': 'record', 'name': 'Value', 'fields': [{'name': 'id', 'type': 'int'}, {'name': 'v', 'type': 'int', 'default': 1},
          {'name': 'at', 'type': {'type': 'long', 'connect.name': 'io.debezium.time.MicroTimestamp'}}]}]},
        {'name': 'after', 'type': ['null', 'Value']}, {'name': 'op', 'type': 'string'}]}""";

  private MockRegistry mock;
  private SchemaRegistry registry;

  @BeforeEach
  void start() throws IOException {
    mock = new MockRegistry();
    registry = new SchemaRegistry(mock.settings());
  }

  @AfterEach
  void stop() {
    mock.close();
  }

  private static byte[] avro(String value, String... schemas) throws IOException {
    Schema.Parser parser = new Schema.Parser();
    Schema schema =
        Stream.of(schemas)
            .map(each -> parser.parse(each.replace('\'', '"')))
            .reduce((first, last) -> last)
            .orElseThrow();
    Object datum =
        new GenericDatumReader<>(schema)
            .read(null, DecoderFactory.get().jsonDecoder(schema, value.replace('\'', '"')));
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    new GenericDatumWriter<>(schema)
        .write(datum, EncoderFactory.get().directBinaryEncoder(out, null));
    return out.toByteArray();
  }

  private RecordReader.DecodedRecord decode(String source, byte[] key, byte[] value) {
    return (RecordReader.DecodedRecord)
        reader(spec(source), registry)
            .read(ORIGIN, new ConsumerRecord<>("t", 0, 0, key, value))
            .get(0);
  }

  private BsonDocument documentOf(String source, byte[] key, byte[] value) {
    return Documents.treeOf(decode(source, key, value).change().document());
  }

  private byte[] trip() throws IOException {
    mock.add("geo/Place", "AVRO", PLACE);
    return MockRegistry.framed(
        mock.add("trips", "AVRO", TRIP, "geo/Place"),
        avro(
            "{'_id': 1500, 'to': {'geo.Place': {'city': '부산'}}, 'fare': '\\u0007\\u00c6', 'day': -1, 'mode': 'RAIL', 'tags': {'a': [1.5]}, 'next': null}",
            PLACE,
            TRIP));
  }

  @Test
  void avroKeepsItsTypesAndAnIdKeepsItsMicroseconds() throws IOException {
    assertThat(documentOf("'format': 'avro'", null, trip()))
        .isEqualTo(
            json(
                """
        {'_id': {'$numberLong': '1500'}, 'to': {'city': '부산'}, 'fare': {'$numberDecimal': '19.90'}, 'day': {'$date': -86400000},
         'mode': 'RAIL', 'tags': {'a': [1.5]}, 'next': null}"""));
  }

  @Test
  void anyDamageToAvroIsARejectionOrAnotherDocument() throws IOException {
    byte[] whole = trip();
    Random random = new Random(1);
    int rejected = 0;
    for (int round = 0; round < 3_000; round++) {
      byte[] damaged = Arrays.copyOf(whole, 5 + random.nextInt(whole.length));
      for (int at = 5; at < damaged.length; at += 1 + random.nextInt(12)) {
        damaged[at] = (byte) random.nextInt();
      }
      try {
        DocumentValidator.check(decode("'format': 'avro'", null, damaged).change().document());
      } catch (Refusal unfit) {
        rejected++;
      }
    }
    assertThat(rejected).isGreaterThan(2_500);
  }

  @Test
  void debeziumOverAvroTypesItsRowsAndDoubtsADefault() throws IOException {
    int id = mock.add("rows", "AVRO", ENVELOPE);
    byte[] key = MockRegistry.framed(mock.add("keys", "AVRO", "{'type': 'int'}"), new byte[] {14});
    String source = "'format': 'debezium', 'version': 'v'";
    assertThat(
            documentOf(
                source,
                key,
                MockRegistry.framed(
                    id,
                    avro(
                        "{'before': null, 'after': {'Value': {'id': 7, 'v': 2, 'at': 2999}}, 'op': 'c'}",
                        ENVELOPE))))
        .isEqualTo(json("{'_id': 7, 'id': 7, 'v': 2, 'at': {'$date': 2}}"));
    for (int version : List.of(1, 2)) {
      var delete =
          decode(
              source,
              key,
              MockRegistry.framed(
                  id,
                  avro(
                      "{'before': {'Value': {'id': 7, 'v': %d, 'at': 0}}, 'after': null, 'op': 'd'}"
                          .formatted(version),
                      ENVELOPE)));
      assertThat(delete.change().deletes()).isTrue();
      assertThat(delete.version()).isEqualTo(version == 1 ? null : new BsonInt32(2));
    }
  }

  @Test
  void protobufIsReadFromItsTextWithImportsAndDefaults() throws IOException {
    mock.add(
        "a/b.proto", "PROTOBUF", "syntax = 'proto3'; package a; enum Kind { NONE = 0; SOME = 1; }");
    int id =
        mock.add(
            "m",
            "PROTOBUF",
            """
        syntax = 'proto3'; import 'a/b.proto'; import 'confluent/meta.proto'; import 'confluent/type/decimal.proto';
        message First { int32 unused = 1; }
        message Second {
          map<int32, string> steps = 9;
          message Inner { uint64 _id = 1; a.Kind kind = 2; optional int32 rating = 3; int32 qty = 4; confluent.type.Decimal price = 5; repeated sint32 more = 7;
            int64 at = 6 [(confluent.field_meta) = {params: [{key: 'connect.name', value: 'io.debezium.time.MicroTimestamp'}]}]; }
        }""",
            "a/b.proto");
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    CodedOutputStream out = CodedOutputStream.newInstance(bytes);
    for (int index : List.of(2, 1, 0)) out.writeSInt32NoTag(index);
    out.writeUInt64(1, -1);
    out.writeEnum(2, 5);
    out.writeByteArray(5, new byte[] {10, 1, 25, 24, 1});
    out.writeInt64(6, 5_000);
    out.flush();
    assertThat(
            documentOf("'format': 'protobuf'", null, MockRegistry.framed(id, bytes.toByteArray())))
        .isEqualTo(
            json(
                """
        {'_id': {'$numberDecimal': '18446744073709551615'}, 'kind': 5, 'qty': 0, 'price': {'$numberDecimal': '2.5'}, 'at': {'$date': 5}, 'more': []}"""));
    assertThatThrownBy(
            () -> decode("'format': 'protobuf'", null, MockRegistry.framed(id, new byte[] {8, 1})))
        .hasMessageContaining("lack the indexes");
  }

  @Test
  void jsonSchemaNeedsNoRegistryButGivesDebeziumItsTypes() {
    int id =
        mock.add(
            "j",
            "JSON",
            """
        {'properties': {'after': {'oneOf': [{'type': 'null'}, {'$ref': '#/definitions/Row'}]}},
         'definitions': {'Row': {'properties': {'day': {'type': 'integer', 'title': 'io.debezium.time.Date'}}}}}""");
    byte[] value = MockRegistry.framed(id, bytes("{'op': 'c', 'after': {'day': 1}}"));
    assertThat(
            documentOf("'format': 'debezium'", MockRegistry.framed(id, bytes("{'id': 3}")), value))
        .isEqualTo(json("{'_id': 3, 'day': {'$date': 86400000}}"));
    mock.failWith(503);
    assertThat(documentOf("'id': 'op'", null, MockRegistry.framed(99, bytes("{'op': 'c'}"))))
        .isEqualTo(json("{'_id': 'c', 'op': 'c'}"));
  }

  @Test
  void onlyAnIdThatTheRegistryDoesNotKnowIsTheRecordsFault() throws IOException {
    byte[] trip = trip();
    assertThatThrownBy(() -> decode("'format': 'avro'", null, MockRegistry.framed(99, new byte[1])))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("/schemas/ids/99");
    for (int status : List.of(404, 500)) {
      mock.failWith(status);
      assertThatThrownBy(() -> decode("'format': 'avro'", null, trip))
          .isInstanceOf(SchemaRegistry.RegistryUnavailable.class);
    }
    registry = new SchemaRegistry(mock.settings("mistaken"));
    assertThatThrownBy(() -> decode("'format': 'avro'", null, trip))
        .isInstanceOf(SchemaRegistry.RegistryUnavailable.class)
        .hasMessageContaining("credentials")
        .hasMessageNotContaining("mistaken");
    registry = SchemaRegistry.NONE;
    assertThatThrownBy(() -> decode("'format': 'json'", null, trip))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("--schema-registry");
  }
}
