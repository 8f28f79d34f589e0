package dev.sheaf.engine.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sheaf.engine.Refusal;
import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
  private final MemoryBudget pool = new MemoryBudget(100);
  private final MemoryBudget first = pool.share(80);
  private final MemoryBudget second = pool.share(80);

  private static String refusalOf(MemoryBudget query, long bytes) {
    return catchThrowableOfType(Refusal.class, () -> query.reserve(bytes, "$group")).code();
  }

  @Test
  void aQueryThatOthersCrowdOutSpillsOrIsToldToTryAgain() {
    first.reserve(60, "$group");

    assertThat(second.tryReserve(20)).isFalse();
    assertThat(refusalOf(second, 41)).isEqualTo("memory_busy");
    assertThat(refusalOf(second, 81)).isEqualTo("memory_exceeded");
    second.reserve(40, "$group");
    assertThat(pool.usedBytes()).isEqualTo(100);
  }

  @Test
  void largeRowsAreRefusedOnlyBesideOtherQueries() {
    InHand rows = new InHand(first);
    rows.note(1 << 20);
    first.reserve(80, "$group");

    assertThatThrownBy(() -> new InHand(second).note(1 << 20)).hasMessageContaining("Try again");
    first.releaseAll();
    new InHand(second).note(1 << 20);
  }

  @Test
  void whatAQueryHeldGoesBackOnce() {
    first.reserve(60, "$group");
    second.reserve(10, "$group");
    first.releaseAll();
    first.release(60);

    assertThat(pool.usedBytes()).isEqualTo(10);
  }
}
