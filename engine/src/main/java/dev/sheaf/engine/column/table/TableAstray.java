package dev.sheaf.engine.column.table;

/**
 * A table's blocks disagree with the store, which only a fault in Sheaf can cause. The table is
 * built afresh.
 */
final class TableAstray extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  TableAstray(String symptom) {
    super("A shard's columns disagree with its documents, and are rebuilt: " + symptom);
  }
}
