package dev.sheaf.engine.view;

import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.KeyBuilder;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.BiPredicate;

/**
 * A group's values in the notes of a {@link RowStore}, each with how many documents give it. Their
 * keys put them in order.
 */
record MemberCounts(RowStore store, byte[] prefix) {
  /** Gives the member's new count. */
  long change(byte[] member, int sign) {
    byte[] key = keyOf(member);
    long count = store.count(key) + sign;
    if (count < 0) {
      store.noteMiss();
    } else {
      store.setCount(key, count);
    }
    return count;
  }

  /**
   * Visits the members that start with some bytes, with their counts, for as long as the visitor
   * returns true.
   */
  void forEach(byte[] start, BiPredicate<byte[], Long> visitor) {
    byte[] from = keyOf(start);
    try (KeyValueIterator members = store.notes().scan(from, ByteKey.pastPrefix(from), false)) {
      boolean more = true;
      while (more && members.next()) {
        more =
            visitor.test(
                Arrays.copyOfRange(members.key(), prefix.length, members.key().length),
                ByteBuffer.wrap(members.value()).getLong());
      }
    }
  }

  private byte[] keyOf(byte[] member) {
    return new KeyBuilder().bytes(prefix).bytes(member).build();
  }
}
