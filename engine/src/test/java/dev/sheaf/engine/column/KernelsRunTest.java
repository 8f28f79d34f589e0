package dev.sheaf.engine.column;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.aggregate.RowByRow;
import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.MemoryBudget;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Says which path runs: common pipelines leave nothing to the row evaluator, and a rare operator
 * only itself.
 */
class KernelsRunTest {
  private static final String DOCUMENT =
      """
      {n: %d, big: NumberLong('%1$d000000000007'), real: %1$d.25, money: NumberDecimal('%1$d.50'), text: 'a%1$d@b.c',
       at: {$date: %1$d0000000}, flag: true, maybe: %s, o: {x: %1$d}, tags: ['t%1$d', 'u'], items: [{q: %1$d, p: 2.5}, {q: 1, p: 1.0}]}
      """;

  private static final ColumnShard.ColumnSnapshot SNAPSHOT = load();

  @ParameterizedTest(name = "{0}")
  @ValueSource(
      strings = {
        "{$add: ['$n', '$big', '$real']}",
        "{$mod: ['$big', 7]}",
        "{$multiply: ['$money', '$n', 1.1]}",
        "{$divide: ['$money', 8]}",
        "{$round: [{$multiply: ['$money', '$money']}, 2]}",
        "{$trunc: ['$real', 1]}",
        "{$add: ['$maybe', '$n']}",
        "{$sqrt: '$real'}",
        "{$toDecimal: '$big'}",
        "{$toDouble: '$money'}",
        "{$concat: [{$toUpper: '$text'}, {$toString: '$n'}]}",
        "{$substrCP: ['$text', 1, 3]}",
        "{$type: '$maybe'}",
        "{$last: {$split: ['$text', '@']}}",
        "{$regexMatch: {input: '$text', regex: '1@'}}",
        "{$regexFind: {input: {$concat: ['é', '$text']}, regex: '(1)?([2-5])@'}}",
        "{$hour: {date: '$at', timezone: 'Asia/Seoul'}}",
        "{$dateToString: {date: '$at', format: '%Y-%m'}}",
        "{$dateTrunc: {date: '$at', unit: 'minute'}}",
        "{$dateDiff: {startDate: '$at', endDate: {$date: 0}, unit: 'day'}}",
        "{$cond: [{$and: ['$flag', {$gt: ['$money', 9]}]}, '$text', {$ifNull: ['$maybe', 'none']}]}",
        "{$sum: '$items.q'}",
        "{$in: ['t3', '$tags']}",
        "{$size: {$filter: {input: '$items', cond: {$gt: ['$$this.q', 2]}}}}",
        "{$max: {$map: {input: '$items', in: {$multiply: ['$$this.q', '$$this.p', '$n']}}}}",
        "{$reduce: {input: '$items', initialValue: 0, in: {$add: ['$$value', '$$this.q']}}}",
        "{$let: {vars: {v: '$o'}, in: {a: '$$v.x', b: ['$n']}}}"
      })
  void anExpressionRunsOnVectors(String expression) {
    assertThat(fallbacksOf("{$group: {_id: %s, n: {$sum: 1}}}".formatted(expression))).isEmpty();
  }

  @ParameterizedTest(name = "{0}")
  @ValueSource(
      strings = {
        "{$project: {text: 1, d: {$subtract: ['$n', '$real']}}}, {$sort: {d: 1, text: -1}}, {$limit: 3}",
        "{$unwind: '$items'}, {$unwind: '$tags'}, {$match: {tags: 'u'}}, {$set: {'items.t': '$n'}}, {$sortByCount: '$items.t'}",
        "{$sort: {at: -1}}, {$group: {_id: '$maybe', a: {$first: '$text'}, b: {$topN: {n: 2, sortBy: {n: 1}, output: '$o'}}}}",
        "{$group: {_id: {a: '$n', b: '$flag'}, s: {$stdDevPop: '$real'}}}, {$group: {_id: '$_id.b', s: {$avg: '$s'}}}",
        "{$facet: {a: [{$match: {tags: 't1'}}, {$count: 'n'}], b: [{$bucket: {groupBy: '$money', boundaries: [0, 9], default: 9}}]}}"
      })
  void aPipelineRunsOnVectors(String stages) {
    assertThat(fallbacksOf(stages)).isEmpty();
  }

