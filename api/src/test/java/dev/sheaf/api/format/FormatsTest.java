package dev.sheaf.api.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.topology.cluster.Mark;
import dev.sheaf.topology.cluster.Tokens;
import dev.sheaf.topology.command.Command;
import dev.sheaf.topology.command.Commands;
import dev.sheaf.topology.command.Outcome;
import dev.sheaf.topology.command.RequestId;
import dev.sheaf.topology.definition.Records;
import dev.sheaf.topology.definition.UnreadableFormat;
import dev.sheaf.topology.store.Space;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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
    for (Space each : Space.values()) {
      lines.add("Space." + each + " " + HEX.formatHex(each.key().build()));
    }
    return lines.stream().sorted().toList();
  }

  private static String nameOf(Class<?> type) {
    return type.getCanonicalName().substring(type.getPackageName().length() + 1);
  }

  private static String encode(Object value) {
    return HEX.formatHex(
        value instanceof Command command
            ? Commands.encode(command)
            : Records.encode((Record) value));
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
              ? Commands.decode(bytes)
              : Records.decode(bytes, type);
      assertThat(encode(read)).as(sample[0]).isEqualTo(sample[1]);
    }
  }

  @Test
  void aRequestsIdAndATokenKeepTheirForms() {
    assertThat(HEX.formatHex(new RequestId(1, 2, 3, 4).toBytes()))
        .isEqualTo("0000000000000001" + "0000000000000002" + "0000000000000003" + "00000004");
    assertThat(Tokens.of(List.of(new Mark(11, 5), new Mark(2, 70))).getValue())
        .isEqualTo("1.2-70.11-5");
  }

  @Test
  void aNewerRecordIsRefusedByName() {
    assertThatThrownBy(() -> Records.decode(HEX.parseHex("020500000000"), Outcome.class))
        .isInstanceOf(UnreadableFormat.class)
        .hasMessageContainingAll("Outcome of version 2", "Upgrade");
  }

  /** A tick of version 2, and a command of version 1 that is named Tock. */
  @ParameterizedTest
  @ValueSource(strings = {"02045469636b05000000003c455b1b", "0104546f636b0500000000335e4d8a"})
  void aNewerCommandIsNotSkipped(String hex) {
    assertThatThrownBy(() -> Commands.decode(HEX.parseHex(hex)))
        .isInstanceOf(UnreadableFormat.class)
        .hasMessageContaining("Upgrade");
  }

  @Test
  void aStrayRecordInALogDoesNothing() {
    assertThat(Commands.decode("{\"_id\": 1}".getBytes(UTF_8))).isEqualTo(new Command.Barrier());
    assertThat(Commands.decode(new byte[0])).isEqualTo(new Command.Barrier());
    assertThat(Commands.decode(null)).isEqualTo(new Command.Barrier());
  }
}
