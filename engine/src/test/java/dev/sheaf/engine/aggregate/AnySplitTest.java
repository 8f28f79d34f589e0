package dev.sheaf.engine.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.limit.MemorySpill;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random pipelines must give the same bytes however the documents are split, spilled or planned.
 */
class AnySplitTest {
  private static final BsonArray VALUES =
      BsonArray.parse(
          """
      [0, -0.0, 1, 1.0, NumberLong(1), NumberDecimal('1.00'), 0.1, 0.7, 1e300, -1e300, 1e-300, NaN,
       2147483647, NumberLong('9223372036854775807'), NumberDecimal('0.1'), null, 'a', 'b', true,
       ISODate('2020-01-01T00:00:00Z'), {x: 1}, {x: 1.0}, {y: 2, x: 3}, [], [1, 2.5, 1], ['a', {x: 1}]]
      """);
  private static final List<String> FIELDS = List.of("a", "b", "k", "n");
  private static final List<String> STAGES =
      List.of(
          "{$match: {F: {$ne: 1}}}",
          "{$match: {F: {$not: {$lt: 1}}, n: {$ne: 3}}}",
          "{$match: {$expr: {$ne: ['$F', '$b']}}}",
          "{$set: {F: '$n'}}",
          "{$unset: 'F'}",
          "{$unwind: {path: '$F', preserveNullAndEmptyArrays: true}}",
          "{$sort: {F: 1}}",
          "{$sort: {F: -1}}",
          "{$sort: {F: -1}}, {$limit: 9}",
          "{$skip: 3}",
          "{$limit: 250}",
          "{$group: {_id: '$F', a: A, b: A, n: A}}",
          "{$group: {_id: '$n', a: A, k: A}}, {$sort: {a: -1}}, {$limit: 7}",
          "{$group: {_id: {k: '$k', f: '$F'}, a: A, b: A, k: A}}",
          "{$sortByCount: '$F'}",
          "{$bucket: {groupBy: '$n', boundaries: [0, 9, 50], default: -1, output: {a: A}}}",
          "{$facet: {a: [{$sort: {F: 1}}, {$limit: 3}], b: [{$count: 'n'}]}}");
  private static final List<String> ACCUMULATORS =
      List.of(
          "{$sum: '$F'}",
          "{$avg: '$F'}",
          "{$min: '$F'}",
          "{$max: '$F'}",
          "{$stdDevSamp: '$F'}",
          "{$first: '$F'}",
          "{$last: '$F'}",
          "{$push: '$F'}",
          "{$addToSet: '$F'}",
          "{$maxN: {n: 3, input: '$F'}}",
          "{$lastN: {n: 2, input: '$F'}}",
          "{$bottomN: {n: 2, sortBy: {F: -1}, output: '$n'}}",
          "{$mergeObjects: {x: '$F', y: '$b'}}");

  static LongStream seeds() {
    return LongStream.range(0, 8);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void anySplitGivesWhatUnplannedStagesGiveOnOneShard(long seed) {
    Random random = new Random(seed);
    List<BsonDocument> documents = documents(random);
    SplitDocuments whole = new SplitDocuments(documents, 1);
    List<SplitDocuments> splits =
        List.of(
            whole, new SplitDocuments(documents, 7, "_id"), new SplitDocuments(documents, 4, "k"));
    for (int round = 0; round < 20; round++) {
      BsonArray pipeline = pipeline(random);
      List<ByteKey> expected = bytesOf(RowByRow.run(documents, pipeline));
      for (SplitDocuments split : splits) {
        assertThat(bytesOf(split.run(pipeline, SplitDocuments.ample())))
            .as("%s", pipeline)
            .isEqualTo(expected);
      }
    }
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void spillingChangesNothing(long seed) {
    Random random = new Random(seed);
    SplitDocuments shards = new SplitDocuments(documents(random), 5, seed % 2 == 0 ? "_id" : "n");
    for (int round = 0; round < 8; round++) {
      BsonArray pipeline =
          BsonArray.parse(fill("[{$set: {b: '$F'}}, {$sort: {F: -1}}, {$skip: 1}]", random));
      if (round > 0) {
        pipeline =
            BsonArray.parse(
                fill(
                    "[{$group: {_id: ['$n', '$F'], a: A, b: A, k: A}}, {$sort: {F: 1}}, {$limit: 200}]",
                    random));
      }
      MemorySpill spill = new MemorySpill();
      QueryLimits tight = SplitDocuments.limits(16 << 10, spill);

      assertThat(bytesOf(shards.run(pipeline, tight)))
          .as("%s", pipeline)
          .isEqualTo(bytesOf(shards.run(pipeline, SplitDocuments.ample())));
      assertThat(spill.createdFiles()).isPositive();
      assertThat(spill.openFiles()).isZero();
      assertThat(tight.memory().usedBytes()).isZero();
    }
  }

  private static BsonArray pipeline(Random random) {
    BsonArray pipeline = new BsonArray();
    for (int left = 1 + random.nextInt(4); left > 0; left--) {
      pipeline.addAll(BsonArray.parse(fill("[" + pick(STAGES, random) + "]", random)));
    }
    return pipeline;
  }

  /** Puts an accumulator for each A, and a field for each F. */
  private static String fill(String template, Random random) {
    String filled =
        Pattern.compile("\\bA\\b")
            .matcher(template)
            .replaceAll(slot -> Matcher.quoteReplacement(pick(ACCUMULATORS, random)));
    return Pattern.compile("\\bF\\b").matcher(filled).replaceAll(slot -> pick(FIELDS, random));
  }

  private static List<BsonDocument> documents(Random random) {
    List<BsonValue> keys = VALUES.stream().filter(value -> !value.isArray()).toList();
    List<BsonDocument> documents = new ArrayList<>();
    for (int id = 0; id < 400; id++) {
      BsonDocument document =
          new BsonDocument("_id", new BsonInt32(id))
              .append("n", new BsonInt32(random.nextInt(150)));
      if (random.nextInt(9) > 0) document.put("a", pick(VALUES, random));
      if (random.nextInt(9) > 0) document.put("k", pick(keys, random));
      documents.add(document.append("b", new BsonDouble(random.nextGaussian())));
    }
    return documents;
  }

  private static <T> T pick(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static List<ByteKey> bytesOf(List<BsonDocument> documents) {
    return documents.stream().map(Documents::bytesOf).map(ByteKey::new).toList();
  }
}
