package dev.sheaf.api.wire.command;

import static java.util.Objects.requireNonNull;

import dev.sheaf.api.access.Role;
import dev.sheaf.api.service.Caller;
import dev.sheaf.api.service.GivenDocuments;
import dev.sheaf.api.service.NamedCollections;
import dev.sheaf.api.service.ReadService;
import dev.sheaf.engine.query.ReadMeta;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.query.ReadRequest;
import dev.sheaf.engine.query.SkipLimit;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Queries, and their plans. A collection that does not exist reads as empty. */
record ReadCommands(OpenCursors cursors, ReportStages reports) {
  private static final String[] FIND = {
    "filter",
    "sort",
    "projection",
    "skip",
    "limit",
    "batchSize",
    "singleBatch",
    "hint",
    "collation",
    "let",
    "allowDiskUse",
    "allowPartialResults",
    "noCursorTimeout"
  };
  private static final String[] AGGREGATE = {
    "pipeline",
    "cursor",
    "explain",
    "hint",
    "collation",
    "let",
    "allowDiskUse",
    "bypassDocumentValidation"
  };

  private interface PageReader {
    ReadService.DocumentPage read(Caller caller, int size, @Nullable String cursor);

    /** Frees what the instance holds for the later pages. */
    default void release(String cursor) {}
  }

  void register(Commands commands) {
    commands.add("find", Role.READ, this::find);
    commands.add("aggregate", Role.READ, this::aggregate);
    commands.add("count", Role.READ, ReadCommands::count);
    commands.add("distinct", Role.READ, ReadCommands::distinct);
    commands.add("explain", Role.READ, ReadCommands::explain);
  }

  private BsonDocument find(CommandCall call) {
    Members fields = call.fields(FIND);
    Namespace namespace = call.namespace();
    ReadRequest.FindRequest request = findOf(call, fields, false);
    int batch = OpenCursors.batchSizeIn(fields).orElse(OpenCursors.FIRST_BATCH);
    boolean isSingle = fields.flag("singleBatch", false);
    fields.flag("noCursorTimeout", false);
    Function<List<BsonDocument>, BsonDocument> ofGiven =
        documents -> {
          List<BsonValue> found = call.services().given().find(call.caller(), documents, request);
          return cursors.start(
              call,
              namespace.text(),
              isSingle ? found.subList(0, Math.min(batch, found.size())) : found,
              batch);
        };
    return read(
        call,
        request,
        ofGiven,
        () -> paged(call, namespace, pagesOf(call, namespace, request), batch, isSingle));
  }

  private static ReadRequest.FindRequest findOf(
      CommandCall call, Members fields, boolean explains) {
    return new ReadRequest.FindRequest(
        CommandCall.orEmpty(fields, "filter"),
        sortOf(fields),
        CommandCall.orEmpty(fields, "projection"),
        sliceOf(fields),
        1,
        call.options(fields, explains));
  }

  /** Tools ask for the natural order when any will do. */
  private static BsonDocument sortOf(Members fields) {
    BsonDocument sort = CommandCall.orEmpty(fields, "sort");
    if (sort.isEmpty()
        && fields.value("hint").orElse(null) instanceof BsonDocument hint
        && Values.equal(hint, new BsonDocument("$natural", new BsonInt32(-1)))) {
      sort = hint;
    }
    if (!sort.containsKey("$natural")) return sort;
    if (sort.size() == 1
        && sort.get("$natural") instanceof BsonNumber way
        && way.doubleValue() == 1) {
      return new BsonDocument();
    }
    throw CommandError.unsupported(
        "sorting by $natural, since it does not keep documents in the order of their inserts");
  }

  private static SkipLimit sliceOf(Members fields) {
    return SkipLimit.of(
        CommandCall.amount(fields, "skip", 0).orElse(0L),
        CommandCall.amount(fields, "limit", 0).orElse(0L));
  }

