package dev.sheaf.engine.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.value.ByteKey;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ViewPipelineTest {
  private static final String BY_CITY = "{shardKey: {city: 'hashed'}}";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {} | [{$sort: {a: 1}}] | cannot use $sort
          {} | [{$limit: 1}] | cannot use $limit
          {} | [{$sample: {size: 1}}] | cannot use $sample
          {} | [{$count: 'n'}] | cannot use $count
          {} | [{$sort: {a: 1}}, {$group: {_id: 1}}] | cannot use $sort
          {} | [{$group: {_id: 1}}, {$group: {_id: 1}}] | at most one $group
          {} | [{$group: {_id: 1, all: {$push: '$a'}}}] | $push, in the field 'all'
          {} | [{$set: {at: '$$NOW'}}] | NOW
          {} | [{$set: {r: {$rand: {}}}}] | $rand
          {shardKey: {n: 1}} | [{$group: {_id: '$a', n: {$sum: 1}}}] | sharded on 'n'
          {timePartition: {field: 'at', every: 'day', retain: 'P9D'}} | [] | 'retain'
          {shardKey: {a: 1}, unique: true} | [] | unique
          {indexes: [{key: {a: 1}, unique: true}]} | [] | unique
          """)
  void whatCannotBeKeptUpToDateIsRefused(String definition, String stages, String named) {
    assertThatThrownBy(() -> new TestView(definition, stages))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining(named);
  }

  @Test
  void aStageThatCopiesAGroupsIdKeepsTheViewsShardKey() {
    String stages = "[{$group: {_id: '$a'}}, {$replaceWith: {_id: %s}}]";
    String sharded = "{shardKey: {_id: 'hashed'}}";

    assertThatCode(() -> new TestView(sharded, stages.formatted("'$_id'")))
        .doesNotThrowAnyException();
    assertThatThrownBy(() -> new TestView(sharded, stages.formatted("1")))
        .hasMessageContaining("change _id");
  }

  @Test
  void aPatternMayRepeatAGroupOrComeFromTheDocument() {
    TestView view =
        new TestView("{}", "[{$match: {$expr: {$regexMatch: {input: '$a', regex: '$p'}}}}]");
    view.insert("{a: '%s', p: '^(ab?)*$'}".formatted("ab".repeat(100_000)), "{a: 'x', p: 'y'}");
    assertThat(view.rows()).hasSize(1);
    view.delete(0);
    assertThat(view.rows()).isEmpty();
  }

  @Test
  void aLargeDoubleLeavesNoTraceInASum() {
    TestView view = new TestView("{}", "[{$group: {_id: null, sum: {$sum: '$v'}}}]");
    view.insert("{v: 1e300}", "{v: NaN}", "{v: NumberDecimal('0.001')}", "{v: 1}", "{v: 2}");
    for (int i = 0; i < 3; i++) view.delete(0);
    assertThat(view.rows()).containsExactly(TestView.typed("{_id: null, sum: 3}"));
  }

  @Test
  void aChangeThatTheViewDoesNotSeeSendsNothing() {
    TestView view =
        new TestView(BY_CITY, "[{$project: {city: 1}}]").insert("{_id: 1, city: 'Oslo'}");
    assertThat(view.replace(0, BsonDocument.parse("{_id: 1, city: 'Oslo', n: 2}"))).isZero();
  }

  @Test
  void anUpdatedRowKeepsItsKeyAndItemsKeepTheirOrder() {
    TestView view = new TestView(BY_CITY, "[{$unwind: '$a'}]").insert("{_id: 1, a: [3, 1, 2]}");
    List<ByteKey> keys = view.keys();
    view.replace(0, BsonDocument.parse("{_id: 1, a: [9, 8, 7]}"));
    assertThat(view.keys()).isEqualTo(keys);
    assertThat(view.rows()).isEqualTo(view.afresh());
  }

  @Test
  void rowsThatShareAKeyAreRemovedWithoutASearch() {
    TestView view = new TestView("{}", "[{$project: {_id: 0, n: 1}}]");
    for (int id = 0; id < 1000; id++) view.insert("{_id: %d, n: %d}".formatted(id, id % 300));
    int gets = view.store.usage().gets.get();
    view.delete(500);
    assertThat(view.store.usage().gets.get() - gets).isLessThan(6);
    assertThat(view.store.usage().scans).hasValue(0);
    assertThat(view.rows()).containsExactlyInAnyOrderElementsOf(view.afresh());
  }

  static Stream<Arguments> unfitDocuments() {
    String many = "{$range: [0, {$cond: ['$bad', %d, 1]}]}";
    return Stream.of(
        Arguments.of("invalid_shard_key", BY_CITY, "[{$set: {city: {$cond: ['$bad', [1], 1]}}}]"),
        Arguments.of("wrong_type", "{}", "[{$replaceWith: {$cond: ['$bad', 1, '$$ROOT']}}]"),
        Arguments.of(
            "row_too_large",
            "{}",
            "[{$set: {a: {$map: {input: %s, in: '$pad'}}}}]".formatted(many.formatted(50))),
        Arguments.of(
            "value_too_large",
            "{}",
            "[{$group: {_id: 1, a: {$max: %s}}}]".formatted(many.formatted(5000))),
        Arguments.of(
            "too_many_rows",
            "{}",
            "[{$set: {a: %s}}, {$unwind: '$a'}]".formatted(many.formatted(100))),
        Arguments.of(
            "too_costly",
            "{}",
            "[{$set: {a: {$size: {$filter: {input: %1$s, cond: {$in: [-1, %1$s]}}}}}}]"
                .formatted(many.formatted(5000))));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("unfitDocuments")
  void aDocumentThatCannotBeTakenIsCountedUntilItIsMended(
      String code, String definition, String stages) {
    TestView view =
        new TestView(definition, stages)
            .insert("{_id: 1, bad: true, pad: '%s'}".formatted("x".repeat(100_000)));
    assertThat(view.rows()).isEmpty();
    assertThat(view.skipped).isOne();
    assertThat(view.reason).isEqualTo(code);
    view.replace(0, BsonDocument.parse("{_id: 1, bad: false}"));
    assertThat(view.rows()).hasSize(1).isEqualTo(view.afresh());
    assertThat(view.skipped).isZero();
  }

  @Test
  void aRowThatAnIndexCannotHoldIsWithheld() {
    String indexed = "{indexes: [{key: {a: 1, b: 1}}]}";
    for (String stages : List.of("[]", "[{$group: {_id: 1, a: {$max: '$a'}, b: {$max: '$b'}}}]")) {
      TestView view = new TestView(indexed, stages).insert("{_id: 1, a: 1, b: 1}");
      view.replace(0, BsonDocument.parse("{_id: 1, a: [1, 2], b: [3, 4]}"));
      assertThat(view.rows()).isEmpty();
      assertThat(view.withheld).isOne();
      view.replace(0, BsonDocument.parse("{_id: 1, a: [1, 2], b: 3}"));
      assertThat(view.rows()).isEqualTo(view.afresh());
      assertThat(view.withheld).isZero();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {city: 'hashed'} | [{$match: {n: 1}}] | {city: 'Oslo'} | true
          {city: 'hashed'} | [] | {city: {$gt: 'O'}} | false
          {city: 1, n: 1} | [{$unset: 'n'}] | {city: {$gt: 'O'}} | true
          {city: 'hashed'} | [{$set: {city: '$town'}}] | {city: 'Oslo'} | false
          {_id: 'hashed'} | [{$group: {_id: '$city'}}] | {city: 'Oslo'} | true
          {_id: 'hashed'} | [{$group: {_id: '$city'}}] | {_id: 1} | false
          {'_id.c': 'hashed'} | [{$group: {_id: {c: '$city', n: '$n'}}}] | {city: 'Oslo'} | true
          """)
  void aViewTargetsAFilterOnlyIfItsKeyIsTheFilteredField(
      String key, String stages, String filter, boolean targets) {
    TestView view = new TestView("{shardKey: %s}".formatted(key), stages);
    Filter parsed = Filter.parse(BsonDocument.parse(filter));
    assertThat(ViewTargeting.through(view.pipeline, view.layout, parsed).isPresent())
        .isEqualTo(targets);
  }
}
