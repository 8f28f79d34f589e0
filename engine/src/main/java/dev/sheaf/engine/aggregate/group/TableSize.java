package dev.sheaf.engine.aggregate.group;

import java.util.List;

/**
 * How much a table is expected to hold, so that it need not grow step by step.
 *
 * @param entries for each part of the key, its strings and objects
 */
record TableSize(int groups, List<EntriesSize> entries) {
  static final TableSize UNKNOWN = new TableSize(0, List.of());

  record EntriesSize(int count, int bytes) {}

  EntriesSize entriesOf(int part) {
    return part < entries.size() ? entries.get(part) : new EntriesSize(0, 0);
  }
}
