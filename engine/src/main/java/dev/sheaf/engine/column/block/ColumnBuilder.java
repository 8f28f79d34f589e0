package dev.sheaf.engine.column.block;

import static dev.sheaf.engine.column.block.Column.FIRST_ENTRY;

import dev.sheaf.engine.value.RawBson;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;

/** Picks the domain that suits most of a field's values, and encodes them all. */
final class ColumnBuilder {
  /** Up to one double in this many integers goes to the dictionary, so the rest stay narrow. */
  private static final int INTEGERS_PER_ODD_DOUBLE = 64;

  private static final long MAX_EXACT_IN_DOUBLE = 1L << 53;
  private static final long NEGATIVE_ZERO = Double.doubleToRawLongBits(-0.0);
  private static final int NO_NUMBER = -1;

  private final Located found;
  private final int @Nullable [] depths;
  private final Domain domain;
  private final long[] numbers;
  private final long[] codes;

  /**
   * @param depths after how many parts of the path each array was met, or null to keep arrays whole
   */
  ColumnBuilder(Located found, int @Nullable [] depths) {
    this.found = found;
    this.depths = depths;
    this.domain = domainOf(found.types);
    this.numbers = new long[found.types.length];
    this.codes = new long[found.types.length];
  }

  Column build() {
    RawValues others = new RawValues();
    List<Integer> arrayDepths = new ArrayList<>();
    for (int position = 0; position < codes.length; position++) {
      byte type = found.types[position];
      if (type == Located.DEAD) continue;
      if (type == Located.ARRAY && depths != null) {
        if (!arrayDepths.contains(depths[position])) arrayDepths.add(depths[position]);
        codes[position] = ~arrayDepths.indexOf(depths[position]);
      } else {
        int code = putNumber(position);
        codes[position] = code != NO_NUMBER ? code : FIRST_ENTRY + idOf(position, others);
      }
    }
    int[] entryOfId = new int[others.size()];
    Dictionary dictionary = new Dictionary(others, entryOfId);
    for (int position = 0; position < codes.length; position++) {
      int code = (int) codes[position];
      if (code < 0) codes[position] = (long) FIRST_ENTRY + entryOfId.length + ~code;
      if (code >= FIRST_ENTRY) {
        codes[position] = (long) FIRST_ENTRY + entryOfId[code - FIRST_ENTRY];
      }
    }
    fillUnused();
    int[] depthOfCode = arrayDepths.stream().mapToInt(Integer::intValue).toArray();
    return new Column(
        codes.length, domain, Lane.of(numbers), Lane.of(codes), dictionary, depthOfCode);
  }

  private static Domain domainOf(byte[] types) {
    int[] counts = new int[1 << Byte.SIZE];
    for (byte type : types) counts[type & 0xFF]++;
    int integers = counts[Located.INT] + counts[Located.LONG];
    int doubles = counts[Located.DOUBLE];
    if (counts[Located.DATE] > integers + doubles) return Domain.DATES;
    return doubles > integers / INTEGERS_PER_ODD_DOUBLE ? Domain.REALS : Domain.INTEGERS;
  }

  /** Gives the code of the value's type, if it fits the domain. */
  private int putNumber(int position) {
    byte[] bson = found.documents[position];
    int value = found.values[position];
    return switch (found.types[position]) {
      case Located.INT -> putInteger(position, RawBson.int32(bson, value), Column.INT);
      case Located.LONG -> putInteger(position, RawBson.int64(bson, value), Column.LONG);
      case Located.DOUBLE -> {
        long bits = RawBson.int64(bson, value);
        boolean ordinary = bits != NEGATIVE_ZERO && !Double.isNaN(Double.longBitsToDouble(bits));
        if (domain != Domain.REALS || !ordinary) yield NO_NUMBER;
        numbers[position] = Domain.reorder(bits);
        yield Column.DOUBLE;
      }
      case Located.DATE -> {
        if (domain != Domain.DATES) yield NO_NUMBER;
        numbers[position] = RawBson.int64(bson, value);
        yield Column.DATE;
      }
      default -> NO_NUMBER;
    };
  }

  private int putInteger(int position, long integer, int code) {
    boolean exactAsReal = -MAX_EXACT_IN_DOUBLE <= integer && integer <= MAX_EXACT_IN_DOUBLE;
    if (domain == Domain.DATES || (domain == Domain.REALS && !exactAsReal)) return NO_NUMBER;
    numbers[position] = domain == Domain.REALS ? Domain.ofReal((double) integer) : integer;
    return code;
  }

  private int idOf(int position, RawValues others) {
    byte[] bson = found.documents[position];
    byte type = found.types[position];
    if (type == Located.MISSING) return others.idOf(type, bson, 0, 0);
    int value = found.values[position];
    return others.idOf(type, bson, value, RawBson.endOf(bson, BsonType.findByValue(type), value));
  }

  /** Copies a real code and a real number to the positions without one, to keep lanes narrow. */
  private void fillUnused() {
    long someCode = 0;
    long someNumber = 0;
    for (int position = 0; position < codes.length; position++) {
      if (found.types[position] == Located.DEAD) continue;
      someCode = codes[position];
      if (someCode < FIRST_ENTRY) someNumber = numbers[position];
    }
    for (int position = 0; position < codes.length; position++) {
      boolean dead = found.types[position] == Located.DEAD;
      if (dead || codes[position] >= FIRST_ENTRY) numbers[position] = someNumber;
      if (dead) codes[position] = someCode;
    }
  }
}
