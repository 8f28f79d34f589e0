package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.Percentiles;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.Vector;
import java.util.Arrays;
import java.util.Objects;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;

/** {@code $median} and {@code $percentile}. */
final class PercentileAccumulator implements Accumulator {
  private final Percentiles wanted;
  private @Nullable NumberCounts[] groups = {};
  private long bytes;

  PercentileAccumulator(Percentiles wanted) {
    this.wanted = wanted;
  }

  @Override
  public void grow(int capacity) {
    groups = Arrays.copyOf(groups, capacity);
  }

  @Override
  public void add(GroupIds ids, GroupInputs.OutputInput input) {
    Vector values = input.values();
    for (int i = 0; i < ids.count(); i++) {
      double number = Double.NaN;
      if (Vector.isNumber(values.kindAt(i))) {
        number = Vector.doubleOf(values.kindAt(i), values.payloads()[i]);
      } else if (values.isEntryOf(i, BsonType.DECIMAL128)) {
        number = Arithmetic.doubleOf(Objects.requireNonNull(values.valueAt(i)));
      }
      if (!Double.isNaN(number)) bytes += of(ids.ids()[i]).add(number);
    }
  }

  @Override
  public void write(GroupIds ids, ByteSink out) {
    for (int i = 0; i < ids.count(); i++) of(ids.ids()[i]).write(out);
  }

  @Override
  public void merge(GroupIds ids, ByteReader in) {
    for (int i = 0; i < ids.count(); i++) bytes += of(ids.ids()[i]).merge(in);
  }

  @Override
  public void finish(GroupIds ids, Vector out) {
    for (int i = 0; i < ids.count(); i++) out.set(i, of(ids.ids()[i]).percentiles(wanted));
    out.finish();
  }

  @Override
  public long bytes() {
    return bytes + (long) NumberCounts.EMPTY_BYTES * groups.length;
  }

  private NumberCounts of(int group) {
    NumberCounts numbers = groups[group];
    if (numbers == null) {
      numbers = new NumberCounts();
      groups[group] = numbers;
    }
    return numbers;
  }
}
