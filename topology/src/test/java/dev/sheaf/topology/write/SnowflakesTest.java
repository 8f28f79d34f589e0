package dev.sheaf.topology.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.topology.command.CatalogCommand.IdLease;
import java.time.Instant;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SnowflakesTest {
  private static final long NOON = Instant.parse("2026-06-01T12:00:00Z").toEpochMilli();

  @Test
  void anIdHoldsItsTimeItsWorkerAndItsSequence() {
    Snowflakes ids =
        new Snowflakes(() -> NOON, asked -> new IdLease(5, NOON, NOON + asked.millis()));
    Snowflakes.Run run = ids.reserve(5000);
    long millis = NOON - Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();

    assertThat(run.id(3)).isEqualTo(millis << 22 | 5 << 12 | 3);
    assertThat(run.id(4096)).isEqualTo((millis + 1) << 22 | 5 << 12);
  }

  @Test
  void idsNeverCollideAcrossRestartsAndAClockThatJumps() {
    Random random = new Random(7);
    AtomicLong clock = new AtomicLong(NOON);
    AtomicLong leasedUntil = new AtomicLong();
    // One worker number for all, as when the numbers have gone round.
    Supplier<Snowflakes> start =
        () ->
            new Snowflakes(
                clock::get,
                asked -> {
                  long from = Math.max(asked.from(), leasedUntil.get());
                  leasedUntil.set(from + asked.millis());
                  return new IdLease(0, from, from + asked.millis());
                });
    Snowflakes[] instances = {start.get(), start.get()};
    Set<Long> seen = new HashSet<>();

    for (int step = 0; step < 400; step++) {
      if (random.nextInt(10) == 0) instances[random.nextInt(2)] = start.get();
      if (random.nextInt(5) == 0) clock.set(NOON + random.nextInt(-3, 4) * 3_600_000L);
      if (step == 300) clock.set(0);
      int count = random.nextInt(1, 1000);
      Snowflakes.Run run = instances[random.nextInt(2)].reserve(count);
      assertThat(IntStream.range(0, count).mapToLong(run::id))
          .allMatch(id -> id > 0 && seen.add(id));
    }
  }
}
