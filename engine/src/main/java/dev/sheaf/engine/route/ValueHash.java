package dev.sheaf.engine.route;

import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.value.TypeRank;
import dev.sheaf.engine.value.Values;
import java.math.BigDecimal;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.bson.BsonType;
import org.bson.BsonValue;

/**
 * MongoDB's hash of a value: the first eight bytes of the MD5 of a zero seed, the value's canonical
 * type and its payload. Numbers are truncated to 64-bit integers, so equal values hash alike.
 */
final class ValueHash {
  private static final int SEED = 0;
  private static final int END_OF_MEMBERS = 0;
  private static final BigDecimal LOWEST = BigDecimal.valueOf(Long.MIN_VALUE);
  private static final BigDecimal HIGHEST = BigDecimal.valueOf(Long.MAX_VALUE);

  private final MessageDigest digest;
  private final byte[] bson;

  private ValueHash(byte[] bson) {
    this.bson = bson;
    try {
      digest = MessageDigest.getInstance("MD5");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("This Java runtime has no MD5", e);
    }
  }

  static long of(byte[] bson, int element) {
    ValueHash hash = new ValueHash(bson);
    hash.addLittleEndian(SEED, Integer.BYTES);
    hash.add(element, false);
    return RawBson.int64(hash.digest.digest(), 0);
  }

  private void add(int element, boolean withName) {
    BsonType type = RawBson.typeOf(bson, element);
    int value = RawBson.valueOf(bson, element);
    TypeRank rank = TypeRank.of(type);
    addLittleEndian(rank.canonical(), Integer.BYTES);
    if (withName) digest.update(bson, element + 1, value - element - 1);
    switch (rank) {
      case NUMBER -> addLittleEndian(truncated(RawBson.decode(bson, type, value)), Long.BYTES);
      case DOCUMENT, ARRAY -> {
        int member = RawBson.first(value);
        for (; !RawBson.isEnd(bson, member); member = RawBson.next(bson, member)) add(member, true);
        addLittleEndian(END_OF_MEMBERS, Integer.BYTES);
      }
      default -> digest.update(bson, value, RawBson.endOf(bson, type, value) - value);
    }
  }

  private static long truncated(BsonValue number) {
    if (!number.isDecimal128()) return number.asNumber().longValue();
    if (!Values.isFinite(number)) return (long) number.asNumber().doubleValue();
    BigDecimal exact = Values.exact(number);
    return exact.abs().compareTo(BigDecimal.ONE) < 0
        ? 0
        : exact.max(LOWEST).min(HIGHEST).longValue();
  }

  private void addLittleEndian(long number, int bytes) {
    for (int i = 0; i < bytes; i++) digest.update((byte) (number >>> (Byte.SIZE * i)));
  }
}
