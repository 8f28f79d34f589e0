package dev.sheaf.engine.filter;

import java.util.OptionalInt;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** A compiled filter. Safe for many threads. */
public final class FilterMatcher {
  private final Clause root;

  FilterMatcher(Clause root) {
    this.root = root;
  }

  /** Reads the BSON where it lies, allocating nothing for the common operators and types. */
  public boolean matches(byte[] document) {
    return root.matches(document, 0);
  }

  public boolean matches(BsonDocument document) {
    return document instanceof RawBsonDocument raw
        ? root.matches(raw.getBackingArray(), raw.getByteOffset())
        : root.locate(document) != Clause.FAILS;
  }

  /** The position of the array item that made the document match, for the operator {@code $}. */
  public OptionalInt position(BsonDocument document) {
    int position = root.locate(document);
    return position < 0 ? OptionalInt.empty() : OptionalInt.of(position);
  }
}
