package dev.sheaf.engine.column.block;

import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.SinkValues;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.ToIntFunction;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.bson.BsonNull;
import org.bson.BsonValue;

/**
 * Stretches of the sort order that hold all of a column's values, with a missing value as null.
 *
 * @param ends the least and the greatest value of each stretch in turn
 */
public record ColumnBounds(List<BsonValue> ends) {
  /** A longer value is not kept, and its end of the stretch is left open. */
  private static final int MAX_VALUE_BYTES = 128;

  public static ColumnBounds of(Column column) {
    if (column.hasArrays()) return new ColumnBounds(List.of(new BsonMinKey(), new BsonMaxKey()));
    List<BsonValue> ends = new ArrayList<>();
    if (column.hasNumbers()) {
      ends.add(column.domain().valueOf(column.numbers().min()));
      ends.add(column.domain().valueOf(column.numbers().max()));
    }
    Dictionary entries = column.dictionary();
    if (entries.size() > 0) {
      ends.add(endAt(entries, 0, new BsonMinKey()));
      ends.add(endAt(entries, entries.size() - 1, new BsonMaxKey()));
    }
    return new ColumnBounds(ends);
  }

  public static ColumnBounds read(ByteReader in) {
    List<BsonValue> ends = new ArrayList<>();
    for (int left = in.oneByte(); left > 0; left--) ends.add(SinkValues.decode(in.sized(), 0));
    return new ColumnBounds(ends);
  }

  public void write(ByteSink out) {
    out.put(ends.size());
    for (BsonValue end : ends) out.sized(SinkValues.encode(end));
  }

  /**
   * Whether {@code side} can be zero for a value. It must be negative before those values and
   * positive after.
   */
  public boolean meet(ToIntFunction<BsonValue> side) {
    for (int i = 0; i < ends.size(); i += 2) {
      if (side.applyAsInt(ends.get(i)) <= 0 && side.applyAsInt(ends.get(i + 1)) >= 0) return true;
    }
    return false;
  }

  private static BsonValue endAt(Dictionary entries, int entry, BsonValue open) {
    if (entries.endOf(entry) - entries.startOf(entry) > MAX_VALUE_BYTES) return open;
    return Objects.requireNonNullElse(entries.valueOf(entry), BsonNull.VALUE);
  }
}
