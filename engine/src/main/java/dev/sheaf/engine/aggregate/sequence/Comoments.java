package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.Decimals;
import dev.sheaf.engine.value.Values;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.function.IntFunction;
import org.bson.BsonDouble;
import org.bson.BsonNull;
import org.bson.BsonValue;

/**
 * A covariance, or a standard deviation as the root of one. Its sums are exact, so a row leaves the
 * window without a trace.
 */
final class Comoments implements WindowFunction.WindowState {
  private final IntFunction<BsonValue> xs;
  private final IntFunction<BsonValue> ys;
  private final boolean isSample;
  private final boolean takesRoot;
  private BigDecimal sumX = BigDecimal.ZERO;
  private BigDecimal sumY = BigDecimal.ZERO;
  private BigDecimal products = BigDecimal.ZERO;
  private long count;
  private long notFinite;
  private long decimals;

  Comoments(
      IntFunction<BsonValue> xs, IntFunction<BsonValue> ys, boolean isSample, boolean takesRoot) {
    this.xs = xs;
    this.ys = ys;
    this.isSample = isSample;
    this.takesRoot = takesRoot;
  }

  @Override
  public void change(int row, int sign) {
    BsonValue x = xs.apply(row);
    BsonValue y = ys.apply(row);
    if (!Arithmetic.isNumber(x) || !Arithmetic.isNumber(y)) return;
    count += sign;
    if (x.isDecimal128() || y.isDecimal128()) decimals += sign;
    if (!Values.isFinite(x) || !Values.isFinite(y)) {
      notFinite += sign;
      return;
    }
    BigDecimal signedX = Values.exact(x).multiply(BigDecimal.valueOf(sign));
    sumX = sumX.add(signedX);
    sumY = sumY.add(Values.exact(y).multiply(BigDecimal.valueOf(sign)));
    products = products.add(signedX.multiply(Values.exact(y)));
  }

  @Override
  public BsonValue result(int from, int to) {
    long degrees = count - (isSample ? 1 : 0);
    if (degrees <= 0) return BsonNull.VALUE;
    if (notFinite > 0) return new BsonDouble(Double.NaN);
    BigDecimal spread =
        products
            .multiply(BigDecimal.valueOf(count))
            .subtract(sumX.multiply(sumY))
            .divide(BigDecimal.valueOf(count * degrees), MathContext.DECIMAL128);
    if (takesRoot) return new BsonDouble(Math.sqrt(spread.doubleValue()));
    return decimals > 0 ? Decimals.nearest(spread) : new BsonDouble(spread.doubleValue());
  }
}
