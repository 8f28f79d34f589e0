package dev.sheaf.topology.store.rocks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.store.KeyValues;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompactionTriggerTest {
  private static final int DOCUMENTS = 8000;

  @Test
  void deletedDocumentsGiveTheirDiskBackThoughNothingMoreIsWritten(@TempDir Path directory) {
    try (RocksResources rocks = new RocksResources(64 << 20);
        RocksDatabase database = new RocksDatabase(0, directory, rocks)) {
      Random random = new Random(1);
      WriteOverlay changes = new WriteOverlay(database.latest());
      for (int id = 0; id < DOCUMENTS; id++) {
        byte[] document = new byte[500];
        random.nextBytes(document);
        changes.put(key(id), document);
      }
      database.write(List.of(), changes);
      long full = bytesIn(directory);

      database.write(List.of(), deletes(DOCUMENTS / 2, database.latest()));

      await().atMost(Duration.ofSeconds(60)).until(() -> bytesIn(directory) < 0.6 * full);
      assertThat(database.latest().get(key(1))).hasSize(500);
    }
  }

  @Test
  void aCompactionWaitsForALargeShareAndForThePause() {
    CompactionTrigger compaction = new CompactionTrigger();
    compaction.note(deletes(2000, null));

    assertThat(compaction.isDue(10_000)).isFalse();
    assertThat(compaction.isDue(100_000)).isFalse();
    assertThat(compaction.isDue(10_000)).isTrue();
    assertThat(compaction.isDue(10_000)).isFalse();
  }

  private static WriteOverlay deletes(int count, KeyValues base) {
    WriteOverlay changes = new WriteOverlay(base);
    for (int id = 0; id < count; id++) changes.delete(key(2 * id));
    return changes;
  }

  private static byte[] key(int id) {
    return KeySpace.DOCUMENTS.key(1).signed(id).build();
  }

  private static long bytesIn(Path directory) {
    return Stream.of(directory.toFile().listFiles()).mapToLong(File::length).sum();
  }
}
