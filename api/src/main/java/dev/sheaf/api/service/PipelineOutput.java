package dev.sheaf.api.service;

import dev.sheaf.api.access.Role;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.json.ParsedDocument;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.AggregateCursor;
import dev.sheaf.engine.query.QueryEngine;
import dev.sheaf.engine.query.ReadRequest;
import dev.sheaf.engine.query.ReadRequest.AggregateRequest;
import dev.sheaf.engine.query.ReadResult;
import dev.sheaf.engine.query.ReadResult.Paged;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.admin.CollectionAdmin;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.write.WriteRequest.BulkRequest;
import dev.sheaf.topology.write.WriteRequest.InsertRequest;
import dev.sheaf.topology.write.WriteRequest.TransactionWrite;
import dev.sheaf.topology.write.WriteResult;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * Runs a pipeline that ends in {@code $out} or {@code $merge}. It runs to its end first, so one
 * that fails writes nothing.
 */
record PipelineOutput(QueryEngine queries, WriteService writes, CollectionAdmin collections) {
  /**
   * {@code $out} fills a collection named by this, its deadline and a random number, and then
   * renames it.
   */
  private static final Pattern UNFINISHED = Pattern.compile("_out\\.(\\d{1,18})\\.[0-9a-f]+");

  private static final String DATABASE = "sheaf";

  static boolean isAskedBy(AggregateRequest request) {
    BsonArray stages = request.pipeline();
    return !stages.isEmpty()
        && stages.get(stages.size() - 1) instanceof BsonDocument last
        && last.size() == 1
        && (last.containsKey("$out") || last.containsKey("$merge"));
  }

  static boolean isDraft(String name) {
    return UNFINISHED.matcher(name).matches();
  }

  /**
   * {@code $merge} has no stored outcomes for a retry to find, so a key could not keep it from
   * being applied twice.
   */
  static void checkKeyless(AggregateRequest request) {
    BsonArray stages = request.pipeline();
    if (isAskedBy(request) && stages.get(stages.size() - 1).asDocument().containsKey("$merge")) {
      throw new Refusal(
          ErrorCode.INVALID_STAGE,
          "$merge takes no idempotency key, since each try writes anew. Leave the key out, or use $out.");
    }
  }

  static String nameIn(String stage, BsonValue target) {
    Members members =
        Members.of(
            stage, target.isString() ? new BsonDocument("coll", target) : target, "db", "coll");
    if (!members.string("db").orElse(DATABASE).equals(DATABASE)) {
      throw members.wrongType("db", "\"%s\", or left out".formatted(DATABASE));
    }
    return members.string("coll").orElseThrow(() -> members.missing("coll"));
  }

  static TransactionWrite insertOf(String collection, BsonDocument row) {
    return new TransactionWrite(
        collection,
        new InsertRequest(List.of(new ParsedDocument.Valid(Documents.bytesOf(row)))),
        null);
  }

  /**
   * Gives the result of the stages before the last, for its {@code meta} and its plan. {@code
   * finisher} has the last word on each write.
   */
  ReadResult<?> run(
      Caller caller,
      String collection,
      AggregateRequest request,
      UnaryOperator<TransactionWrite> finisher) {
    Consumer<Iterator<BsonArray>> writer = writerFor(caller, request, finisher);
    AggregateRequest head =
        new AggregateRequest(headOf(request), ReadRequest.MAX_PAGE_SIZE, request.options());
    ReadResult<Paged<AggregateCursor>> first = queries.aggregate(collection, head, null, caller);
    try {
      // As with any other read, explain shows what was run. It is no reason to change a collection.
      if (request.options().explain()) return first;
      if (first.meta().partial()) {
        throw new Refusal(
            ErrorCode.INVALID_STAGE,
            "$out and $merge write only a whole result, but a view that the pipeline reads has skipped documents. Mend those first.");
      }
      Stream<Paged<AggregateCursor>> pages =
          Stream.iterate(
              first.value(),
              Objects::nonNull,
              page ->
                  page.next() == null
                      ? null
                      : queries.aggregate(collection, head, page.next(), caller).value());
      writer.accept(pages.map(Paged::documents).iterator());
      return first;
    } finally {
      Optional.ofNullable(first.value().next()).ifPresent(queries::release);
    }
  }

  /** The same where {@code source} gives the result of the stages before the last. */
  void runOn(Caller caller, AggregateRequest request, UnaryOperator<BsonArray> source) {
    writerFor(caller, request, ObjectIds::forOutput)
        .accept(List.of(source.apply(headOf(request))).iterator());
  }

  private static BsonArray headOf(AggregateRequest request) {
    return new BsonArray(request.pipeline().subList(0, request.pipeline().size() - 1));
  }

