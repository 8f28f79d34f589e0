package dev.sheaf.topology.streams;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** How an instance bears with a starved machine and a wrong clock. */
class PatienceTest {
  private final AtomicLong nanos = new AtomicLong();

  @Test
  void timeoutsWidenWhenTheyKeepExpiringAndNarrowAfterACalm() {
    AdaptiveTimeouts sessions = new AdaptiveTimeouts("sessions", nanos::get);
    sessions.expired();
    sessions.expired();
    assertThat(sessions.factor()).isOne();
    assertThat(sessions.hasJustExpired()).isTrue();
    nanos.addAndGet(AdaptiveTimeouts.SAME_PAUSE_NANOS);
    sessions.expired();
    assertThat(sessions.widen(Map.of("timeout", "3000"), "timeout")).containsEntry("timeout", 6000);
    for (int again = 0; again < 10; again++) {
      nanos.addAndGet(AdaptiveTimeouts.SAME_PAUSE_NANOS);
      sessions.expired();
    }
    assertThat(sessions.factor()).isEqualTo(AdaptiveTimeouts.MAX_FACTOR);

    nanos.addAndGet(AdaptiveTimeouts.CALM_NANOS);
    assertThat(sessions.factor()).isOne();
    assertThat(sessions.hasJustExpired()).isFalse();
  }

  @Test
  void aProofThatTakesLongerThanATermStillServesTheReadsThatBeganBeforeIt()
      throws InterruptedException {
    ReadLease lease = new ReadLease(nanos::get);
    nanos.set(5 * ReadLease.TERM_NANOS);
    lease.renewFrom(2 * ReadLease.TERM_NANOS);

    assertThat(lease.holds()).isFalse();
    assertThat(lease.awaitProofSince(2 * ReadLease.TERM_NANOS, 0)).isTrue();
    assertThat(lease.awaitProofSince(2 * ReadLease.TERM_NANOS + 1, 0)).isFalse();
  }

  @Test
  void aJumpAheadIsDoubtedUntilItHasLasted() {
    AtomicLong wall = new AtomicLong(1_000);
    SteadyClock clock = new SteadyClock(wall::get, nanos::get);
    long year = Duration.ofDays(365).toMillis();

    wall.addAndGet(year);
    assertThat(clock.millis()).isEqualTo(1_000);
    wall.addAndGet(-year + 500);
    assertThat(clock.millis()).isEqualTo(1_500);

    wall.addAndGet(year);
    assertThat(clock.millis()).isEqualTo(1_500);
    nanos.addAndGet(SteadyClock.DOUBT_NANOS);
    assertThat(clock.millis()).isEqualTo(wall.get());
  }
}
