package dev.sheaf.api.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.cluster.ConsistencyTokens;
import dev.sheaf.topology.cluster.LogPosition;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandCodec;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.RequestId;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.UnreadableFormat;
import dev.sheaf.topology.store.KeyPrefix;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.bson.json.JsonWriterSettings;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What a release stored must open in every later one, so lines may only be added to records.txt.
 * Each is a record's name and a sample's bytes, a constant's name, or a kind of key and its first
 * byte. The engine's own formats are pinned beside its other tests.
 */
class FormatsTest {
  private static final HexFormat HEX = HexFormat.of();
  private static final Collection<Class<?>> TYPES = StoredTypes.all();

  private static List<String> pinned() throws IOException {
    try (InputStream text = FormatsTest.class.getResourceAsStream("records.txt")) {
      return new String(text.readAllBytes(), UTF_8).lines().toList();
    }
  }

  private static List<String> current() {
    List<String> lines = new ArrayList<>();
    for (Class<?> type : TYPES) {
      if (type.isEnum()) {
        for (Object each : type.getEnumConstants()) {
          lines.add(nameOf(type) + "." + ((Enum<?>) each).name());
        }
      } else {
        lines.add(nameOf(type) + " " + encode(StoredTypes.sampleOf(type)));
      }
    }
    for (KeyPrefix each : KeyPrefix.values()) {
      lines.add("KeyPrefix." + each + " " + HEX.formatHex(each.key().build()));
    }
    return lines.stream().sorted().toList();
  }

  private static String nameOf(Class<?> type) {
    return type.getCanonicalName().substring(type.getPackageName().length() + 1);
  }

  private static String encode(Object value) {
    return HEX.formatHex(
        value instanceof Command command
            ? CommandCodec.encode(command)
            : RecordCodec.encode((Record) value));
  }

  @Test
  void allThatThisReleaseWritesIsPinned() throws IOException {
    List<String> current = current();
    Path all = Files.write(Path.of("target", "records.txt"), current);
    List<String> pinned = pinned();

    assertThat(
            current.stream()
                .filter(line -> !pinned.contains(line))
                .map(line -> line.split(" ", 2)[0]))
        .as("these are new or changed: add their lines from %s", all.toAbsolutePath())
        .isEmpty();
  }

  @Test
  void allThatIsPinnedIsReadWithNothingLost() throws IOException {
    Map<String, Class<?>> types = TYPES.stream().collect(toMap(FormatsTest::nameOf, type -> type));
    List<String> current = current();

    assertThat(pinned()).isNotEmpty();
    for (String line : pinned()) {
      String[] sample = line.split(" ", 2);
      Class<?> type = types.get(sample[0]);
      if (type == null) {
        assertThat(current.contains(line)).as("%s is gone", sample[0]).isTrue();
        continue;
      }
      byte[] bytes = HEX.parseHex(sample[1]);
      Object read =
          Command.class.isAssignableFrom(type)
              ? CommandCodec.decode(bytes)
              : RecordCodec.decode(bytes, type);
      assertThat(encode(read)).as(sample[0]).isEqualTo(sample[1]);
    }
  }

  @Test
  void aRequestsIdAndATokenKeepTheirForms() {
    assertThat(HEX.formatHex(new RequestId(1, 2, 3, 4).toBytes()))
        .isEqualTo("0000000000000001" + "0000000000000002" + "0000000000000003" + "00000004");
    assertThat(ConsistencyTokens.of(List.of(new LogPosition(11, 5), new LogPosition(2, 70))))
        .isEqualTo("1.2-70.11-5");
  }

  @Test
  void aNewerRecordIsRefusedByName() {
    assertThatThrownBy(() -> RecordCodec.decode(HEX.parseHex("7f0500000000"), Outcome.class))
        .isInstanceOf(UnreadableFormat.class)
        .hasMessageContainingAll("Outcome of format level 127", "Upgrade");
  }

