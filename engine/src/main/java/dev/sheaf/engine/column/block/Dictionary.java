package dev.sheaf.engine.column.block;

import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.EncodedValues;
import dev.sheaf.engine.vector.ValueInterner;
import dev.sheaf.engine.vector.Vector;
import java.util.stream.IntStream;
import org.bson.BsonNull;
import org.bson.BsonType;

/** Distinct values of any type in sort order, where a missing value ties with null. */
public final class Dictionary extends EncodedValues {
  /** Each entry as a vector holds it. Both are empty if all stay entries there, as strings do. */
  private byte[] kinds = {};

  private long[] payloads = {};

  /** Whether any stays an entry in a vector, so that its bytes are read. */
  private boolean hasEntries = true;

  /** Sorts the interned values, and fills {@code entryOfId} with each value's entry number. */
  Dictionary(ValueInterner values, int[] entryOfId) {
    super(values.size(), values.length());
    KeyBuilder keys = new KeyBuilder();
    int[] starts = new int[values.size() + 1];
    for (int id = 0; id < values.size(); id++) {
      byte kind = Vector.kindOf(values.array(), values.typeOf(id), values.payloadStart(id));
      if (kind == Vector.MISSING) {
        keys.value(BsonNull.VALUE);
      } else if (kind >= Vector.DECIMAL) {
        keys.decimal(
            Vector.payloadOf(values.array(), kind, values.payloadStart(id)), kind - Vector.DECIMAL);
      } else {
        keys.value(values.array(), values.typeOf(id), values.payloadStart(id));
      }
      starts[id + 1] = keys.length();
    }
    for (int id : RadixSort.orderOf(keys.array(), starts)) entryOfId[id] = add(values, id);
    decodeAll();
  }

  Dictionary(ByteReader in) {
    super(in);
    decodeAll();
  }

  static Dictionary ofMissing() {
    ValueInterner missing = new ValueInterner();
    missing.idOf(ValueLocations.MISSING, new byte[0], 0, 0);
    return new Dictionary(missing, new int[1]);
  }

  /** Whether a vector holds every entry as an entry, under the same number. */
  public boolean isOpaque() {
    return kinds.length == 0;
  }

  public byte kindOf(int entry) {
    return isOpaque() ? Vector.ENTRY : kinds[entry];
  }

  public long payloadOf(int entry) {
    return isOpaque() ? entry : payloads[entry];
  }

  /** Replaces the entry numbers that are a vector's payloads with their values, and finishes it. */
  public Vector decode(Vector codes) {
    long[] values = codes.payloads();
    byte[] theirKinds = codes.kinds();
    for (int i = 0; i < codes.count(); i++) {
      int entry = (int) values[i];
      theirKinds[i] = kinds[entry];
      values[i] = payloads[entry];
    }
    return codes.finish();
  }

  @Override
  public long preload() {
    long sum = hasEntries ? super.preload() : 0;
    for (int entry = 0; entry < kinds.length; entry += CACHE_LINE_BYTES / Long.BYTES) {
      sum += kinds[entry] ^ payloads[entry];
    }
    return sum;
  }

  @Override
  public long bytes() {
    return super.bytes() + (1L + Long.BYTES) * kinds.length;
  }

  private byte kindIn(int entry) {
    return Vector.kindOf(array(), typeOf(entry), payloadStart(entry));
  }

  private void decodeAll() {
    int opaque = 0;
    while (opaque < size() && (is(opaque, BsonType.STRING) || kindIn(opaque) == Vector.ENTRY)) {
      opaque++;
    }
    if (opaque == size()) return;
    kinds = new byte[size()];
    payloads = new long[size()];
    for (int entry = 0; entry < size(); entry++) {
      kinds[entry] = kindIn(entry);
      payloads[entry] =
          kinds[entry] == Vector.ENTRY
              ? entry
              : Vector.payloadOf(array(), kinds[entry], payloadStart(entry));
    }
    hasEntries = IntStream.range(0, size()).anyMatch(entry -> kinds[entry] == Vector.ENTRY);
  }
}
