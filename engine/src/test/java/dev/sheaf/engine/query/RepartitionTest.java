package dev.sheaf.engine.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.aggregate.RowByRow;
import dev.sheaf.engine.aggregate.plan.PlanNode;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Very many groups are finished by all the instances, with the answer that the router alone gives.
 */
class RepartitionTest {
  private static final int DOCUMENTS = 36_000;

  private static final String PIPELINE =
      """
      [{$group: {_id: '$key', n: {$sum: 1}, first: {$min: '$_id'}}}, {$match: {n: 2}},
       {$group: {_id: {$mod: ['$first', 7]}, keys: {$sum: 1}, least: {$min: '$_id'}}}]
      """;

  private static final List<BsonDocument> ROWS =
      IntStream.range(0, DOCUMENTS)
          .mapToObj(
              id ->
                  new BsonDocument("_id", new BsonInt32(id))
                      .append(
                          "key", new BsonString("a key of some length ".repeat(5) + id % 30_000)))
          .toList();

  private static final List<BsonDocument> EXPECTED = RowByRow.run(ROWS, BsonArray.parse(PIPELINE));

  @ParameterizedTest(name = "{0} bytes")
  @ValueSource(longs = {300_000, 1L << 28})
  void theInstancesShareOutTheGroups(long queryBytes) {
    try (FakeCluster cluster = loaded(queryBytes)) {
      PlanNode groups = firstGroup(cluster, "");

      assertThat(groups.exchange()).contains("repartition");
      assertThat(groups.rows()).isEqualTo(30_000);
      assertThat(cluster.spill.createdFiles() > 0).isEqualTo(queryBytes < 1 << 20);
      assertThat(firstGroup(cluster, "allowPartial: true").exchange()).contains("gather");
    }
  }

  @Test
  void aCallThatFailsAtAnyStepMakesTheRouterMergeAlone() {
    try (FakeCluster cluster = loaded(1L << 28)) {
      // After its scan, the instance is asked to merge, and by each of the others for a share.
      for (int failing = 2; failing <= 4; failing++) {
        AtomicInteger left = new AtomicInteger(failing);
        cluster.network.onEveryCall(
            FakeCluster.url(1),
            () ->
                left.decrementAndGet() == 0
                    ? FakeNetwork.NetworkFault.cutAfter(9)
                    : FakeNetwork.NetworkFault.NONE);

        assertThat(firstGroup(cluster, "").exchange()).contains("gather");
        // Holders learn from their heartbeats that the router has left.
        FakeCluster.eventually(
            "the holds end",
            () -> {
              cluster.advance(1);
              return cluster.network.runningHandlers.get() == 0;
            });
      }
    }
  }

  @Test
  void duringAnUpgradeTheShardsOnlyFind() {
    try (FakeCluster cluster = loaded(1L << 28)) {
      cluster.runsFragments = false;

      assertThat(firstGroup(cluster, "").exchange()).contains("gather");
    }
  }

  private static FakeCluster loaded(long queryBytes) {
    FakeCluster cluster = new FakeCluster(3, 3, queryBytes);
    return cluster.create("{shardKey: {_id: 'hashed'}}", ROWS);
  }

  /** Checks the answer, and gives the first group's node. */
  private static PlanNode firstGroup(FakeCluster cluster, String option) {
    BsonDocument request =
        BsonDocument.parse("{pipeline: %s, explain: true, %s}".formatted(PIPELINE, option));
    var result =
        cluster
            .engine(0)
            .aggregate(FakeCluster.NAME, QueryClient.aggregateOf(request), null, QueryClient.STAYS);
    assertThat(result.value().documents().getValues()).isEqualTo(EXPECTED);
    return result.plan().orElseThrow().tree().get(1);
  }
}
