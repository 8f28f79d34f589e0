package dev.sheaf.engine.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.limit.MemorySpill;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.value.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Groups that are flushed, partitioned and spilled, and sums that leave their usual widths. */
class ManyGroupsTest {
  @ParameterizedTest(name = "{0} bytes")
  @ValueSource(longs = {200_000, 1L << 28})
  void manyGroupsAreRightInAnyMemory(long bytes) {
    Random random = new Random(bytes);
    List<BsonDocument> documents = new ArrayList<>();
    for (int id = 0; id < 36_000; id++) {
      int key = id < 35_000 ? id : random.nextInt(35_000);
      BsonValue number = random.nextInt(9) == 0 ? new BsonDouble(key) : new BsonInt32(key);
      documents.add(
          new BsonDocument("k", number)
              .append("t", new BsonString("t" + key % 20_000))
              .append("v", new BsonInt32(id)));
    }
    BsonArray pipeline =
        BsonArray.parse(
            """
            [{$group: {_id: {k: '$k', t: '$t'}, n: {$sum: 1}, first: {$first: '$v'}, all: {$addToSet: '$v'}}},
             {$sort: {n: -1}}, {$limit: 1200}]
            """);
    MemorySpill spill = new MemorySpill();
    QueryLimits limits = SplitDocuments.limits(bytes, spill);

    List<BsonDocument> groups = new SplitDocuments(documents, 1, "v").run(pipeline, limits);

    assertThat(groups).isEqualTo(RowByRow.run(documents, pipeline));
    assertThat(spill.createdFiles() > 0).isEqualTo(bytes < 1 << 20);
    assertThat(spill.openFiles()).isZero();
    assertThat(limits.memory().usedBytes()).isZero();
  }

  @ParameterizedTest(name = "by {0}")
  @ValueSource(strings = {"'$t'", "'$any'", "{t: '$t', k: '$k'}", "'$k'"})
  void keysThatSeldomRepeatAreMergedOnlyAtTheEnd(String key) {
    Random random = new Random(key.hashCode());
    List<BsonDocument> documents = new ArrayList<>();
    for (int id = 0; id < 40_000; id++) {
      int number = random.nextInt(10) == 0 ? random.nextInt(50) : random.nextInt(60_000);
      BsonValue spelled = random.nextBoolean() ? new BsonDouble(number) : new BsonInt64(number);
      BsonValue text = new BsonString("text " + number);
      BsonValue any =
          List.of(text, spelled, BsonNull.VALUE, new BsonDocument("a", spelled), text)
              .get(number % 97 % 5);
      documents.add(
          new BsonDocument("v", new BsonInt32(id))
              .append("k", spelled)
              .append("t", text)
              .append("any", any)
              .append("s", new BsonString("s" + random.nextInt(999))));
    }
    BsonArray pipeline =
        BsonArray.parse(
            """
      [{$group: {_id: %s, sum: {$sum: '$v'}, last: {$last: '$s'}, least: {$min: '$s'}, set: {$addToSet: '$s'},
                 two: {$firstN: {input: '$v', n: 2}}, spread: {$stdDevPop: '$v'}}}, {$sort: {sum: -1}}, {$limit: 900}]
      """
                .formatted(key));

    assertThat(
            new SplitDocuments(documents, 1, "v")
                .run(pipeline, SplitDocuments.limits(1L << 28, new MemorySpill())))
        .isEqualTo(RowByRow.run(documents, pipeline));
  }

  @Test
  void integersOfEveryLengthBecomeTheirDigits() {
    List<Long> numbers = new ArrayList<>(List.of(Long.MIN_VALUE, Long.MAX_VALUE));
    Random random = new Random(1);
    for (long power = 1, digits = 1; digits < 20; digits++, power *= 10) {
      numbers.addAll(
          List.of(power, power - 1, -power, 1 - power, power + random.nextLong(8 * power)));
    }

    assertThat(
            run(
                numbers.stream().<BsonValue>map(BsonInt64::new).toList(),
                "{_id: {$toString: '$v'}}"))
        .map(group -> group.getString("_id").getValue())
        .containsExactlyElementsOf(
            numbers.stream().map(String::valueOf).distinct().sorted().toList());
  }

