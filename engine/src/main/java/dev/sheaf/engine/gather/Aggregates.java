package dev.sheaf.engine.gather;

import dev.sheaf.engine.Source;
import dev.sheaf.engine.gather.scatter.Gathered;
import dev.sheaf.engine.gather.scatter.Scatter;
import dev.sheaf.engine.gather.task.AggregateTask;
import dev.sheaf.engine.limit.Pace;
import dev.sheaf.engine.sort.Keyed;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/**
 * Answers {@code aggregate}. A paged one runs to its end at once, so that it holds no snapshot
 * between pages, and this instance keeps what the first page does not take.
 */
final class Aggregates {
  private final String self;
  private final HeldResults results;
  private final HeldPages pages;

  Aggregates(String self, HeldResults results, HeldPages pages) {
    this.self = self;
    this.results = results;
    this.pages = pages;
  }

  BsonDocument page(Read read, AggregateRequest request) {
    Cursors cursors = request.cursors(read.collection());
    if (request.cursor().isEmpty()) {
      Scatter scatter = read.scatter();
      return read.described(scatter.retrying(() -> firstPage(read, scatter, request)), scatter);
    }
    AggregateCursor cursor = cursors.open(request.cursor().get(), AggregateCursor::read);
    read.makeRoom(Page.MAX_BYTES);
    HeldResults.Later later = pages.fetch(cursor, request.pageSize(), read.deadline());
    String next = null;
    if (later.next().isPresent()) {
      next = cursors.seal(cursor.at(later.next().getAsLong()).toBytes());
    }
    return read.describedAsHeld(later.page().answer(next), later.meta(), cursor.holder());
  }

  static DocumentStream stream(Read read, AggregateRequest request) {
    if (request.cursor().isPresent()) throw ReadOptions.notInStream("cursor");
    return new AggregateRows(read.scatter(), request);
  }

  private BsonDocument firstPage(Read read, Scatter scatter, AggregateRequest request) {
    AggregateTask task = request.taskFor(scatter);
    Page page = new Page(request.pageSize(), read::makeRoom);
    try (Gathered<Keyed> items = scatter.open(task)) {
      Source<byte[]> documents = task.documents(items);
      byte[] document = documents.next();
      while (document != null && page.add(new RawBsonDocument(document))) {
        document = documents.next();
      }
      if (document == null) {
        items.report();
        return page.answer(null);
      }
      HeldResult rest = results.create();
      try {
        Pace pace = new Pace(read.deadline());
        for (; document != null; document = documents.next()) {
          pace.step();
          rest.add(document);
        }
        items.report();
        AggregateCursor cursor =
            new AggregateCursor(self, results.hold(rest, read.meta(scatter)), 0);
        return page.answer(request.cursors(read.collection()).seal(cursor.toBytes()));
      } catch (RuntimeException failure) {
        rest.close();
        throw failure;
      }
    }
  }
}
