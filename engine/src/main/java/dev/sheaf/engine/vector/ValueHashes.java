package dev.sheaf.engine.vector;

import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.value.Values;
import java.math.BigDecimal;
import org.bson.BsonType;
import org.bson.BsonValue;

/**
 * A hash that is the same for equal values, whatever their numeric types. Instances split groups
 * among themselves by it, so all of a cluster's must agree on it. Column segments store it too.
 */
public final class ValueHashes {
  private static final long MULTIPLIER = 0x9E3779B97F4A7C15L;

  private ValueHashes() {}

  /** Of a value in BSON bytes. */
  public static int of(byte[] bson, BsonType type, int value) {
    if (type == BsonType.STRING) {
      int start = RawBson.stringStart(value);
      return ofLong(ofBytes(0, bson, start, start + RawBson.stringLength(bson, value)));
    }
    byte kind = Vector.kindOf(bson, type, value);
    if (kind != Vector.ENTRY) return of(kind, Vector.payloadOf(bson, kind, value));
    return ofLong(
        switch (type) {
          case DECIMAL128 -> ofDecimal(RawBson.decode(bson, type, value));
          case DOCUMENT, ARRAY -> ofMembers(bson, value);
          default -> ofBytes(type.getValue(), bson, value, RawBson.endOf(bson, type, value));
        });
  }

  /** Of a vector's value that is not an entry. */
  public static int of(byte kind, long payload) {
    if (kind == Vector.DOUBLE) return ofLong(ofDouble(Double.longBitsToDouble(payload)));
    if (kind < Vector.DECIMAL) return ofLong(kind < Vector.BOOLEAN ? payload : ~payload - kind);
    int scale = kind - Vector.DECIMAL;
    long one = ScaledDecimals.powerOfTen(scale);
    return ofLong(
        payload % one == 0
            ? payload / one
            : Double.doubleToLongBits(ScaledDecimals.nearest(payload, scale)));
  }

  /** Of an integer or a date. */
  public static int ofLong(long number) {
    return (int) ((mix(0, number) * MULTIPLIER) >>> Integer.SIZE);
  }

  /** Of a stored key. */
  public static long ofKey(byte[] key) {
    return mix(0, ofBytes(0, key, 0, key.length));
  }

  /** A number that is a long stands for itself, and any other for the nearest double. */
  private static long ofDouble(double number) {
    long whole = (long) number;
    return (double) whole == number && number < 0x1p63 ? whole : Double.doubleToLongBits(number);
  }

  private static long ofDecimal(BsonValue number) {
    if (!Values.isFinite(number)) return ofDouble(number.asNumber().doubleValue());
    BigDecimal exact = Values.exact(number);
    double nearest = exact.doubleValue();
    if (Math.abs(nearest) <= 0x1p63 && Math.rint(nearest) == nearest) {
      long whole = exact.longValue();
      if (BigDecimal.valueOf(whole).compareTo(exact) == 0) return whole;
    }
    // Long decimals may share their nearest double by the million, so their digits tell them apart.
    BigDecimal shortest = exact.stripTrailingZeros();
    boolean hasOtherForm =
        (shortest.unscaledValue().bitLength() < Long.SIZE
                && shortest.scale() <= ScaledDecimals.MAX_SCALE
                && shortest.scale() > 0)
            || (Double.isFinite(nearest) && new BigDecimal(nearest).compareTo(exact) == 0);
    return hasOtherForm ? Double.doubleToLongBits(nearest) : shortest.hashCode();
  }

  private static long ofMembers(byte[] bson, int container) {
    long hash = 1;
    int element = RawBson.first(container);
    while (!RawBson.isEnd(bson, element)) {
      BsonType type = RawBson.typeOf(bson, element);
      int value = RawBson.valueOf(bson, element);
      hash = mix(ofBytes(hash, bson, element + 1, value), of(bson, type, value));
      element = RawBson.endOf(bson, type, value);
    }
    return hash;
  }

  private static long ofBytes(long seed, byte[] bytes, int from, int to) {
    long hash = seed + to - from;
    if (to - from < Long.BYTES) {
      for (int i = from; i < to; i++) hash = Long.rotateLeft(hash, Byte.SIZE) ^ (bytes[i] & 0xFF);
      return mix(0, hash);
    }
    int lastWord = to - Long.BYTES;
    for (int i = from; i < lastWord; i += Long.BYTES) hash = mix(hash, RawBson.int64(bytes, i));
    return mix(hash, RawBson.int64(bytes, lastWord));
  }

  private static long mix(long hash, long more) {
    long product = (hash ^ more) * MULTIPLIER;
    return product ^ product >>> Integer.SIZE;
  }
}
