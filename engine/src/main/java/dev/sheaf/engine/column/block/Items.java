package dev.sheaf.engine.column.block;

/** Names the items of a field's arrays, laid end to end. {@link Offsets} says whose they are. */
public record Items(Field array, Kind kind) {
  /** Which items there are. */
  public enum Kind {
    /** As {@code $unwind} has them: a value other than null that is no array is its own item. */
    UNWOUND,
    /** The same, with one null or missing item where there would be none. */
    PRESERVED,
    /** Those of a real array that have members. An array among them counts as a document. */
    DOCUMENTS
  }
}
