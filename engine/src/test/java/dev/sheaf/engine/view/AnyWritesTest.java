package dev.sheaf.engine.view;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A view equals its pipeline run afresh, in values and in types, after any writes. */
class AnyWritesTest {
  private static final String OUTPUTS =
      "n: {$count: {}}, sum: {$sum: '$v'}, avg: {$avg: '$v'}, min: {$min: '$v'}, max: {$max: '$v'}";

  private static final List<String> PIPELINES =
      List.of(
          "[{$group: {_id: '$k', %s}}]".formatted(OUTPUTS),
          "[{$group: {_id: {k: '$k'}, %s}}]".formatted(OUTPUTS),
          "[{$unwind: '$items'}, {$set: {v: '$items.v'}}, {$group: {_id: null, %s}}]"
              .formatted(OUTPUTS),
          "[{$match: {k: {$ne: 'a'}}}, {$group: {_id: '$k', all: {$max: '$items'}}}]",
          "[{$group: {_id: '$k', set: {$addToSet: '$v'}, top: {$top: {sortBy: {_id: -1}, output: '$_id'}}, few: {$bottomN: {n: 2, sortBy: {_id: 1}, output: '$_id'}}}}]",
          "[{$group: {_id: '$k', set: {$addToSet: '$v'}}}, {$project: {n: {$size: '$set'}}}, {$match: {n: {$gt: 1}}}]",
          "[{$group: {_id: '$k', ids: {$addToSet: '$_id'}}}, {$unwind: '$ids'}, {$project: {_id: 0, ids: 1}}]",
          "[{$match: {v: {$gt: 0}}}]",
          "[{$project: {_id: 0, k: 1}}]",
          "[{$unwind: {path: '$items', preserveNullAndEmptyArrays: true}}]",
          "[{$unwind: '$items'}, {$replaceWith: '$items'}]");

  private static final BsonArray KEYS =
      BsonArray.parse(
          "[1, 1.0, NumberLong(1), NumberDecimal('1.00'), 'a', null, {x: 2}, {x: 2.0}]");

  /** A seed draws from few of these, so that a NaN does not hide all else. */
  private static final BsonArray VALUES =
      BsonArray.parse(
          """
          [0, 1, -1, 7, 2147483647, -2147483648, NumberLong(1), NumberLong('9223372036854775807'),
           NumberLong('-9223372036854775808'), NumberLong('9007199254740993'), 1.0, 0.1, 0.2, -0.0,
           0.0, 1e16, -1e16, 1.7e308, -1.7e308, 4.9e-324, NaN, Infinity, -Infinity,
           NumberDecimal('1'), NumberDecimal('1.000'), NumberDecimal('19.99'), NumberDecimal('-0.0'),
           NumberDecimal('1E+30'), NumberDecimal('9.999999999999999999999999999999999E+6144'),
           NumberDecimal('1E-40'), NumberDecimal('NaN'), NumberDecimal('-Infinity'),
           null, 'text', 'texts', true, {$date: 5}, {a: 1}, {a: 1.0}, [1, 2], [], MinKey, MaxKey]
          """);

  static IntStream seeds() {
    return IntStream.range(0, 20 * PIPELINES.size());
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void aViewEqualsItsPipeline(int seed) {
    Random random = new Random(seed);
    List<BsonValue> values = new ArrayList<>(VALUES);
    Collections.shuffle(values, random);
    List<BsonValue> few = values.subList(0, 2 + random.nextInt(8));
    TestView view = new TestView("{}", PIPELINES.get(seed % PIPELINES.size()));
    for (int step = 0; step < 40; step++) {
      int target = random.nextInt(8);
      if (target >= view.base.size()) {
        view.insert(document(random, few));
      } else if (random.nextBoolean()) {
        view.replace(target, document(random, few));
      } else {
        view.delete(target);
      }
      assertThat(view.rows())
          .as("%s", view.base)
          .containsExactlyInAnyOrderElementsOf(view.afresh());
    }
    while (!view.base.isEmpty()) view.delete(random.nextInt(view.base.size()));
    assertThat(view.keys()).as("what an empty base leaves").isEmpty();
  }

  private static BsonDocument document(Random random, List<BsonValue> values) {
    BsonDocument document = new BsonDocument("_id", new BsonInt32(random.nextInt(4)));
    if (random.nextInt(8) > 0) document.put("k", pick(random, KEYS));
    if (random.nextInt(8) > 0) document.put("v", pick(random, values));
    BsonArray items = new BsonArray();
    while (random.nextInt(3) > 0) items.add(new BsonDocument("v", pick(random, values)));
    return document.append("items", items);
  }

  private static BsonValue pick(Random random, List<BsonValue> values) {
    return values.get(random.nextInt(values.size()));
  }
}
