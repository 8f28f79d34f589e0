package dev.sheaf.engine.filter;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.MemberFinder;
import java.util.OptionalInt;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** A compiled filter. Safe for many threads. */
public final class FilterMatcher {
  private final FilterClause root;
  private final Deadline deadline;
  private final boolean readsMany;

  FilterMatcher(Filter filter, Deadline deadline) {
    this.root = FilterClause.compile(filter, deadline);
    this.deadline = deadline;
    this.readsMany = filter.size() >= LongLists.MIN_CLAUSES || filter.hasExpr();
  }

  /** Reads the BSON in place, allocating nothing for the common operators and types. */
  public boolean matches(byte[] document) {
    return matches(document, 0);
  }

  public boolean matches(BsonDocument document) {
    return document instanceof RawBsonDocument raw
        ? matches(raw.getBackingArray(), raw.getByteOffset())
        : root.locate(document, finder()) != FilterClause.FAILS;
  }

  /** The position of the array item that met the last condition. */
  OptionalInt position(BsonDocument document) {
    int position = root.locate(document, finder());
    return position < 0 ? OptionalInt.empty() : OptionalInt.of(position);
  }

  boolean matches(byte[] bson, int container) {
    return root.matches(bson, container, finder());
  }

  private MemberFinder finder() {
    return readsMany ? MemberFinder.forOneDocument(deadline) : MemberFinder.PLAIN;
  }
}
