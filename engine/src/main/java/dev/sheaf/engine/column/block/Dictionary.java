package dev.sheaf.engine.column.block;

import dev.sheaf.engine.value.KeyBuilder;
import java.util.Arrays;
import java.util.Comparator;
import org.bson.BsonNull;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Distinct values of any type in sort order, where a missing value ties with null. */
public final class Dictionary {
  /** Each entry's type byte and then its payload. */
  private final byte[] bytes;

  private final int[] starts;
  private final Lane ranks;

  /** Fills {@code entryOfId} with where each of the values went. */
  Dictionary(RawValues values, int[] entryOfId) {
    int size = values.size();
    Sorted[] sorted = new Sorted[size];
    KeyBuilder key = new KeyBuilder();
    for (int id = 0; id < size; id++) {
      BsonType type = values.typeOf(id);
      if (type == BsonType.END_OF_DOCUMENT) key.value(BsonNull.VALUE);
      else key.value(values.array(), type, values.start(id) + 1);
      sorted[id] = new Sorted(key.build(), id);
      key.truncate(0);
    }
    Arrays.sort(sorted, Comparator.comparing(Sorted::key, Arrays::compareUnsigned));

    bytes = new byte[values.start(size)];
    starts = new int[size + 1];
    long[] rankOfEntry = new long[size];
    for (int entry = 0; entry < size; entry++) {
      int id = sorted[entry].id();
      int length = values.start(id + 1) - values.start(id);
      System.arraycopy(values.array(), values.start(id), bytes, starts[entry], length);
      starts[entry + 1] = starts[entry] + length;
      entryOfId[id] = entry;
      boolean tied = entry > 0 && Arrays.equals(sorted[entry - 1].key(), sorted[entry].key());
      rankOfEntry[entry] = tied ? rankOfEntry[entry - 1] : entry;
    }
    ranks = Lane.of(rankOfEntry);
  }

  public int size() {
    return starts.length - 1;
  }

  /** {@code END_OF_DOCUMENT} for a missing value. */
  public BsonType typeOf(int entry) {
    return BsonType.findByValue(bytes[starts[entry]]);
  }

  /** Null for a missing value. */
  public @Nullable BsonValue valueOf(int entry) {
    return RawValues.decode(bytes, starts[entry]);
  }

  /** The entry's id among other values, which it joins if it is new there. */
  public int idIn(RawValues values, int entry) {
    return values.idOf(bytes[starts[entry]], bytes, starts[entry] + 1, starts[entry + 1]);
  }

  /** Orders as the entries do, and is the same for equal ones, such as {a: 1} and {a: 1.0}. */
  public long rankOf(int entry) {
    return ranks.get(entry);
  }

  long bytes() {
    return bytes.length + (long) Integer.BYTES * starts.length + ranks.bytes();
  }

  private record Sorted(byte[] key, int id) {}
}
