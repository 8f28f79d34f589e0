package dev.sheaf.engine.query;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.aggregate.plan.PlanNode;
import dev.sheaf.engine.limit.DeadlineCheck;
import dev.sheaf.engine.query.ReadRequest.AggregateRequest;
import dev.sheaf.engine.query.ReadResult.Paged;
import dev.sheaf.engine.query.scatter.Scatter;
import java.util.List;
import org.bson.RawBsonDocument;

/**
 * Answers one {@code aggregate}. A paged one runs to its end at once, so that it holds no snapshot
 * between pages, and this instance keeps what the first page does not take.
 */
final class AggregateExecutor {
  private final RunningRead read;
  private final AggregateRequest request;
  private final Pipeline pipeline;
  private final NestedReads.AggregateServices services;
  private boolean hasTried;
  private List<PlanNode> tree = List.of();

  AggregateExecutor(
      RunningRead read, AggregateRequest request, NestedReads.AggregateServices services) {
    this.services = services;
    this.read = read;
    this.request = request;
    this.pipeline = Pipeline.parse(read.bind(request.pipeline()), read.collation());
  }

  /** {@code self} is this instance, which a cursor names as the holder of the rest. */
  ReadResult<Paged<AggregateCursor>> firstPage(HeldResults results, String self) {
    Scatter scatter = scatter();
    Paged<AggregateCursor> page = scatter.retrying(() -> run(scatter, results, self));
    return read.resultOf(page, scatter, tree);
  }

  ReadResult<Paged<AggregateCursor>> laterPage(HeldPages pages, AggregateCursor cursor) {
    read.makeRoom(Page.MAX_BYTES);
    HeldResults.Later later = pages.fetch(cursor, request.pageSize(), read.deadline());
    AggregateCursor next = later.next().isPresent() ? cursor.at(later.next().getAsLong()) : null;
    return read.heldResultOf(
        new Paged<>(later.page().documents(), next), later.meta(), cursor.holder());
  }

  DocumentStream stream() {
    return new AggregateRows(scatter(), this::attempt);
  }

  /** Refuses a hint that names no index. */
  private Scatter scatter() {
    Scatter scatter = read.scatter();
    request.options().checkHint(scatter);
    return scatter;
  }

  private PipelineAttempt attempt(Scatter scatter) {
    boolean isFirst = !hasTried;
    hasTried = true;
    return new PipelineAttempt(
        scatter,
        pipeline,
        PipelineAttempt.PlanEnd.DOCUMENTS,
        request.hint(),
        new NestedReads(services, scatter::joining, read.deadline(), read.collation(), isFirst));
  }

  private void report(PipelineAttempt attempt) {
    attempt.report();
    if (request.options().explain()) tree = attempt.tree();
  }

  private Paged<AggregateCursor> run(Scatter scatter, HeldResults results, String self) {

    Page page = new Page(request.pageSize(), read::makeRoom);
    try (PipelineAttempt attempt = attempt(scatter)) {
      RowStream<byte[]> documents = attempt.documents();
      byte[] document = documents.next();
      while (document != null && page.add(new RawBsonDocument(document))) {
        document = documents.next();
      }
      if (document == null) {
        report(attempt);
        return new Paged<>(page.documents(), null);
      }
      HeldResult rest = results.create();
      try {
        DeadlineCheck deadlineCheck = new DeadlineCheck(read.deadline());
        for (; document != null; document = documents.next()) {
          deadlineCheck.step();
          rest.add(document);
        }
        report(attempt);
        AggregateCursor cursor =
            new AggregateCursor(self, results.hold(rest, read.meta(scatter)), 0);
        return new Paged<>(page.documents(), cursor);
      } catch (RuntimeException failure) {
        rest.close();
        throw failure;
      }
    }
  }
}
