package dev.sheaf.engine.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.QueryLimits;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Which plan is the cheapest, with columns that are up to date, or cold: behind by every document.
 */
class CostsTest {
  private static final int DOCUMENTS = 5000;
  private static final String HUNDRED = "{n: {$lt: 100}}";

  private final TestShard shard =
      TestShard.of(
          "{shardKey: {user: 'hashed'}, indexes: [{key: {n: 1, odd: 1}}, {key: {at: 1}}]}",
          DOCUMENTS,
          id ->
              new BsonDocument("user", new BsonInt32(id % 50))
                  .append("n", new BsonInt32(id))
                  .append("odd", new BsonInt32(id % 2))
                  .append("at", new BsonInt32(-id))
                  .append("plain", new BsonInt32(id)));

  @AfterEach
  void nothingIsLeftOpen() {
    assertThat(shard.store().usage().openScans).hasValue(0);
  }

  @Test
  void onWarmColumnsAnIndexWinsOnlyIfItNeedsFewDocuments() {
    sum("{}");

    try (UnorderedScan count = shard.counting(HUNDRED)) {
      assertThat(count.accessPath()).startsWith("index n_1_odd_1");
    }
    assertThat(sum(HUNDRED)).isEqualTo("columns");
    assertThat(sum("{n: {$lt: 20}}")).startsWith("index n_1_odd_1");
    assertThat(sum("{n: {$lt: 100}, odd: 2}")).startsWith("index n_1_odd_1");
    assertThat(sum("{user: 7}")).startsWith("stored key");
  }

  @Test
  void planningCountsFewKeysBesideWarmColumns() {
    sum("{}");
    int steps = shard.store().usage().steps.get();

    try (UnorderedScan sum = shard.unordered("{n: {$gt: 0}}");
        UnorderedScan count = shard.counting("{n: {$gt: 0}}")) {
      assertThat(List.of(sum.accessPath(), count.accessPath())).containsOnly("columns");
    }
    assertThat(shard.store().usage().steps.get() - steps).isLessThan(300);
  }

  @Test
  void aRepeatedQueryMovesFromItsIndexToTheColumns() {
    shard.rewrite(DOCUMENTS);

    List<String> paths = repeated(() -> sum(HUNDRED));

    assertThat(paths.subList(0, 5)).allMatch(path -> path.startsWith("index"));
    assertThat(paths.subList(15, 20)).containsOnly("columns");
  }

  @Test
  void aWideIndexLosesToColdColumnsAtOnce() {
    shard.rewrite(DOCUMENTS);

    assertThat(sum("{n: {$lt: 1000}}")).isEqualTo("columns");
  }

  @Test
  void aShortReadNeverBuildsColumns() {
    shard.rewrite(DOCUMENTS);

    assertThat(repeated(() -> sum("{user: 7}"))).allMatch(path -> path.startsWith("stored key"));
  }

  @Test
  void aQueryWithLittleTimeBuildsNoColumnsForOthers() {
    shard.rewrite(DOCUMENTS);

    shard.limits = new QueryLimits(Deadline.after(10, () -> 0), shard.limits.memory(), shard.spill);

    assertThat(repeated(() -> sum(HUNDRED))).allMatch(path -> path.startsWith("index"));
  }

  @Test
  void columnsThatAreFarBehindAreNotWarm() {
    sum("{}");
    shard.rewrite(1000);

    List<String> paths = repeated(() -> sum(HUNDRED));

    assertThat(paths.get(0)).startsWith("index");
    assertThat(paths).endsWith("columns");
  }

  @Test
  void aReaderOfWholeDocumentsTakesTheIndexOrTheRows() {
    sum("{}");

    assertThat(walk(HUNDRED)).startsWith("index");
    assertThat(walk("{n: {$lt: 2000}}")).isEqualTo("rows");
  }

  @Test
  void aWalkGoesOnWhileItFindsMatches() {
    sum("{}");

    assertThat(page("{odd: 1}", 1000)).isEqualTo("all of index at_1, in order");
  }

  @Test
  void aFruitlessWalkWastesNoMoreThanTheColumnsCost() {
    sum("{}");
    OrderedScan scan = shard.ordered("{plain: {$lt: 10}}", "{at: 1}", null, 10);

    assertThat(TestShard.drain(scan)).hasSize(10);
    assertThat(scan.accessPath()).endsWith("then columns, top-k sort");
    assertThat(scan.examined()).isLessThan(DOCUMENTS + 50);
  }

  @Test
  void aFruitlessWalkTurnsToAnIndexThatIsCheaperThanColdColumns() {
    shard.rewrite(DOCUMENTS);

    assertThat(page("{n: {$lt: 300}}", 1))
        .startsWith("all of index at_1, in order; then index n_1_odd_1");
  }

  @Test
  void aRepeatedWalkEndsUpOnTheColumns() {
    shard.rewrite(DOCUMENTS);

    List<String> paths = repeated(() -> page("{plain: {$lt: 4800}}", 10));

    assertThat(paths.get(0)).isEqualTo("all of index at_1, in order");
    assertThat(paths.get(19)).endsWith("then columns, top-k sort");
  }

  private static List<String> repeated(Supplier<String> query) {
    return Stream.generate(query).limit(20).toList();
  }

  /** Reads as a grouping does, and gives the access path. */
  private String sum(String filter) {
    try (UnorderedScan scan = shard.unordered(filter)) {
      long matches = scan.columns().isPresent() ? scan.count(Long.MAX_VALUE) : documentsOf(scan);
      assertThat(matches).isEqualTo(shard.expected(filter, "{}").size());
      return scan.accessPath();
    }
  }

  private String walk(String filter) {
    try (UnorderedScan scan = shard.unordered(filter)) {
      assertThat(documentsOf(scan)).isEqualTo(shard.expected(filter, "{}").size());
      return scan.accessPath();
    }
  }

  private String page(String filter, int rows) {
    OrderedScan scan = shard.ordered(filter, "{at: 1}", null, rows);
    assertThat(TestShard.drain(scan)).isEqualTo(shard.expected(filter, "{at: 1}").subList(0, rows));
    return scan.accessPath();
  }

  private static long documentsOf(UnorderedScan scan) {
    long count = 0;
    while (scan.nextRow() != null) count++;
    return count;
  }
}