  /** Checks the last stage, and gives what writes a result's pages as it asks. */
  private Consumer<Iterator<BsonArray>> writerFor(
      Caller caller, AggregateRequest request, UnaryOperator<TransactionWrite> finisher) {
    caller.require(Role.WRITE);
    if (request.options().allowPartial()) {
      throw new Refusal(
          ErrorCode.INVALID_STAGE,
          "$out and $merge write only a whole result. Leave out allowPartial.");
    }
    Deadline deadline = Deadlines.in(request.options().timeoutMillis());
    QueryContext context = request.options().context();
    int last = request.pipeline().size() - 1;
    BsonDocument stage =
        context
            .variables(deadline)
            .inPipeline(new BsonArray(List.of(request.pipeline().get(last))))
            .get(0)
            .asDocument();
    BsonValue spec = Objects.requireNonNull(stage.get(stage.getFirstKey()));
    MergeStage merge;
    String name;
    try {
      merge = stage.containsKey("$merge") ? new MergeStage(spec, context) : null;
      name = merge != null ? merge.into() : nameIn("$out", spec);
    } catch (Refusal refusal) {
      throw refusal.within(stage.getFirstKey());
    }
    caller.require(Role.WRITE, name);
    CollectionEntry target =
        collections.find(name).orElseGet(() -> collections.draft(name, new BsonDocument()));
    if (target.view() != null) {
      throw new Refusal(
          ErrorCode.READ_ONLY_VIEW,
          "'%s' is a view, and takes no writes. Name another collection.".formatted(name));
    }
    List<FieldPath> key = merge == null ? List.of() : merge.keyIn(target.queryable());
    if (merge == null) checkReplaceable(target);
    return pages -> {
      ResultPages result = new ResultPages(caller, pages, finisher, deadline);
      if (merge == null) {
        replace(target, result, deadline);
      } else if (!result.first.isEmpty()) {
        if (collections.find(name).isEmpty()) collections.create(name, new BsonDocument());
        result.writeAll(name, row -> merge.writeOf(row, key, deadline));
      }
    };
  }

  private static void checkReplaceable(CollectionEntry target) {
    if (target.source() == null && target.zones().isEmpty() && target.views().isEmpty()) return;
    throw new Refusal(
        ErrorCode.INVALID_STAGE,
        "$out would replace '%s', which has a source, zones or views. Use $merge, or another name."
            .formatted(target.name()));
  }

  private void replace(CollectionEntry target, ResultPages pages, Deadline deadline) {
    long now = System.currentTimeMillis();
    for (CollectionAdmin.CollectionDescription each : collections.list()) {
      Matcher abandoned = UNFINISHED.matcher(each.name());
      if (abandoned.matches() && Long.parseLong(abandoned.group(1)) + Deadline.MAX_MILLIS < now) {
        discard(each.name());
      }
    }
    String draft =
        "_out.%d.%x"
            .formatted(now + deadline.remainingMillis(), ThreadLocalRandom.current().nextLong());
    collections.create(draft, target.definition());
    try {
      pages.writeAll(draft, row -> Optional.of(insertOf(draft, row)));
      collections.rename(
          new CatalogCommand.RenameCollection(draft, target.name(), true, true), deadline);
    } catch (RuntimeException failure) {
      discard(draft);
      throw failure;
    }
  }

  private void discard(String draft) {
    try {
      collections.drop(draft);
    } catch (Refusal refusal) {
      if (refusal.code() != ErrorCode.COLLECTION_NOT_FOUND) throw refusal;
    }
  }

  /** A result, of which the first page has been read. */
  private final class ResultPages {
    private final Caller caller;
    private final BsonArray first;
    private final Iterator<BsonArray> rest;
    private final UnaryOperator<TransactionWrite> finisher;
    private final Deadline deadline;

    ResultPages(
        Caller caller,
        Iterator<BsonArray> pages,
        UnaryOperator<TransactionWrite> finisher,
        Deadline deadline) {
      this.caller = caller;
      this.first = pages.next();
      this.rest = pages;
      this.finisher = finisher;
      this.deadline = deadline;
    }

    void writeAll(String target, Function<BsonDocument, Optional<TransactionWrite>> writeOf) {
      for (BsonArray page = first; ; page = rest.next()) {
        deadline.check();
        List<TransactionWrite> operations =
            page.stream()
                .flatMap(row -> writeOf.apply(row.asDocument()).stream())
                .map(finisher)
                .toList();
        WriteResult.BulkApplied done =
            (WriteResult.BulkApplied)
                writes
                    .bulkUnchecked(caller, target, new BulkRequest(operations, false), null)
                    .result();
        if (!done.errors().isEmpty()) {
          throw done.errors().get(0).asRefusal("A document of the result could not be written: ");
        }
        if (!rest.hasNext()) return;
      }
    }
  }
}
