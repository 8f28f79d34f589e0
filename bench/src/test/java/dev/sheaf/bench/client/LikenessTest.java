package dev.sheaf.bench.client;

import static org.assertj.core.api.Assertions.assertThat;

import org.bson.BsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LikenessTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1                     | NumberLong(1)              | true  | true
          1                     | 1.0                        | false | true
          9007199254740993      | 9007199254740992           | false | false
          9007199254740993      | 9007199254740992.0         | false | false
          0.3                   | 0.30000000000000004        | true  | true
          0.3                   | 0.300000000001             | false | true
          0.3                   | 0.30001                    | false | false
          0.0                   | -0.0                       | false | true
          NaN                   | NaN                        | true  | true
          NaN                   | NumberDecimal("NaN")       | false | true
          Infinity              | -Infinity                  | false | false
          Infinity              | 1e308                      | false | false
          NumberDecimal("1.0")  | NumberDecimal("1.00")      | false | true
          NumberDecimal("-0")   | 0                          | false | true
          1                     | true                       | false | false
          {a: 1, b: 2}          | {b: 2, a: 1}               | false | false
          {a: null}             | {}                         | false | false
          [1, [2.0]]            | [1, [2]]                   | false | true
          [1, 2]                | [2, 1]                     | false | false
          [1]                   | [1, 1]                     | false | false
          """)
  void toleratesOnlyWhatIsUnspecified(String one, String other, boolean strict, boolean gathered) {
    BsonDocument left = BsonDocument.parse("{v: " + one + "}");
    BsonDocument right = BsonDocument.parse("{v: " + other + "}");
    assertThat(Likeness.STRICT.same(left, right)).isEqualTo(strict);
    assertThat(Likeness.STRICT.same(right, left)).isEqualTo(strict);
    assertThat(Likeness.GATHERED.same(left, right)).isEqualTo(gathered);
    assertThat(Likeness.GATHERED.same(right, left)).isEqualTo(gathered);
  }
}
