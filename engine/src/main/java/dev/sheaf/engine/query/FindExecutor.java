package dev.sheaf.engine.query;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.IndexBinding;
import dev.sheaf.engine.query.ReadRequest.FindRequest;
import dev.sheaf.engine.query.ReadResult.Paged;
import dev.sheaf.engine.query.scatter.Scatter;
import dev.sheaf.engine.query.task.FindQuery;
import java.util.Optional;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** Answers one {@code find}, by the page or as a stream. */
final class FindExecutor {
  private final RunningRead read;
  private final FindQuery query;
  private final ReadOptions options;
  private final int pageSize;
  private final @Nullable FindCursor cursor;

  /** What is left of the request's skip and limit after the cursor. */
  private final SkipLimit rest;

  FindExecutor(RunningRead read, FindRequest request, @Nullable FindCursor cursor) {
    this.read = read;
    IndexBinding.BoundFilter bound = read.bind(request.filter());
    this.query =
        new FindQuery(
            bound.filter(),
            bound.sort(request.sort()),
            bound.projection(read.bindProjection(request.projection())),
            read.collation(),
            request.hint());
    this.options = request.options();
    this.pageSize = request.pageSize();
    this.cursor = cursor;
    this.rest = cursor == null ? request.slice() : new SkipLimit(0, cursor.left());
  }

  ReadResult<Paged<FindCursor>> page() {

    try {
      Scatter scatter = scatter();

      // One more than fits tells whether this page is the last.
      SkipLimit asked = new SkipLimit(rest.skip(), Math.min(rest.limit(), pageSize + 1L));
      Page page = new Page(pageSize, read::makeRoom);
      byte[] last = cursor == null ? null : cursor.position();
      RawBsonDocument document;
      try (FindRows rows = new FindRows(scatter, query, last, asked, Page.MAX_BYTES)) {
        while ((document = rows.next()) != null && page.add(document)) last = rows.position();
        rows.report();
      }
      if (document == null) return read.resultOf(new Paged<>(page.documents(), null), scatter);
      long left = rest.limit() - page.documents().size();
      FindCursor next = new FindCursor(scatter.layout().id(), left, requireNonNull(last));
      return read.resultOf(new Paged<>(page.documents(), next), scatter);
    } catch (Refusal refusal) {
      throw forCursor(refusal);
    }
  }

  DocumentStream stream() {

    try {
      byte[] after = cursor == null ? null : cursor.position();

      return new FindRows(scatter(), query, after, rest, Long.MAX_VALUE);
    } catch (Refusal refusal) {
      throw forCursor(refusal);
    }
  }

  static Optional<RawBsonDocument> first(Scatter scatter, FindQuery query) {
    try (FindRows rows = new FindRows(scatter, query, null, new SkipLimit(0, 1), Page.MAX_BYTES)) {
      Optional<RawBsonDocument> first = Optional.ofNullable(rows.next());
      rows.report();
      return first;
    }
  }

  static Refusal retired() {
    return CursorErrors.expired("its collection was dropped or resharded");
  }

  private Scatter scatter() {
    Scatter scatter = read.scatter();
    if (cursor != null && cursor.collection() != scatter.layout().id()) {
      // The cursor may come from an instance that knows a newer collection than this one does.
      scatter.refreshLayout();
      if (cursor.collection() != scatter.layout().id()) throw retired();
    }
    options.checkHint(scatter);
    return scatter;
  }

  private Refusal forCursor(Refusal refusal) {
    return cursor != null && refusal.kind() == Refusal.Kind.NOT_FOUND ? retired() : refusal;
  }
}
