package dev.sheaf.topology.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.column.ColumnScan;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.EmptyKeyValues;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyWriter;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.shard.Rig;
import dev.sheaf.topology.store.rocks.RocksDatabase;
import dev.sheaf.topology.store.rocks.RocksResources;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A copy's column segments on a real database and real files. */
class CopyColumnsTest {
  private static final int DOCUMENTS = 3000;

  @TempDir private Path directory;
  private Rig rig;
  private CollectionMetadata orders;
  private LocalCopy copy;
  private long offset;
  private long nanos;

  @BeforeEach
  void load() {
    rig = new Rig(directory);
    orders = rig.create("{}");
    copy = rig.open("copy", Rig.NOW);
    copy.state().write(KeyPrefix.COLLECTION.key(orders.id()).build(), orders.entry());
    for (int id = 0; id < DOCUMENTS; id++) put(copy.state(), id, id);
    settle();
  }

  @AfterEach
  void close() {
    rig.close();
  }

  @Test
  void segmentsAndTheWritesSinceOutlastARestart() {
    List<Path> files = files();
    put(copy.state(), 7, -1);
    copy.commit(++offset);

    restart();

    assertThat(files()).isNotEmpty().isEqualTo(files);
    assertThat(count("{n: {$lt: 10}}")).isEqualTo(10);
    assertThat(count("{n: -1}")).isEqualTo(1);
  }

  @Test
  void damagedFilesAreWrittenAgainAndStrayOnesDeleted() throws IOException {
    Path file = files().get(0);
    long size = Files.size(file);
    Files.write(file, new byte[(int) size]);
    Files.write(file.resolveSibling("0123456789abcdef.segment"), new byte[9]);

    restart();
    settle();

    assertThat(files()).containsExactly(file);
    assertThat(Files.readAllBytes(file)).hasSize((int) size).isNotEqualTo(new byte[(int) size]);
    assertThat(count("{n: {$lt: 10}}")).isEqualTo(10);
  }

  @Test
  void columnsAreBuiltAfreshAfterAReleaseWithoutThemHasWritten() throws IOException {
    List<Path> before = files();
    copy.close();
    try (RocksResources rocks = new RocksResources(64 << 20);
        RocksDatabase database = new RocksDatabase(0, directory.resolve("copy"), rocks)) {
      WriteOverlay changes = new WriteOverlay(database.latest());
      put(changes, 7, -1);
      changes.put(
          KeyPrefix.COPY.key().build(),
          RecordCodec.encode(new LocalCopy.CopyStatus(Rig.NOW, ++offset)));
      database.write(List.of(), changes);
    }

    restart();
    assertThat(count("{n: -1}")).isEqualTo(1);
    settle();

    assertThat(count("{n: -1}")).isEqualTo(1);
    assertThat(files()).isNotEmpty().doesNotContainAnyElementsOf(before);
  }

  @Test
  void aStandbyThatGetsTheDocumentsBeforeTheirCollectionBuildsThemToo() {
    copy = rig.open("standby", Rig.NOW);
    WriteOverlay records = new WriteOverlay(new EmptyKeyValues());
    for (int id = 0; id < DOCUMENTS; id++) put(records, id, id);

    copy.restore(records.all());
    copy.restore(
        List.of(
            new WriteOverlay.PendingWrite(
                KeyPrefix.COLLECTION.key(orders.id()).build(),
                RecordCodec.encode(orders.entry()))));
    settle();

    assertThat(files()).anyMatch(file -> file.startsWith(directory.resolve("standby")));
    assertThat(count("{n: {$lt: 10}}")).isEqualTo(10);
  }

  @Test
  void aDroppedCollectionFreesItsFiles() {
    copy.state().delete(KeyPrefix.COLLECTION.key(orders.id()).build());

    settle();

    assertThat(files()).isEmpty();
  }

  private void put(KeyWriter writer, int id, int number) {
    byte[] document = Rig.bson("{_id: %d, n: %d}", id, number);
    writer.put(orders.layout().place(document).storedKey(), document);
  }

  private void restart() {
    copy.close();
    copy = rig.open("copy", Rig.NOW);
  }

  private void settle() {
    copy.commit(++offset);
    for (int step = 0; step < 20; step++) {
      copy.columns().keepUp(nanos += TimeUnit.MINUTES.toNanos(1));
    }
  }

  private long count(String filter) {
    RocksDatabase.Frozen snapshot = copy.freeze();
    KeyRanges all = KeyRanges.of(KeyRange.startingWith(KeySpace.DOCUMENTS.start(orders.id())));
    QueryLimits limits =
        new QueryLimits(
            Deadline.never(),
            new MemoryBudget(1 << 20),
            () -> {
              throw new AssertionError("a count never spills");
            });
    try {
      return new ColumnScan(
              copy.columns().table(snapshot.store(), orders.id()),
              Filter.parse(BsonDocument.parse(filter)),
              all,
              limits)
          .count();
    } finally {
      snapshot.release().run();
    }
  }

  private List<Path> files() {
    return filesIn(directory.toFile())
        .filter(path -> path.toString().endsWith(".segment"))
        .sorted()
        .toList();
  }

  /** Files.walk would fail on a file that RocksDB deletes in the background meanwhile. */
  private static Stream<Path> filesIn(File path) {
    File[] inside = path.listFiles();
    return inside == null
        ? Stream.of(path.toPath())
        : Stream.of(inside).flatMap(CopyColumnsTest::filesIn);
  }
}