  private static PageReader pagesOf(
      CommandCall call, Namespace namespace, ReadRequest.FindRequest asked) {
    ReadService reads = call.services().reads();
    return (caller, size, cursor) ->
        reads.find(
            caller,
            namespace.name(),
            new ReadRequest.FindRequest(
                asked.filter(),
                asked.sort(),
                asked.projection(),
                asked.slice(),
                size,
                asked.options()),
            cursor);
  }

  private static PageReader pagesOf(
      CommandCall call, Namespace namespace, BsonArray pipeline, ReadOptions options) {
    ReadService reads = call.services().reads();
    return new PageReader() {
      @Override
      public ReadService.DocumentPage read(Caller caller, int size, @Nullable String cursor) {
        return reads.aggregate(
            caller,
            namespace.name(),
            new ReadRequest.AggregateRequest(pipeline, size, options),
            cursor);
      }

      @Override
      public void release(String cursor) {
        reads.release(
            namespace.name(), new ReadRequest.AggregateRequest(pipeline, 1, options), cursor);
      }
    };
  }

  /**
   * The documents to read in place of a stored collection's: a transaction's, or the config
   * database's.
   */
  private static Optional<List<BsonDocument>> standIn(
      CommandCall call, Namespace namespace, ReadRequest.FindRequest search) {
    if (namespace.database().equals("config")) {
      return Optional.of(
          ClusterReports.configCollection(call, namespace.collection(), search.filter()));
    }
    return call.transaction().map(open -> open.documents(call.caller(), namespace.name(), search));
  }

  private static ReadRequest.FindRequest searchOf(
      BsonDocument filter, SkipLimit slice, ReadOptions options) {
    return new ReadRequest.FindRequest(
        filter, new BsonDocument(), new BsonDocument(), slice, 1, options);
  }

  /**
   * Answers from the documents that stand in, or else from the stored collection, or else from
   * none.
   */
  private static <T> T read(
      CommandCall call,
      ReadRequest.FindRequest search,
      Function<List<BsonDocument>, T> ofGiven,
      Supplier<T> ofStored) {
    return standIn(call, call.namespace(), search)
        .map(ofGiven)
        .orElseGet(() -> CommandCall.unlessMissing(ofStored, () -> ofGiven.apply(List.of())));
  }

  private BsonDocument paged(
      CommandCall call, Namespace namespace, PageReader pages, int batch, boolean isSingle) {
    ReadService.DocumentPage first = pages.read(call.caller(), pageSizeFor(batch), null);
    checkWhole(first.meta());
    BsonDocument reply =
        cursors.start(
            call,
            namespace.text(),
            isSingle && batch == 0 ? List.of() : first.documents(),
            new OpenCursors.Batches() {
              private @Nullable String next = isSingle ? null : first.cursor();

              @Override
              public List<BsonValue> next(CommandCall later, int wanted) {
                ReadService.DocumentPage page =
                    pages.read(later.caller(), pageSizeFor(wanted), next);
                if (page.meta().partial() && !first.meta().partial()) {
                  throw new CommandError(
                      MongoCode.OPERATION_FAILED,
                      "A later batch of this result would lack documents.");
                }
                next = page.cursor();
                return page.documents();
              }

              @Override
              public boolean isExhausted() {
                return next == null;
              }

              @Override
              public void close() {
                Optional.ofNullable(first.cursor()).ifPresent(pages::release);
              }
            },
            batch);
    if (first.meta().partial()) {
      reply.getDocument("cursor").put("partialResultsReturned", BsonBoolean.TRUE);
    }
    return reply;
  }

  private static int pageSizeFor(int batch) {
    return Math.max(1, Math.min(batch, ReadRequest.MAX_PAGE_SIZE));
  }

  /** No driver would show a mark on the answer. */
  private static void checkWhole(ReadMeta meta) {
    if (meta.skipped().isPresent()) {
      throw new CommandError(
          MongoCode.OPERATION_FAILED,
          "The view has skipped %d documents of its base, so its answers are not whole. Mend those, or read it over HTTP."
              .formatted(meta.skipped().get()));
    }
  }

