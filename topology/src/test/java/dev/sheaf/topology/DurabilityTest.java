package dev.sheaf.topology;

import static dev.sheaf.topology.NodeCluster.PATIENCE;
import static java.util.Collections.frequency;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sheaf.topology.kafka.TopicNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The embedded broker has no replica, so only a flush makes a write outlive a power cut. */
@Tag("slow")
class DurabilityTest {
  private static final int INSERTS = 160;
  private static final String HASHED = "{'shardKey': {'_id': 'hashed'}}";

  @TempDir private static Path directory;
  private static NodeCluster cluster;

  @BeforeAll
  static void start() {
    cluster = new NodeCluster(directory);
    cluster.start(
        1,
        Map.of(
            "interceptor.classes",
            WriteQueue.class.getName(),
            "main.consumer.interceptor.classes",
            Freezer.class.getName()));
    cluster.awaitSpread();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Test
  void everyLogThatAWriteRestsOnIsFlushedBeforeItsAnswer() throws Exception {
    NodeCollection kept = cluster.create("{'changes': true}");
    cluster.createTopic("users-own", 1);
    TopicNames topics = cluster.topics();

    assertThat(flushedDuring(() -> kept.insert("{'_id': 1}")))
        .contains(
            topics.commands(),
            topics.changelog(TopicNames.SHARD_STORE),
            topics.changes(),
            "__consumer_offsets",
            "__transaction_state");
    assertThat(
            flushedDuring(
                () -> {
                  cluster.send("users-own", 0, null, new byte[1]);
                  cluster.flush();
                }))
        .contains("users-own");
  }

  @Test
  void writesThatComeOneByOneAreEachFlushed() throws Exception {
    NodeCollection spread = cluster.create(HASHED);

    List<String> flushed =
        flushedDuring(() -> IntStream.range(0, INSERTS).forEach(id -> insert(spread, id)));

    assertThat(frequency(flushed, cluster.topics().commands())).isGreaterThanOrEqualTo(INSERTS);
  }

  @Test
  void writesThatHadToWaitShareFlushes() throws Exception {
    NodeCollection spread = cluster.create(HASHED);
    TopicNames topics = cluster.topics();

    List<String> flushed = flushedDuring(() -> insertQueued(spread));

    assertThat(spread.count("{}")).isEqualTo(INSERTS);
    assertThat(frequency(flushed, topics.commands())).isBetween(1, INSERTS / 2);
    // A commit for each write would flush twice as often: once for the record, once for the marker.
    assertThat(frequency(flushed, topics.changelog(TopicNames.SHARD_STORE))).isLessThan(INSERTS);
  }

  /**
   * Makes all the inserts wait for the broker, and then for their shards. On a fast disk, writers
   * that merely run at once seldom wait for each other.
   */
  private static void insertQueued(NodeCollection collection) {
    ExecutorService threads = Executors.newFixedThreadPool(INSERTS);
    List<CompletableFuture<Void>> inserts;
    WriteQueue.hold(cluster.topics().commands());
    Freezer.freeze();
    try {
      inserts =
          IntStream.range(0, INSERTS)
              .mapToObj(id -> CompletableFuture.runAsync(() -> insert(collection, id), threads))
              .toList();
      await().atMost(PATIENCE).until(() -> WriteQueue.sent() >= INSERTS);
      WriteQueue.release();
      await().atMost(PATIENCE).until(() -> WriteQueue.appended() >= INSERTS);
    } finally {
      WriteQueue.release();
      Freezer.thaw();
      threads.shutdown();
    }
    inserts.forEach(CompletableFuture::join);
  }

  private static void insert(NodeCollection collection, int id) {
    collection.insert("{'_id': " + id + "}");
  }

  /** The topic of each flush of a log's segment that ended before the work did. */
  private static List<String> flushedDuring(Runnable work) throws IOException {
    Path file = Files.createTempFile(directory, "flushes", ".jfr");
    Instant end;
    try (Recording recording = new Recording()) {
      recording.enable("jdk.FileForce").withoutThreshold().withoutStackTrace();
      recording.start();
      work.run();
      end = Instant.now();
      recording.dump(file);
    }
    return RecordingFile.readAllEvents(file).stream()
        .filter(event -> !event.getEndTime().isAfter(end))
        .map(event -> String.valueOf(event.getString("path")))
        .filter(path -> path.endsWith(".log"))
        .map(path -> Path.of(path).getParent().getFileName().toString().replaceFirst("-\\d+$", ""))
        .toList();
  }
}
