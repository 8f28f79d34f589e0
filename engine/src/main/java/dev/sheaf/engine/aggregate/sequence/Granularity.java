package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Decimals;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * A series of preferred numbers, to which {@code $bucketAuto} rounds its bounds: some digits in
 * each decade, or the powers of two.
 */
public final class Granularity {
  private static final int[] R80 = {
    100, 103, 106, 109, 112, 115, 118, 122, 125, 128, 132, 136, 140, 145, 150, 155, 160, 165, 170,
        175, 180, 185, 190, 195, 200, 206, 212, 218, 224, 230, 236, 243, 250, 258, 265, 272, 280,
        290, 300, 307,
    315, 325, 335, 345, 355, 365, 375, 387, 400, 412, 425, 437, 450, 462, 475, 487, 500, 515, 530,
        545, 560, 580, 600, 615, 630, 650, 670, 690, 710, 730, 750, 775, 800, 825, 850, 875, 900,
        925, 950, 975
  };
  private static final int[] E24 = {
    100, 110, 120, 130, 150, 160, 180, 200, 220, 240, 270, 300, 330, 360, 390, 430, 470, 510, 560,
    620, 680, 750, 820, 910
  };

  /** The standard has 920 where the formula gives 919. */
  private static final int[] E192 =
      IntStream.range(0, 192)
          .map(step -> (int) Math.round(100 * Math.pow(10, step / 192.0)))
          .map(digits -> digits == 919 ? 920 : digits)
          .toArray();

  /** Three digits each. Empty for the powers of two. */
  private final int[] digits;

  private Granularity(int[] finest, int steps) {
    digits = IntStream.range(0, steps).map(step -> finest[step * finest.length / steps]).toArray();
  }

  public static Granularity named(String name) {
    return switch (name) {
      case "R5", "R10", "R20", "R40" -> new Granularity(R80, Integer.parseInt(name.substring(1)));
      // MongoDB's R80 has only the numbers that R40 lacks.
      case "R80" -> new Granularity(Arrays.copyOfRange(R80, 1, R80.length + 1), 40);
      case "E6", "E12", "E24" -> new Granularity(E24, Integer.parseInt(name.substring(1)));
      case "E48", "E96", "E192" -> new Granularity(E192, Integer.parseInt(name.substring(1)));
      case "1-2-5" -> new Granularity(new int[] {100, 200, 500}, 3);
      case "POWERSOF2" -> new Granularity(new int[0], 0);
      default ->
          throw new Refusal(
                  ErrorCode.INVALID_STAGE,
                  "%s is not a granularity. Use R5, R10, R20, R40, R80, E6, E12, E24, E48, E96, E192, 1-2-5 or POWERSOF2."
                      .formatted(Excerpt.of(new BsonString(name))))
              .because(Flaw.UNKNOWN_VALUE)
              .at("granularity");
    };
  }

  /** The least number of the series that is greater than the value. Zero stays zero. */
  BsonValue above(BsonValue value) {
    return neighbour(value, 1);
  }

  BsonValue below(BsonValue value) {
    return neighbour(value, -1);
  }

  private BsonValue neighbour(BsonValue value, int side) {
    BigDecimal exact = Values.exact(value);
    if (exact.signum() == 0) return value;
    int decade = exact.precision() - exact.scale() - 1;
    Stream<BigDecimal> near =
        digits.length == 0
            ? IntStream.rangeClosed(-2, 5)
                .mapToObj(
                    step ->
                        BigDecimal.valueOf(2)
                            .pow(
                                (int) Math.floor(decade / Math.log10(2)) + step,
                                MathContext.DECIMAL128))
            : IntStream.rangeClosed(decade - 3, decade - 1)
                .boxed()
                .flatMap(
                    power ->
                        Arrays.stream(digits).mapToObj(each -> BigDecimal.valueOf(each, -power)));
    Comparator<BsonValue> outwards = (one, other) -> side * Values.compare(one, other);
    return near.map(number -> typed(number, value))
        .filter(number -> outwards.compare(number, value) > 0)
        .min(outwards)
        .orElse(value);
  }

  private BsonValue typed(BigDecimal number, BsonValue like) {
    if (like.isDecimal128()) return Decimals.nearest(number);
    BsonValue real = new BsonDouble(number.doubleValue());
    if (digits.length > 0 || !Members.isWhole(real, 1, Long.MAX_VALUE)) return real;
    return number.longValue() > Integer.MAX_VALUE
        ? new BsonInt64(number.longValue())
        : new BsonInt32(number.intValue());
  }
}
