package dev.sheaf.topology.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.topology.definition.Operation;
import dev.sheaf.topology.definition.Records;
import dev.sheaf.topology.machine.IdMemory;
import dev.sheaf.topology.machine.Rejections;
import dev.sheaf.topology.machine.SourceChanges;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.State;
import dev.sheaf.topology.write.Pick;
import dev.sheaf.topology.write.Ticket;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/**
 * What a release stored must open in every later one, so these names and bytes may only be added
 * to.
 */
class FormatsTest {
  private static final List<Class<?>> STORED =
      List.of(
          Command.class,
          CatalogCommand.Created.class,
          CatalogCommand.IdLease.class,
          CatalogCommand.Started.class,
          WriteCommand.Inserted.class,
          WriteCommand.Transacted.class,
          Outcome.class,
          Operation.class,
          Ticket.class,
          Pick.Choice.class,
          IdMemory.Remembered.class,
          Rejections.Rejected.class,
          SourceChanges.Ledger.class,
          LocalCopy.Status.class,
          State.Applied.class,
          State.Count.class,
          State.Walked.class);

  @Test
  void theStoredRecordsKeepTheirNamesAndTypes() throws IOException {
    Set<String> shapes = new TreeSet<>();
    STORED.forEach(type -> collect(type, shapes));

    try (InputStream pinned = getClass().getResourceAsStream("records.txt")) {
      assertThat(String.join("\n", shapes))
          .isEqualTo(new String(pinned.readAllBytes(), UTF_8).strip());
    }
  }

  private static void collect(java.lang.reflect.Type type, Set<String> shapes) {
    if (type instanceof java.lang.reflect.ParameterizedType list) {
      collect(list.getActualTypeArguments()[0], shapes);
    }
    if (!(type instanceof Class<?> known)) return;
    if (known.isSealed()) {
      Arrays.stream(known.getPermittedSubclasses()).forEach(each -> collect(each, shapes));
    }
    if (!known.isRecord()) return;
    StringJoiner shape = new StringJoiner(", ", known.getSimpleName() + "(", ")");
    for (RecordComponent component : known.getRecordComponents()) {
      shape.add(
          component.getGenericType().getTypeName().replaceAll("[\\w.$]+[.$]", "")
              + " "
              + component.getName());
      collect(component.getGenericType(), shapes);
    }
    shapes.add(shape.toString());
  }

  @Test
  void aCommandAndARecordStartWithTheirVersion() {
    HexFormat hex = HexFormat.of();
    Command drop = new SchemaCommand.PurgeStep(7);
    String dropBytes =
        "0109507572676553746570" + "15000000" + "10636f6c6c656374696f6e00" + "07000000" + "00";
    String countBytes = "01" + "14000000" + "1276616c756500" + "0900000000000000" + "00";

    assertThat(Commands.decode(hex.parseHex(dropBytes))).isEqualTo(drop);
    assertThat(Records.decode(hex.parseHex(countBytes), State.Count.class).value()).isEqualTo(9);
  }
}
