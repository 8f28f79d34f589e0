package dev.sheaf.engine.query.task;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.projection.Projection;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** A {@code find}'s filter, sort and projection, both as written and parsed, and its hint. */
public final class FindQuery {
  private final BsonDocument filterSpec;
  private final BsonDocument sortSpec;
  private final BsonDocument projectionSpec;
  private final Filter filter;
  private final SortOrder sort;
  private final @Nullable Projection projection;
  private final Hint hint;

  public FindQuery(
      BsonDocument filter,
      BsonDocument sort,
      BsonDocument projection,
      Collation collation,
      Hint hint) {
    this.hint = hint;
    this.filterSpec = filter;
    this.sortSpec = sort;
    this.projectionSpec = projection;
    this.filter = Filter.parse(filter, collation);
    this.sort = SortOrder.parse(sort, collation);
    this.projection =
        projection.isEmpty() ? null : Projection.forFind(projection, this.filter, collation);
  }

  /** For whole documents, in no particular order. */
  public FindQuery(BsonDocument filter, Collation collation, Hint hint) {
    this(filter, new BsonDocument(), new BsonDocument(), collation, hint);
  }

  static FindQuery fromBson(BsonDocument bson, Collation collation) {
    return new FindQuery(
        bson.getDocument("filter"),
        bson.getDocument("sort"),
        bson.getDocument("projection"),
        collation,
        Hint.of(bson.get("hint")));
  }

  BsonDocument toBson() {
    return new BsonDocument("filter", filterSpec)
        .append("sort", sortSpec)
        .append("projection", projectionSpec)
        .append("hint", hint.spec());
  }

  public boolean isSorted() {
    return !sort.isEmpty();
  }

  Filter filter() {
    return filter;
  }

  SortOrder sort() {
    return sort;
  }

  Hint hint() {
    return hint;
  }

  /** Applies the projection, if there is one, to a stored document. */
  byte[] project(byte[] stored, Deadline deadline) {
    if (projection == null) return stored;
    return Documents.bytesOf(projection.apply(new RawBsonDocument(stored), deadline));
  }
}
