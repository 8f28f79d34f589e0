package dev.sheaf.bench.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.bench.client.Likeness;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpectedTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0 | 9 | [1, 2, 3, 4, 5, 6] | true
          0 | 9 | [1, 4, 2, 3, 6, 5] | true
          0 | 9 | [2, 1, 3, 4, 5, 6] | false
          0 | 9 | [1, 2, 2, 4, 5, 6] | false
          0 | 9 | [1, 2, 3, 4, 5]    | false
          2 | 3 | [4, 2, 6]          | true
          2 | 3 | [4, 5, 6]          | false
          0 | 2 | [1, 2, 3]          | false
          7 | 2 | []                 | true
          """)
  void tiesMayComeInAnyOrder(int skip, int limit, String answer, boolean right) {
    List<BsonValue> up = BsonArray.parse("[1, 2, 3, 4, 5, 6]");
    List<BsonValue> down = BsonArray.parse("[1, 4, 3, 2, 6, 5]");
    Expected expected = new Expected(Expected.runsOfTies(up, up, down), skip, limit);
    assertThat(expected.faultOf(BsonArray.parse(answer), Likeness.STRICT).isEmpty())
        .isEqualTo(right);
  }

  @Test
  void scoresThatDifferByRoundingAreTies() {
    List<BsonValue> ranked =
        BsonArray.parse("[{score: 2.0}, {score: 1.1000000000000003}, {score: 1.1}, {score: 1.09}]");
    assertThat(Expected.runsOfScores(ranked)).map(List::size).containsExactly(1, 2, 1);
  }
}
