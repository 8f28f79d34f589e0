package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.SinkValues;
import dev.sheaf.engine.vector.Vector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import org.bson.BsonDecimal128;
import org.bson.BsonInt64;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/**
 * {@code $sum} and {@code $avg}, which ignore values other than numbers and round only at the end.
 */
final class SumAccumulator implements Accumulator {
  private static final byte LONG = (byte) SinkValues.widthOf(BsonType.INT64);
  private static final byte DOUBLE = (byte) SinkValues.widthOf(BsonType.DOUBLE);
  private static final byte DECIMAL = (byte) SinkValues.widthOf(BsonType.DECIMAL128);

  /** How many digits the largest finite decimal has. */
  private static final int MAX_WHOLE_DIGITS = 6145;

  private final boolean averages;
  private final ExactSums sums = new ExactSums();

  /** Kept only for an average. */
  private final LongColumn counts = new LongColumn();

  /** The widest type that each group has met. */
  private byte[] widths = {};

  private boolean areAllInts = true;

  SumAccumulator(boolean averages) {
    this.averages = averages;
  }

  /**
   * The result for {@code count} numbers of at most this width, which {@code add} sums as group 0.
   */
  static BsonValue resultOf(boolean averages, int width, long count, Consumer<ExactSums> add) {
    SumAccumulator totals = new SumAccumulator(averages);
    totals.grow(1);
    totals.widths[0] = (byte) width;
    totals.counts.values()[0] = count;
    add.accept(totals.sums);
    Vector result = new Vector().start(1);
    totals.finish(0, result, 0);
    return Objects.requireNonNull(result.valueAt(0));
  }

  @Override
  public void grow(int capacity) {
    sums.grow(capacity);
    counts.grow(capacity);
    widths = Arrays.copyOf(widths, capacity);
  }

  @Override
  public void add(GroupIds groups, GroupInputs.OutputInput input) {
    Vector values = input.values();
    byte kind = values.kind();
    int[] ids = groups.ids();
    long[] payloads = values.payloads();
    if (!Vector.isNumber(kind)) {
      for (int i = 0; i < groups.count(); i++) addOne(ids[i], values, i);
      return;
    }
    if (Vector.isInteger(kind)) {
      sums.integers().addAll(groups, payloads, values.bits());
    } else if (kind == Vector.DOUBLE) {
      for (int i = 0; i < groups.count(); i++) {
        sums.addReal(ids[i], Double.longBitsToDouble(payloads[i]));
      }
    } else {
      sums.addDecimals(groups, values);
    }
    if (averages) counts.count(groups);
    if (kind == Vector.INT) return;
    byte width = widthOf(kind);
    for (int i = 0; i < (groups.areSame() ? 1 : groups.count()); i++) widen(ids[i], width);
  }

  @Override
  public void write(GroupIds groups, ByteSink out) {
    out.put(areAllInts ? 0 : 1);
    for (int i = 0; !areAllInts && i < groups.count(); i++) out.put(widths[groups.ids()[i]]);
    counts.write(groups, out);
    sums.write(groups, out);
  }

  @Override
  public void merge(GroupIds groups, ByteReader in) {
    boolean hasWidths = in.oneByte() != 0;
    for (int i = 0; hasWidths && i < groups.count(); i++) {
      widen(groups.ids()[i], (byte) in.oneByte());
    }
    counts.merge(groups, in);
    sums.merge(groups, in);
  }

  @Override
  public void finish(GroupIds groups, Vector out) {
    boolean areLongs = !averages && sums.areAllLongs();
    for (int i = 0; i < groups.count(); i++) {
      int group = groups.ids()[i];
      if (areLongs && widths[group] <= LONG) setInteger(group, out, i);
      else finish(group, out, i);
    }
    out.finish();
  }

  @Override
  public long bytes() {
    return sums.bytes() + counts.bytes() + widths.length;
  }

  private void addOne(int group, Vector values, int index) {
    byte kind = values.kindAt(index);
    long payload = values.payloads()[index];
    if (Vector.isInteger(kind)) {
      sums.integers().add(group, payload);
    } else if (kind == Vector.DOUBLE) {
      sums.addReal(group, Double.longBitsToDouble(payload));
    } else if (kind >= Vector.DECIMAL) {
      sums.addDecimal(group, 0, payload, kind - Vector.DECIMAL);
    } else if (values.isEntryOf(index, BsonType.DECIMAL128)) {
      sums.addDecimal(group, values.entries().array(), values.startAt(index));
    } else {
      return;
    }
    if (kind != Vector.INT) widen(group, widthOf(kind));
    if (averages) counts.values()[group]++;
  }

  /** The kinds of ints, longs and doubles are their widths. */
  private static byte widthOf(byte kind) {
    return kind <= Vector.DOUBLE ? kind : DECIMAL;
  }

  private void widen(int group, byte width) {
    areAllInts = false;
    if (widths[group] < width) widths[group] = width;
  }

  private void finish(int group, Vector out, int index) {
    if (averages && counts.get(group) == 0) {
      out.set(index, Vector.NULL, 0);
    } else if (widths[group] == DECIMAL) {
      if (!sums.setScaled(group, out, index)) out.set(index, decimal(group));
      if (averages) {
        out.set(
            index,
            Arithmetic.divide(
                Objects.requireNonNull(out.valueAt(index)), new BsonInt64(counts.get(group))));
      }
    } else if (averages) {
      out.setDouble(index, sums.nearest(group) / (double) counts.get(group));
    } else if (widths[group] == DOUBLE) {
      out.setDouble(index, sums.nearest(group));
    } else {
      BigInteger whole = sums.exact(group).toBigInteger();
      if (whole.bitLength() >= Long.SIZE) out.setDouble(index, whole.doubleValue());
      else setInteger(group, whole.longValue(), out, index);
    }
  }

  private void setInteger(int group, Vector out, int index) {
    setInteger(group, sums.integers().low(group), out, index);
  }

  private void setInteger(int group, long sum, Vector out, int index) {
    out.set(index, widths[group] < LONG && sum == (int) sum ? Vector.INT : Vector.LONG, sum);
  }

  private BsonValue decimal(int group) {
    BigDecimal rounded = sums.exact(group).round(MathContext.DECIMAL128);
    double special = sums.special(group);
    if (special == 0 && rounded.precision() - rounded.scale() > MAX_WHOLE_DIGITS) {
      special = rounded.signum() * Double.POSITIVE_INFINITY;
    }
    return new BsonDecimal128(
        special == 0 ? new Decimal128(rounded) : Decimal128.parse(Double.toString(special)));
  }
}
