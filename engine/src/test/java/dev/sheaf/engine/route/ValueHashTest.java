package dev.sheaf.engine.route;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.layout.Layouts;
import dev.sheaf.engine.value.RawBson;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValueHashTest {
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          41                       | -2576864206115372812
          41.9                     | -2576864206115372812
          {$numberLong: '41'}      | -2576864206115372812
          {$numberDecimal: '40.9'} | -2576864206115372812
          'sheaf'                  | -6274276959553732361
          """)
  void hashesStayAsTheyAre(String value, long hash) {
    assertThat(ValueHash.of(Layouts.bson("{v: " + value + "}"), RawBson.first(0))).isEqualTo(hash);
  }

  @Test
  void equalNumbersHashAlike() {
    for (int quarters = -40; quarters <= 40; quarters++) {
      double number = quarters / 4.0;
      byte[] decimal = Layouts.bson("{v: {$numberDecimal: '" + number + "'}}");

      assertThat(ValueHash.of(Layouts.bson("{v: " + number + "}"), RawBson.first(0)))
          .as("%s", number)
          .isEqualTo(ValueHash.of(decimal, RawBson.first(0)));
    }
  }
}