  @ParameterizedTest(name = "exponents within {0}")
  @ValueSource(ints = {1, 30, 200, 1000})
  void aSumIsTheDoubleNearestToTheTrueOne(int exponents) {
    Random random = new Random(exponents);
    List<BsonValue> numbers = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      numbers.add(
          i % 9 == 0
              ? new BsonInt64(random.nextLong() >> random.nextInt(64))
              : new BsonDouble(
                  Math.scalb(random.nextGaussian(), random.nextInt(-exponents, exponents))));
    }
    BigDecimal exact = numbers.stream().map(Values::exact).reduce(BigDecimal.ZERO, BigDecimal::add);

    assertThat(run(numbers, "{_id: 0, sum: {$sum: '$v'}}").get(0).get("sum"))
        .isEqualTo(new BsonDouble(exact.doubleValue()));
  }

  @Test
  void decimalsOfAnyScaleAndWidthSumExactly() {
    Random random = new Random(1);
    List<BsonValue> numbers = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      BigInteger digits =
          new BigInteger(random.nextInt(75), random)
              .multiply(BigInteger.valueOf(random.nextInt(3) - 1L));
      numbers.add(
          new BsonDecimal128(new Decimal128(new BigDecimal(digits, random.nextInt(-1, 7)))));
    }
    BigDecimal exact = numbers.stream().map(Values::exact).reduce(BigDecimal.ZERO, BigDecimal::add);

    assertThat(run(numbers, "{_id: 0, sum: {$sum: '$v'}}").get(0).get("sum"))
        .isEqualTo(new BsonDecimal128(new Decimal128(exact)));
  }

  @Test
  void equalKeysShareAGroupUnderTheirPlainestSpelling() {
    BsonArray keys =
        BsonArray.parse(
            """
            [NumberDecimal('7.00'), 7.0, NumberLong(7), 7, NumberDecimal('0.50'), 0.5, NaN, NumberDecimal('NaN'),
             NumberDecimal('9007199254740993'), NumberLong('9007199254740993'), 9007199254740992.0,
             NumberDecimal('9223372036854775808'), 9223372036854775808.0, NumberDecimal('0.1'),
             NumberDecimal('0.100000000000000000000000'), -0.0, NumberDecimal('0E+9'), {a: [1]}, {a: [1.0]}]
            """);

    List<BsonDocument> groups = run(keys, "{_id: '$v', n: {$sum: 1}}");

    assertThat(groups)
        .map(group -> group.getInt32("n").getValue())
        .containsExactly(2, 2, 2, 2, 4, 1, 2, 2, 2);
    assertThat(groups)
        .map(group -> group.get("_id"))
        .contains(new BsonInt32(7), new BsonDouble(0.5));
  }

  @Test
  void largeValuesGoThroughInSmallBatches() {
    List<BsonValue> texts =
        IntStream.range(0, 40)
            .<BsonValue>mapToObj(
                n -> new BsonString(n % 20 + "x".repeat(n % 20 == 7 ? 1_500_000 : 100_000)))
            .toList();

    List<BsonDocument> groups =
        run(texts, "{_id: {$concat: ['$v', '$v']}, all: {$push: '$v'}, most: {$max: '$v'}}");

    assertThat(groups)
        .hasSize(20)
        .allSatisfy(
            group ->
                assertThat(group.getArray("all"))
                    .containsExactly(group.get("most"), group.get("most")));
  }

  private static List<BsonDocument> run(List<BsonValue> values, String group) {
    List<BsonDocument> documents = new ArrayList<>();
    for (BsonValue value : values) {
      documents.add(new BsonDocument("_id", new BsonInt32(documents.size())).append("v", value));
    }
    return new SplitDocuments(documents, 4, "_id").run("[{$group: %s}]".formatted(group));
  }
}
