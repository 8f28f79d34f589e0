package dev.sheaf.topology.traffic;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.ShardKey;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.metadata.CollectionDefinitions;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TrafficTest {
  private static final CollectionLayout ORDERS =
      CollectionDefinitions.define(
              1, "orders", BsonDocument.parse("{shardKey: {user: 'hashed'}}"), ClusterPlan.first(4))
          .layout();

  private long nanos;
  private final Traffic traffic = new Traffic(() -> nanos);
  private final TrafficMeter meter = traffic.meter(0, ORDERS.id());

  @Test
  void ratesAreOfTheLastMinuteAndTotalsForEver() {
    for (int second = 0; second < 100; second++) {
      for (int n = 0; n < 5; n++) read("{user: 1}");
      nanos += SECONDS.toNanos(1);
    }
    assertThat(meter.activity().readsPerSecond()).isEqualTo(5.0);
    nanos += SECONDS.toNanos(3_600);
    assertThat(meter.activity().readsPerSecond()).isZero();
    assertThat(meter.activity().keys()).isEmpty();
    assertThat(meter.reads()).isEqualTo(500);
  }

  @Test
  void aHotKeyStandsOutOfAThinSampleWhateverItsNumberType() {
    for (int n = 0; n < 20_000; n++) {
      write(null, "{_id: %d, user: %d}".formatted(n, n % 2 == 0 ? 7 : 100 + n));
    }
    for (int n = 0; n < 100; n++) read("{user: 7.0}");
    RecentActivity activity = meter.activity();
    assertThat(activity.keys())
        .filteredOn(it -> ByteKey.of(it.key()).equals(ByteKey.of(BsonDocument.parse("{user: 7}"))))
        .hasSize(1);
    assertThat((double) activity.keys().get(0).count() / activity.requests()).isBetween(0.3, 0.7);
    assertThat(meter.arrivals()).hasSizeBetween(128, 256);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {a: 1}                     | {a: 'hashed'} | 1
          {a: {$in: [1, 2]}}         | {a: 'hashed'} | 1
          {a: {$gt: 1}}              | {a: 'hashed'} | 0
          {a: {$gt: 1}}              | {a: 1, b: 1}  | 1
          {b: 1}                     | {a: 1, b: 1}  | 0
          {a: {$ne: 1}}              | {a: 1}        | 0
          {$or: [{a: 1}, {a: 2}]}    | {a: 1}        | 1
          {$or: [{a: 1}, {b: 2}]}    | {a: 1}        | 0
          """)
  void aReadCountsAsTargetedIfRoutingWouldTargetIt(String filter, String candidate, double share) {
    read(filter);
    assertThat(meter.targetedBy(key(candidate)).value()).isEqualTo(share);
  }

  @Test
  void aReadWithoutAFilterIsLoadButCountsAgainstNoKey() {
    read("{}");
    read("{user: 1}");
    assertThat(meter.targetedBy(key("{user: 1}"))).isEqualTo(new Fraction(1, 1));
    assertThat(meter.reads()).isEqualTo(2);
  }

  @Test
  void aBroadcastCountsOnceOverAllItsShards() {
    read("{status: 'paid'}");
    read("{user: 1}");
    assertThat(meter.targetedBy(key("{status: 1}"))).isEqualTo(new Fraction(0.25, 1.25));
  }

  @Test
  void anUpdateChangesAKeyIfItChangesAFieldOrWhatHoldsIt() {
    write(
        "{_id: 1, to: {city: 'Oslo', zip: 1}, n: 1}", "{_id: 1, to: {city: 'Oslo', zip: 2}, n: 1}");
    write("{_id: 1, to: {city: 'Oslo'}, n: 1}", "{_id: 1, n: 1, name: 1}");
    write(null, "{_id: 2, n: 2}");
    assertThat(meter.changesTo(key("{'to.city': 1}"))).isEqualTo(new Fraction(1, 2));
    assertThat(meter.changesTo(key("{n: 1, to: 1}"))).isEqualTo(new Fraction(2, 2));
    assertThat(meter.changesTo(key("{n: 1}"))).isEqualTo(new Fraction(0, 2));
  }

  private void read(String filter) {
    meter.read(ORDERS, Filter.parse(BsonDocument.parse(filter)));
  }

  private void write(@Nullable String old, String now) {
    byte[] document = bytes(now);
    byte[] key = ORDERS.place(document).storedKey();
    traffic.writing(0, ORDERS, new OneValue(old == null ? null : bytes(old)), key, document);
  }

  private record OneValue(byte @Nullable [] value) implements KeyValues {
    @Override
    public byte @Nullable [] get(byte[] key) {
      return value;
    }

    @Override
    public KeyValueIterator scan(byte[] from, byte[] to, boolean descending) {
      throw new AssertionError("A write's sample needs no scan");
    }
  }

  private static byte[] bytes(String json) {
    return Documents.bytesOf(BsonDocument.parse(json));
  }

  private static ShardKey key(String json) {
    return ShardKey.parse(BsonDocument.parse(json));
  }
}
