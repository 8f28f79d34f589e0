package dev.sheaf.engine.column;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.column.segment.MemorySegmentFiles;
import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.column.table.BlockSize;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.vector.SinkValues;
import dev.sheaf.engine.vector.ValueHashes;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which segments a filter rules out with their columns unread. */
class SkippingTest {
  private static final int SEGMENTS = 20;
  private static final int ROWS = 1024;
  private static final int DOCUMENTS = SEGMENTS * ROWS;
  private static final long DAY = 86_400_000;
  private static final BlockSize SIZE = new BlockSize(ROWS, Long.MAX_VALUE);
  private static final ColumnShard.ColumnSnapshot IN_ORDER_OF_ARRIVAL =
      load("{shardKey: {_id: 1}}", id -> id);

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      {at: {$gte: {$date: 864000000}, $lt: {$date: 950400000}}}   | 1
      {$or: [{at: {$date: 0}}, {at: {$gt: {$date: 1700000000}}}]} | 2
      {email: 'user777@example.com'}                              | 3
      {email: {$in: ['user1@example.com', 'nobody']}}             | 3
      {account: 7919}                                             | 3
      {account: 7919.0}                                           | 3
      {account: NumberDecimal('7919.00')}                         | 3
      {email: null}                                               | 0
      """)
  void aFilterReadsFewSegments(String filter, int segments) {
    ColumnScan scan = IN_ORDER_OF_ARRIVAL.scan(filter);

    assertThat(scan.count())
        .isEqualTo(
            IN_ORDER_OF_ARRIVAL
                .rows(Filter.parse(BsonDocument.parse(filter)), ColumnShard.WHOLE)
                .size());
    assertThat(scan.examined()).isLessThanOrEqualTo((long) segments * ROWS);
  }

  @Test
  void timePartitionsThatArrivedInNoOrderAreSortedIntoSegments() {
    ColumnShard.ColumnSnapshot shuffled =
        load(
            "{shardKey: {_id: 1}, timePartition: {field: 'at', every: 'day'}}",
            id -> id * 3571 % DOCUMENTS);
    ColumnScan day = shuffled.scan("{at: {$gte: {$date: 864000000}, $lt: {$date: 950400000}}}");

    assertThat(day.count()).isEqualTo(ROWS);
    assertThat(day.examined()).isLessThan(DOCUMENTS / 2);
  }

  @Test
  void theHashesThatSegmentsStoreStayAsTheyAre() {
    List<Integer> hashes =
        Stream.of(new BsonInt32(7), new BsonDouble(0.5), new BsonString("seven, and a little more"))
            .map(value -> ValueHashes.of(SinkValues.encode(value), value.getBsonType(), 1))
            .toList();

    assertThat(hashes)
        .as("raise ShardColumns.FORMAT if these change")
        .containsExactly(1436384058, -1586906742, -1637175379);
  }

  /** The keys are in no order, as hashed ones are. Each segment's worth of times is one day. */
  private static ColumnShard.ColumnSnapshot load(String definition, IntUnaryOperator time) {
    ColumnShard shard =
        new ColumnShard(new BlockCache(1 << 30, SIZE), new MemorySegmentFiles(), definition);
    for (int arrival = 0; arrival < DOCUMENTS; arrival++) {
      int id = arrival * 7919 % DOCUMENTS;
      shard.put(
          id,
          new BsonDocument("at", new BsonDateTime(time.applyAsInt(arrival) * DAY / ROWS))
              .append("email", new BsonString("user" + id + "@example.com"))
              .append("account", new BsonInt32(id)));
    }
    return shard.settle();
  }
}
