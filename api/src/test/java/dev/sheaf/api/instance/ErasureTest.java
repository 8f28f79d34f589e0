package dev.sheaf.api.instance;

import static dev.sheaf.api.Eventually.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import dev.sheaf.api.TestCollection;
import dev.sheaf.topology.NodeConfig;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ErasureTest {
  private static final String MARK = "qzxjkvwpfgh";

  @Test
  void aDeletedDocumentLeavesEveryFileThoughItsNeighboursStay() throws Exception {
    try (TestBroker broker = new TestBroker();
        TestCluster cluster =
            new TestCluster(
                broker, "erasing", 2, new NodeConfig.NodeOptions(null, Duration.ofMinutes(1), 1))) {
      TestCollection people =
          cluster
              .create(
                  "{'shardKey': {'_id': 1}, 'changes': true, 'indexes': [{'key': {'email': 1}}]}")
              .with(500, id -> "{'_id': 'p%d', 'email': 'p%1$d@example.com'}".formatted(id));
      TestCollection view =
          cluster.create(
              "{'shardKey': {'email': 1}, 'view': {'of': '%s'}}".formatted(people.name()));
      people.with("{'_id': '%s', 'email': '%1$s@example.com'}".formatted(MARK));
      view.post("/sync", "{}").ok();
      await()
          .until(
              () ->
                  holders(broker.folder()).stream()
                      .anyMatch(file -> file.toString().endsWith(".segment")));
      String remove = "{'filter': {'_id': '%s'}, 'remove': true}".formatted(MARK);

      people.post("/findAndModify", remove, "Idempotency-Key", "erase").ok();

      // The promise is a minute. The rest is room for a slow machine.
      await()
          .pollInterval(Duration.ofSeconds(2))
          .untilAsserted(() -> assertThat(holders(broker.folder())).isEmpty());
      assertThat(people.post("/findAndModify", remove, "Idempotency-Key", "erase").code(409))
          .isEqualTo("outcome_erased");
      assertThat(List.of(people.count("{'email': {'$regex': 'example'}}"), view.count("{}")))
          .containsOnly(500);
    }
  }

  private static List<Path> holders(Path path) throws IOException {
    File[] children = path.toFile().listFiles();
    List<Path> found = new ArrayList<>();
    if (children != null) {
      for (File child : children) found.addAll(holders(child.toPath()));
      return found;
    }
    try {
      boolean isKafkasIndex = path.toString().endsWith("index");
      if (!isKafkasIndex
          && new String(Files.readAllBytes(path), StandardCharsets.ISO_8859_1).contains(MARK)) {
        found.add(path);
      }
    } catch (NoSuchFileException deletedMeanwhile) {
      // It holds nothing any more.
    }
    return found;
  }
}