  private BsonDocument aggregate(CommandCall call) {
    Members fields = call.fields(AGGREGATE);
    if (fields.flag("explain", false)) return planOf(call);
    if (fields.document("cursor").isEmpty()) {
      throw new CommandError(
          MongoCode.FAILED_TO_PARSE,
          "The 'cursor' option is required, except for aggregate with explain.");
    }
    if (!call.argument().isString() && !Values.equal(call.argument(), new BsonInt32(1))) {
      throw new CommandError(MongoCode.BAD_VALUE, "'aggregate' takes a collection's name, or 1.");
    }
    fields.flag("allowDiskUse", true);
    BsonArray pipeline = pipelineOf(call, fields);
    call.checkValidated(fields, NamedCollections.writtenBy(pipeline));
    ReadOptions options = call.options(fields, false);
    int batch = OpenCursors.firstBatchOf(fields, OpenCursors.FIRST_BATCH);
    BsonDocument first =
        !pipeline.isEmpty() && pipeline.get(0) instanceof BsonDocument stage && stage.size() == 1
            ? stage
            : new BsonDocument("", BsonNull.VALUE);
    BsonArray rest = new BsonArray(pipeline.subList(Math.min(1, pipeline.size()), pipeline.size()));
    GivenDocuments given = call.services().given();
    if (call.transaction().isPresent()
        && (first.containsKey("$changeStream") || !NamedCollections.in(pipeline).isEmpty())) {
      throw new CommandError(
          MongoCode.OPERATION_NOT_SUPPORTED_IN_TRANSACTION,
          "In a transaction, a pipeline cannot watch for changes, nor read or write another collection.");
    }
    if (first.containsKey("$changeStream")) {
      return cursors.start(
          call,
          call.namespace().text(),
          List.of(),
          ChangeCursor.open(call, requireNonNull(first.get("$changeStream")), rest, options),
          0);
    }
    BsonString label =
        call.argument().isString()
            ? call.namespace().text()
            : new BsonString(call.database() + ".$cmd.aggregate");
    if (first.containsKey("$documents") && !call.argument().isString()) {
      return cursors.start(
          call,
          label,
          given.evaluate(call.caller(), requireNonNull(first.get("$documents")), rest, options),
          batch);
    }
    Optional<List<BsonDocument>> report = reports.of(call, first);
    if (report.isPresent()) {
      return cursors.start(
          call, label, given.aggregate(call.caller(), report.get(), rest, options), batch);
    }
    return ofCollection(call, pipeline, first, options, batch);
  }

  private BsonDocument ofCollection(
      CommandCall call, BsonArray pipeline, BsonDocument first, ReadOptions options, int batch) {
    Namespace namespace = call.namespace();
    BsonString label = namespace.text();
    GivenDocuments given = call.services().given();
    Function<List<BsonDocument>, BsonDocument> ofGiven =
        documents ->
            cursors.start(
                call, label, given.aggregate(call.caller(), documents, pipeline, options), batch);
    Supplier<BsonDocument> ofStored =
        () -> {
          var request = new ReadRequest.AggregateRequest(pipeline, 1, options);
          if (!ReadService.writes(request)) {
            return paged(
                call, namespace, pagesOf(call, namespace, pipeline, options), batch, false);
          }
          call.services().reads().writeWithObjectIds(call.caller(), namespace.name(), request);
          return cursors.start(call, label, List.of(), batch);
        };
    BsonDocument filter =
        first.get("$match") instanceof BsonDocument match ? match : new BsonDocument();
    // What was not found may be another collection that the pipeline names.
    Supplier<BsonDocument> ofNone =
        () ->
            call.services().collections().definition(call.caller(), namespace.name()).isPresent()
                ? ofStored.get()
                : ofGiven.apply(List.of());
    return standIn(call, namespace, searchOf(filter, SkipLimit.ALL, options))
        .map(ofGiven)
        .orElseGet(() -> CommandCall.unlessMissing(ofStored, ofNone));
  }

