package dev.sheaf.engine.aggregate;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.aggregate.operator.Meters;
import dev.sheaf.engine.aggregate.operator.PlanRun;
import dev.sheaf.engine.aggregate.operator.Workers;
import dev.sheaf.engine.aggregate.plan.QueryPlan;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.update.Update;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Requests that name every field of a wide document. In their text, {@code <...>} stands for a list
 * with an item for each field, and {@code #} in it for the field's number.
 */
class WideDocumentsTest {
  private static final int FIELDS = 4000;
  private static final BsonDocument WIDE = BsonDocument.parse(each("{<f#: #>, o: {<f#: #>}}"));

  private static String each(String text) {
    int open = text.indexOf('<');
    if (open < 0) return text;
    int close = text.indexOf('>');
    String item = text.substring(open + 1, close);
    return IntStream.range(0, FIELDS)
        .mapToObj(n -> item.replace("#", String.valueOf(n)))
        .collect(joining(",", text.substring(0, open), each(text.substring(close + 1))));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {$set: {<f#: {$toLong: '$f#'}>}}, {$unset: 'o'} | {<f#: NumberLong(#)>}
          {$project: {<g#: '$o.f#'>}} | {<g#: #>}
          {$project: {a: {$let: {vars: {v: '$o'}, in: [<'$$v.f#'>]}}}} | {a: [<#>]}
          {$project: {<g#: {$getField: 'f#'}>, h: {$getField: 'f'}}} | {<g#: #>}
          {$replaceWith: {$mergeObjects: [<{g#: '$f#'}>]}} | {<g#: #>}
          {$group: {_id: 1, <g#: {$sum: '$f#'}>}} | {_id: 1, <g#: #>}
          {$group: {_id: {<g#: '$f#'>}}} | {_id: {<g#: #>}}
          {$group: {_id: 1, <g#: {$top: {output: '$f#', sortBy: {'o.f#': 1}}}>}} | {_id: 1, <g#: #>}
          {$match: {<f#: #, 'o.f#': #, g#: null>}}, {$count: 'n'} | {n: 1}
          {$match: {$and: [<{$expr: {$eq: ['$f#', #]}}>]}}, {$count: 'n'} | {n: 1}
          """)
  void eachFieldCostsAFewStepsAndTheDeadlineHolds(String stages, String result) {
    BsonArray pipeline = BsonArray.parse(each("[" + stages + "]"));
    SplitDocuments shards = new SplitDocuments(List.of(WIDE), 1);
    QueryLimits limits = SplitDocuments.ample();

    assertThat(shards.run(pipeline, limits)).containsExactly(BsonDocument.parse(each(result)));
    // A lookup in a field's hash table is counted, so too few steps mean that none was used.
    assertThat(limits.deadline().steps()).isBetween(15L * FIELDS, 300L * FIELDS);
    limits.deadline().cancel();
    assertThatThrownBy(() -> shards.run(pipeline, limits)).hasMessageContaining("timeoutMs");
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {$mul: {<'o.f#': 0>}} | {<f#: #>, o: {<f#: 0>}}
          {$unset: {<f#: 1>}} | {o: {<f#: #>}}
          [{$set: {<f#: {$subtract: ['$f#', '$o.f#']}>}}] | {<f#: 0>, o: {<f#: #>}}
          """)
  void soItIsForAnUpdate(String spec, String result) {
    Deadline work = Deadline.never();
    BsonDocument request = BsonDocument.parse(each("{update: " + spec + "}"));
    Update update =
        Update.parse(request.get("update"), Filter.all(), List.of(), Collation.SIMPLE, work);

    assertThat(Documents.treeOf(update.apply(Documents.bytesOf(WIDE), 0)))
        .isEqualTo(BsonDocument.parse(each(result)));
    assertThat(work.steps()).isBetween(15L * FIELDS, 300L * FIELDS);
    work.cancel();
    assertThatThrownBy(() -> update.apply(Documents.bytesOf(WIDE), 0))
        .hasMessageContaining("timeoutMs");
  }

  @Test
  void aWideGroupReadsRowsInPlaceOfThousandsOfColumns() {
    assertThat(runsOnColumns("[{$group: {_id: 1, g: {$sum: '$f0'}}}]")).isTrue();
    assertThat(runsOnColumns("[{$group: {_id: 1, <g#: {$sum: '$f#'}>}}]")).isFalse();
    assertThat(runsOnColumns("[{$group: {_id: {<g#: '$f#'>}}}]")).isFalse();
  }

  private static boolean runsOnColumns(String pipeline) {
    QueryPlan plan = QueryPlan.of(Pipeline.parse(BsonArray.parse(each(pipeline))), List.of());
    try (PlanRun run = new PlanRun(SplitDocuments.ample(), new Meters(false), Workers.NONE)) {
      return run.driver(plan.onShards()).suitsColumns();
    }
  }
}