  @Test
  void everyStoredComponentHasAnExplicitTag() throws NoSuchFieldException {
    for (Class<?> type : TYPES) {
      if (!type.isRecord()) continue;
      for (RecordComponent each : type.getRecordComponents()) {
        assertThat(type.getDeclaredField(each.getName()).getAnnotation(BsonProperty.class))
            .as("%s.%s", nameOf(type), each.getName())
            .isNotNull();
      }
    }
  }

  /** A field is added to each document in turn, but for those that hold a user's own fields. */
  @Test
  void noRecordDropsAFieldThatItDoesNotKnow() {
    for (Class<?> type : TYPES) {
      if (!type.isRecord()) continue;
      BsonDocument sample = bsonOf(StoredTypes.sampleOf(type));
      for (BsonDocument part : documentsIn(sample)) {
        part.put("newer", BsonBoolean.TRUE);
        try {
          Object read = RecordCodec.decodeFrom(Documents.bytesOf(sample), 0, type);
          assertThat(bsonOf(read).toJson()).as(nameOf(type)).contains("newer");
        } catch (UnreadableFormat stopped) {
          assertThat(stopped).hasMessageContaining("Upgrade");
        }
        part.remove("newer");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "json, thrift",
    "WAITING, NAPPING",
    "running, paused",
    "'\"version\": 1', '\"version\": 2'"
  })
  void aValueThatThisReleaseDoesNotKnowStopsItsReader(String known, String newer) {
    Class<?> type = known.equals("running") ? Operation.class : CollectionEntry.class;
    String sample =
        bsonOf(StoredTypes.sampleOf(type))
            .toJson(
                JsonWriterSettings.builder()
                    .int64Converter((number, out) -> out.writeRaw("NumberLong(" + number + ")"))
                    .build());
    assertThat(RecordCodec.decodeFrom(Documents.bytesOf(BsonDocument.parse(sample)), 0, type))
        .isNotNull();
    byte[] changed = Documents.bytesOf(BsonDocument.parse(sample.replace(known, newer)));
    assertThatThrownBy(() -> RecordCodec.decodeFrom(changed, 0, type))
        .isInstanceOf(UnreadableFormat.class);
  }

  @Test
  void aRaisedPlanStartsWithItsLevelSoThatAnOlderReleaseStopsAtIt() {
    assertThat(RecordCodec.encode(ClusterPlan.first(1))[0]).isEqualTo((byte) 1);
    assertThat(RecordCodec.encode(ClusterPlan.first(1).atLeast(2))[0]).isEqualTo((byte) 2);
  }

  private static BsonDocument bsonOf(Object record) {
    return new RawBsonDocument(RecordCodec.encodeAfter(new byte[0], record).toByteArray())
        .decode(new BsonDocumentCodec());
  }

  private static List<BsonDocument> documentsIn(BsonValue value) {
    List<BsonDocument> found = new ArrayList<>();
    if (value instanceof BsonDocument document) {
      found.add(document);
      document.values().forEach(each -> found.addAll(documentsIn(each)));
    } else if (value instanceof BsonArray items) {
      items.forEach(each -> found.addAll(documentsIn(each)));
    }
    return found;
  }

  @ParameterizedTest
  @CsvSource({"127, Tick", "1, Tock"})
  void aNewerCommandIsNotSkipped(byte level, String tag) {
    ByteBuffer record =
        ByteBuffer.allocate(15)
            .put(level)
            .put((byte) 4)
            .put(tag.getBytes(UTF_8))
            .put(HEX.parseHex("0500000000"));
    CRC32C checksum = new CRC32C();
    checksum.update(record.array(), 0, record.position());
    assertThatThrownBy(() -> CommandCodec.decode(record.putInt((int) checksum.getValue()).array()))
        .isInstanceOf(UnreadableFormat.class)
        .hasMessageContaining("Upgrade");
  }

  @Test
  void aStrayRecordInALogDoesNothing() {
    assertThat(CommandCodec.decode("{\"_id\": 1}".getBytes(UTF_8)))
        .isEqualTo(new Command.Barrier());
    assertThat(CommandCodec.decode(new byte[0])).isEqualTo(new Command.Barrier());
    assertThat(CommandCodec.decode(null)).isEqualTo(new Command.Barrier());
  }
}
