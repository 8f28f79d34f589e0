package dev.sheaf.engine.json;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IsoDatesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2024-02-29                     | 2024-02-29T00:00:00Z
          2024-02-29 13:05               | 2024-02-29T13:05:00Z
          2024-02-29t13:05:07z           | 2024-02-29T13:05:07Z
          2024-02-29T13:05:07.5          | 2024-02-29T13:05:07.500Z
          2024-02-29T13:05:07,123999999Z | 2024-02-29T13:05:07.123Z
          2024-03-01T00:00:00+09         | 2024-02-29T15:00:00Z
          2024-03-01T00:00:00+0530       | 2024-02-29T18:30:00Z
          1969-12-31T20:00:00-03:30      | 1969-12-31T23:30:00Z
          0000-01-01                     | 0000-01-01T00:00:00Z
          """)
  void theUsualFormsAreRead(String text, Instant instant) {
    assertThat(IsoDates.parse(text)).hasValue(instant.toEpochMilli());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "next Tuesday",
        "01/02/2024",
        "2023-02-29",
        "2024-13-01",
        "2024-1-1",
        "2024-01-01T",
        "2024-01-01T24:00",
        "2024-01-01T10:00:00.",
        "2024-01-01T10:00+19:00",
        "2024-01-01T10:00Z and more"
      })
  void anythingElseIsNoDate(String text) {
    assertThat(IsoDates.parse(text)).isEmpty();
  }
}