  @ParameterizedTest(name = "{0}")
  @ValueSource(
      strings = {
        "{$set: {y: '$items.q'}}, {$match: {'y.0': 5}}",
        "{$unset: 'items.q'}, {$match: {'items.0.q': 5}}",
        "{$set: {'items.z': 1}}, {$match: {'items.0.z': 1}}",
        "{$unwind: {path: '$tags', includeArrayIndex: 'items.i'}}, {$match: {'items.q': 1}}",
        "{$unwind: {path: '$tags', includeArrayIndex: 'items.i'}}, {$match: {$expr: {$sum: '$items.q'}}}"
      })
  void aFilterSeesArraysAsEarlierStagesLeftThem(String stages) {
    String pipeline = "[%s, {$count: 'n'}]".formatted(stages);

    assertThat(aggregate(pipeline).documents()).isEqualTo(byRows(pipeline));
  }

  @Test
  void aLongChainOfComputedFieldsFitsTheStack() {
    String stages =
        "{$set: {n: {$cond: [{$gt: ['$n', 9]}, '$n', 0]}}}, ".repeat(999) + "{$group: {_id: '$n'}}";

    assertThat(fallbacksOf(stages)).contains("whole documents");
  }

  @Test
  void anArrayThatEachOfItsItemsReadsIsNotListedForEach() {
    ColumnShard shard = new ColumnShard(new BlockCache(1L << 30));
    shard.put(
        0,
        new BsonDocument(
            "a", new BsonArray(IntStream.range(0, 100_000).mapToObj(BsonInt32::new).toList())));
    String pipeline =
        "[{$set: {n: {$size: '$a'}}}, {$unwind: '$a'}, {$group: {_id: '$n', rows: {$sum: 1}}}]";

    assertThat(
            shard.commit().aggregate(pipeline, List.of(), ColumnShard.WHOLE, 1 << 20).documents())
        .containsExactly(BsonDocument.parse("{_id: 100000, rows: 100000}"));
  }

  @Test
  void onlyAnOperatorWithNoKernelFallsBack() {
    assertThat(
            fallbacksOf("{$group: {_id: {$toUpper: {$trim: {input: {$concat: ['$text', ' ']}}}}}}"))
        .containsExactly("$trim");
  }

  @Test
  void eachNodeCountsTheRowsThatItGave() {
    String pipeline =
        "[{$match: {n: {$lte: 10}}}, {$unwind: '$tags'}, {$sortByCount: '$tags'}, {$limit: 4}]";

    assertThat(aggregate(pipeline).tree())
        .map(node -> node.node() + " " + node.rows())
        .containsExactly("scan 10", "unwind 20", "aggregate 11", "sort 11", "top-k 4", "merge 4");
  }

  private static List<String> fallbacksOf(String stages) {
    ColumnShard.Aggregated result = aggregate("[" + stages + "]");
    assertThat(result.documents()).isEqualTo(byRows("[" + stages + "]"));
    return result.tree().stream().flatMap(node -> node.fallbacks().stream()).toList();
  }

  private static List<BsonDocument> byRows(String pipeline) {
    List<Keyed> rows = SNAPSHOT.rows(Filter.all(), ColumnShard.WHOLE);
    return RowByRow.run(
        rows.stream().map(row -> Documents.treeOf(row.value())).toList(),
        BsonArray.parse(pipeline));
  }

  private static ColumnShard.Aggregated aggregate(String pipeline) {
    return SNAPSHOT.aggregate(
        pipeline, List.of(FieldPath.ID), ColumnShard.WHOLE, MemoryBudget.DEFAULT_BYTES);
  }

  private static ColumnShard.ColumnSnapshot load() {
    ColumnShard shard = new ColumnShard(new BlockCache(1L << 30));
    for (int id = 1; id <= 60; id++) {
      shard.put(id, BsonDocument.parse(DOCUMENT.formatted(id, id % 3 == 0 ? "null" : "7")));
    }
    return shard.settle();
  }
}
