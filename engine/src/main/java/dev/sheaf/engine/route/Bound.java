package dev.sheaf.engine.route;

/**
 * What a filter says of one field of a key: every match has a value there within the ranges.
 *
 * @param exact whether every document with such a value is a match, too
 */
record Bound(KeyRanges ranges, boolean exact) {
  static final Bound UNKNOWN = new Bound(FieldRanges.ALL, false);

  boolean narrows() {
    return ranges != FieldRanges.ALL;
  }

  Bound inexact() {
    return new Bound(ranges, false);
  }
}
