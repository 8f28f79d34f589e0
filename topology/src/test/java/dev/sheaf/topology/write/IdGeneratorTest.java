package dev.sheaf.topology.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.topology.catalog.IdLeases;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.rocks.RocksResources;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IdGeneratorTest {
  private static final long NOON = Instant.parse("2027-06-01T12:00:00Z").toEpochMilli();
  private static final long MILLIS = NOON - Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();

  private final AtomicLong clock = new AtomicLong(NOON);
  private final RocksResources rocks = new RocksResources(64 << 20);
  private LocalCopy copy;
  private IdLeases catalog;

  @BeforeEach
  void open(@TempDir Path directory) {
    copy = new LocalCopy(0, directory, rocks, new BlockCache(1 << 20), PurgePolicy.DEFAULT, NOON);
    catalog = new IdLeases(copy.state());
  }

  @AfterEach
  void close() {
    copy.close();
    rocks.close();
  }

  private IdGenerator instance(int level) {
    return new IdGenerator(clock::get, () -> level, this::decide);
  }

  private Outcome decide(CatalogCommand command) {
    Record lease = catalog.apply(command, clock.get()).orElseThrow();
    return new Outcome(0, RecordCodec.encode(lease), null, null);
  }

  @Test
  void aTicketOfTheFirstLevelGivesTheIdsThatItAlwaysDid() {
    IdGenerator.IdRange run = new IdGenerator.IdRange(5, MILLIS << 12, null);

    assertThat(run.id(3)).isEqualTo(MILLIS << 22 | 5 << 12 | 3);
    assertThat(run.id(4096)).isEqualTo((MILLIS + 1) << 22 | 5 << 12);
    assertThat(instance(FormatLevel.FIRST).reserve(1).id(0)).isEqualTo(MILLIS << 22);
  }

  @Test
  void idsRiseWithTheTimeAcrossInstancesAndSizesOfWrites() {
    Random random = new Random(3);
    List<IdGenerator> instances =
        Stream.generate(() -> instance(FormatLevel.LATEST)).limit(200).toList();
    List<Long> ids = new ArrayList<>();

    for (int write = 0; write < 600; write++) {
      int count = random.nextBoolean() ? random.nextInt(1, 60) : random.nextInt(1, 600);
      IdGenerator.IdRange run = instances.get(random.nextInt(200)).reserve(count);
      IntStream.range(0, count).mapToObj(run::id).forEach(ids::add);
      clock.addAndGet(3);
    }

    assertThat(ids).isSorted();
    assertThat(ids.get(0) >> 12).isEqualTo(MILLIS);
  }

  @Test
  void idsNeverCollideOrOutgrowADoubleAcrossRestartsAndAClockThatJumps() {
    Random random = new Random(7);
    IdGenerator[] instances = {instance(FormatLevel.LATEST), instance(FormatLevel.LATEST)};
    Set<Long> seen = new HashSet<>();

    for (int step = 0; step < 3000; step++) {
      if (random.nextInt(10) == 0) instances[random.nextInt(2)] = instance(FormatLevel.LATEST);
      if (random.nextInt(5) == 0) clock.set(NOON + random.nextInt(-3, 4) * 3_600_000L);
      if (step % 300 == 0) clock.set(0);
      int count = random.nextInt(1, 100);
      IdGenerator.IdRange run = instances[random.nextInt(2)].reserve(count);
      assertThat(IntStream.range(0, count).mapToLong(run::id))
          .allMatch(id -> id > 0 && id < 1L << 53 && seen.add(id));
    }
  }
}
