package dev.sheaf.engine.warmup;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WarmUpTest {
  @Test
  void itGetsThroughToWholeAnswers() {
    assertThat(WarmUp.run()).isGreaterThan(200_000);
  }
}