  private static BsonArray pipelineOf(CommandCall call, Members fields) {
    return Namespace.resolveIn(
        fields.array("pipeline").orElseThrow(() -> fields.missing("pipeline")), call.database());
  }

  private static BsonDocument count(CommandCall call) {
    Members fields = call.fields("query", "skip", "limit", "hint", "collation", "fields");
    Namespace namespace = call.namespace();
    SkipLimit slice =
        SkipLimit.of(
            CommandCall.amount(fields, "skip", 0).orElse(0L),
            Math.abs(CommandCall.amount(fields, "limit", -Long.MAX_VALUE).orElse(0L)));
    var request =
        new ReadRequest.CountRequest(
            CommandCall.orEmpty(fields, "query"), slice, call.options(fields, false));
    Function<List<BsonDocument>, Long> ofGiven =
        documents -> call.services().given().count(call.caller(), documents, request);
    long count =
        read(
            call,
            searchOf(request.filter(), slice, request.options()),
            ofGiven,
            () -> {
              ReadService.DocumentCount counted =
                  call.services().reads().count(call.caller(), namespace.name(), request);
              checkWhole(counted.meta());
              return counted.count();
            });
    return new BsonDocument("n", CommandCall.number(count));
  }

  private static BsonDocument distinct(CommandCall call) {
    Members fields = call.fields("key", "query", "hint", "collation");
    Namespace namespace = call.namespace();
    var request =
        new ReadRequest.DistinctRequest(
            fields.string("key").orElseThrow(() -> fields.missing("key")),
            CommandCall.orEmpty(fields, "query"),
            call.options(fields, false));
    Function<List<BsonDocument>, BsonArray> ofGiven =
        documents -> call.services().given().distinct(call.caller(), documents, request);
    return new BsonDocument(
        "values",
        read(
            call,
            searchOf(request.filter(), SkipLimit.ALL, request.options()),
            ofGiven,
            () -> {
              ReadService.FieldValues found =
                  call.services().reads().distinct(call.caller(), namespace.name(), request);
              checkWhole(found.meta());
              return found.values();
            }));
  }

  private static BsonDocument explain(CommandCall call) {
    Members fields = call.fields("verbosity");
    fields.string("verbosity");
    return planOf(
        call.about(fields.document("explain").orElseThrow(() -> fields.missing("explain"))));
  }

  /** Sheaf chooses a plan as it runs, so the query is run whatever the verbosity. */
  private static BsonDocument planOf(CommandCall call) {
    Namespace namespace = call.namespace();
    PageReader pages =
        switch (call.name()) {
          case "find" -> pagesOf(call, namespace, findOf(call, call.fields(FIND), true));
          case "aggregate" ->
              pagesOf(
                  call,
                  namespace,
                  pipelineOf(call, call.fields(AGGREGATE)),
                  call.options(call.fields(AGGREGATE), true));
          default -> {
            CommandCall search = call.about(QueryPlans.searchOf(call));
            yield pagesOf(search, namespace, findOf(search, search.fields(FIND), true));
          }
        };
    List<ReadService.DocumentPage> read = new ArrayList<>();
    long returned = 0;
    String cursor = null;
    do {
      ReadService.DocumentPage page = pages.read(call.caller(), ReadRequest.MAX_PAGE_SIZE, cursor);
      returned += page.documents().size();
      read.add(new ReadService.DocumentPage(new BsonArray(), null, page.meta(), page.plan()));
      cursor = page.cursor();
    } while (cursor != null);
    return QueryPlans.describe(
        namespace,
        read,
        returned,
        call.services().collections().indexes(call.caller(), namespace.name()));
  }
}
