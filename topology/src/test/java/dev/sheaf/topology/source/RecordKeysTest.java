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
import static dev.sheaf.topology.source.TestRecords.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.SourceSpec;
import java.util.HexFormat;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.IntegerSerializer;
import org.apache.kafka.common.serialization.LongSerializer;
import org.apache.kafka.common.serialization.UUIDSerializer;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordKeysTest {
  private static final String DEBEZIUM = "'format': 'debezium'";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'id': 7}                                            | 7
          {'b': 1, 'a': 'x'}                                   | {'b': 1, 'a': 'x'}
          {'schema': null, 'payload': {'id': 'x'}}             | 'x'
          {'schema': {'type': 'int32'}, 'payload': 7}          | 7
          7                                                    | 7
          '7'                                                  | '7'
          007                                                  | '007'
          {'schema': {'type': 'struct', 'fields': [{'field': 'd', 'name': 'io.debezium.time.Date'}]}, 'payload': {'d': 0}} | {'$date': 0}
          {'schema': {'type': 'struct', 'fields': [{'field': 't', 'name': 'io.debezium.time.MicroTime'}]}, 'payload': {'t': 1}} | 1
          """)
  void debeziumsDefaultIdIsTheSameInEveryEventOfARow(String key, String id) {
    BsonDocument alone = json("{'_id': %s}".formatted(id));
    String update = "{'op': 'u', 'after': {'_id': 'column', 'n': 1}}";

    assertThat(stored(DEBEZIUM, key, update)).isEqualTo(json("{'_id': %s, 'n': 1}".formatted(id)));
    assertThat(read(DEBEZIUM, key, update).isAlwaysNew()).isFalse();
    assertThat(deleted(DEBEZIUM, key, "{'op': 'd', 'before': {'_id': 0}}")).isEqualTo(alone);
    assertThat(deleted(DEBEZIUM, key, null)).isEqualTo(alone);
  }

  @Test
  void withoutAKeyOrAnIdAnEventIsRejectedWithTheCure() {
    assertThatThrownBy(() -> read(DEBEZIUM, null, "{'op': 'c', 'after': {'id': 1}}"))
        .hasMessageContainingAll("no key", "primary key", "'id'");
    assertThatThrownBy(() -> read(DEBEZIUM, "{'id': null}", "{'op': 'c', 'after': {}}"))
        .hasMessageContaining("'id' is null");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'id': 'id'                          | {'other': 1, 'id': 7}       | 7
          'id': 'a.b'                         | {'a': {'b': 'x'}}           | 'x'
          'id': 'a.b'                         | abc                         | 'abc'
          'id': 'id'                          | '7'                         | '7'
          'id': 'id', 'keyFormat': 'int'      | AAAA                        | 1094795585
          'id': 'at', 'dates': {'at': 'days'} | {'at': 1}                   | {'$date': 86400000}
          'format': 'json'                    | {'_id': 7}                  | 7
          'format': 'json'                    | {'$oid': '650000000000000000000001'} | {'$oid': '650000000000000000000001'}
          'format': 'connect', 'id': 'id'     | {'schema': {'type': 'int32'}, 'payload': 7} | 7
          'format': 'debezium', 'id': 'id'    | {'id': 7}                   | 7
          'format': 'debezium', 'id': '$key'  | {'id': 7}                   | {'id': 7}
          """)
  void aTombstoneDeletesByItsKey(String source, String key, String id) {
    assertThat(deleted(source, key, null)).isEqualTo(json("{'_id': %s}".formatted(id)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'id': 'id'       | 7                        | whether 'id' is a string
          'format': 'json' | -1.5                     | whether '_id' is a string
          'id': 'id'       | 650000000000000000000001 | whether 'id' is a string
          'id': 'id'       | Struct{id=7}             | whether 'id' is a string
          'id': 'id'       | {'pk': 7}                | has no 'id'
          'id': 'id'       |                          | no key
          'id': '$offset'  | abc                      | $offset
          """)
  void aTombstoneThatNamesNoIdForSureIsRejected(String source, String key, String reason) {
    assertThatThrownBy(() -> read(source, key, null))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining(reason);
  }

  @Test
  void aTombstoneDoesNothingOnlyRightAfterItsDelete() {
    RecordReader reader = reader(spec(DEBEZIUM + ", 'id': 'sku'"));
    String delete = "{'op': 'd', 'before': {'pk': 1, 'sku': 'a'}}";
    Origin other = new Origin(1, "topic-id", 1, null);

    assertThat(reader.read(ORIGIN, record(0, "{'pk': 1}", delete))).hasSize(1);
    assertThat(reader.read(other, record(0, "{'pk': 2}", delete))).hasSize(1);
    assertThat(reader.read(ORIGIN, record(1, "{'pk': 1}", null))).isEmpty();
    assertThatThrownBy(() -> reader.read(other, record(1, "{'pk': 3}", null)))
        .hasMessageContaining("has no 'sku'");
    assertThatThrownBy(() -> reader.read(ORIGIN, record(2, "{'pk': 1}", null)))
        .hasMessageContaining("has no 'sku'");
  }

  @Test
  void keysAreReadAsKafkasSerializersWriteThem() {
    UUID uuid = UUID.fromString("123e4567-e89b-12d3-a456-426614174000");
    BsonValue text = new BsonString(uuid.toString());
    try (var longs = new LongSerializer();
        var ints = new IntegerSerializer();
        var uuids = new UUIDSerializer()) {
      assertThat(idOf("long", longs.serialize("t", -(1L << 40))))
          .isEqualTo(value("-1099511627776"));
      assertThat(idOf("int", ints.serialize("t", 300))).isEqualTo(value("300"));
      assertThat(idOf("uuid", uuids.serialize("t", uuid))).isEqualTo(text);
    }
    assertThat(idOf("uuid", HexFormat.of().parseHex(uuid.toString().replace("-", ""))))
        .isEqualTo(text);
    assertThat(idOf("bytes", new byte[] {0, -1}).asBinary().getData()).containsExactly(0, -1);
    assertThatThrownBy(() -> idOf("long", new byte[4]))
        .hasMessageContainingAll("keyFormat", "4 bytes");
  }

  @ParameterizedTest
  @CsvSource({"0000000000000007, long", "00000000000000c8, long", "0000012c, int", "610a, bytes"})
  void aKeyThatIsNotTextIsRejectedOnlyWhereItIsTheId(String hex, String likely) {
    ConsumerRecord<byte[], byte[]> record = keyed(HexFormat.of().parseHex(hex));

    assertThatThrownBy(() -> read(spec("'id': '$key'"), record))
        .hasMessageContainingAll("keyFormat", likely);
    assertThat(IdentityFields.idOf(read(spec("'id': 'n'"), record).change().document()))
        .isEqualTo(value("1"));
  }

  @Test
  void anObjectOverSeveralLinesIsText() {
    assertThat(deleted("'id': '$key'", "{\n\t'a': 1\n}", null))
        .isEqualTo(json("{'_id': {'a': 1}}"));
  }

  private static BsonValue idOf(String keyFormat, byte[] key) {
    SourceSpec source = spec("'id': '$key', 'keyFormat': '%s'".formatted(keyFormat));
    return IdentityFields.idOf(read(source, keyed(key)).change().document());
  }

  private static ConsumerRecord<byte[], byte[]> keyed(byte[] key) {
    return new ConsumerRecord<>("t", 0, 0, key, bytes("{'n': 1}"));
  }
}
