package dev.sheaf.engine.column.table;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.value.KeyBuilder;

/**
 * Where a table's records lie in {@link KeySpace#COLUMNS}.
 *
 * @param epoch a random number, so that no table meets the records of an earlier one
 */
record TableKeys(int collection, long epoch) {
  static byte[] head(int collection) {
    return KeySpace.COLUMNS.key(collection).put('h').build();
  }

  KeyRange all() {
    return KeyRange.startingWith(own().build());
  }

  byte[] journal(long sequence) {
    return own().put('j').signed(sequence).build();
  }

  byte[] manifest() {
    return own().put('m').build();
  }

  byte[] segment(long id) {
    return own().put('m').signed(id).build();
  }

  byte[] rowKeys(long id) {
    return own().put('r').signed(id).build();
  }

  private KeyBuilder own() {
    return KeySpace.COLUMNS.key(collection).put('t').signed(epoch);
  }
}
