package dev.sheaf.api.wire.command;

import dev.sheaf.api.service.CollectionService;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.changes.ChangeQuery;
import dev.sheaf.topology.changes.DocumentChange;
import dev.sheaf.topology.changes.Subscription;
import dev.sheaf.topology.kafka.Deadlines;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;

/**
 * A change stream on one collection. Its resume tokens are the ids of Sheaf's change events, so any
 * instance resumes it.
 */
final class ChangeCursor implements OpenCursors.Batches {
  private static final long USUAL_WAIT_MILLIS = 1_000;
  private static final Set<String> STAGES =
      Set.of(
          "$match",
          "$project",
          "$addFields",
          "$set",
          "$unset",
          "$replaceRoot",
          "$replaceWith",
          "$redact");

  private final Namespace namespace;
  private final Subscription changes;
  private final BsonArray stages;
  private final ReadOptions options;
  private final boolean showsUpdated;
  private final boolean showsBefore;
  private final long sinceMillis;
  private volatile boolean hasEnded;

  private ChangeCursor(
      Namespace namespace,
      Subscription changes,
      BsonArray stages,
      ReadOptions options,
      Members spec) {
    this.sinceMillis = sinceIn(spec).orElse(0L);
    this.namespace = namespace;
    this.changes = changes;
    this.stages = stages;
    this.options = options;
    this.showsUpdated = !spec.string("fullDocument").orElse("default").equals("default");
    this.showsBefore = !spec.string("fullDocumentBeforeChange").orElse("off").equals("off");
  }

  /**
   * MongoDB keeps every collection's changes. So one that keeps none is given {@code changes}, if
   * the key may do that.
   */
  static ChangeCursor open(
      CommandCall call, BsonValue given, BsonArray stages, ReadOptions options) {
    if (!call.argument().isString()) {
      throw CommandError.unsupported(
          "watching a database or a whole cluster. Watch each collection");
    }
    Members spec =
        Members.of(
            "$changeStream",
            given,
            "fullDocument",
            "fullDocumentBeforeChange",
            "resumeAfter",
            "startAfter",
            "startAtOperationTime");
    spec.choice("fullDocument", "default", "updateLookup", "whenAvailable", "required");
    spec.choice("fullDocumentBeforeChange", "off", "whenAvailable", "required");
    if (Stream.of("resumeAfter", "startAfter", "startAtOperationTime")
            .flatMap(name -> spec.value(name).stream())
            .count()
        > 1) {
      throw new CommandError(
          MongoCode.BAD_VALUE,
          "Give only one of resumeAfter, startAfter and startAtOperationTime.");
    }
    if (!stages.stream()
        .allMatch(
            stage -> stage instanceof BsonDocument fields && STAGES.containsAll(fields.keySet()))) {
      throw new CommandError(
          MongoCode.ILLEGAL_OPERATION,
          "A change stream's pipeline takes only " + new TreeSet<>(STAGES) + ".");
    }
    call.services().given().aggregate(call.caller(), List.of(), stages, options);
    String after =
        spec.document("resumeAfter")
            .or(() -> spec.document("startAfter"))
            .map(
                token ->
                    Members.of("a resume token", token, "_data").string("_data").orElse("none"))
            .orElse(null);
    ChangeQuery query = new ChangeQuery(Filter.all(), sinceIn(spec).orElse(null), after);
    Namespace namespace = call.namespace();
    CollectionService collections = call.services().collections();
    Optional<BsonDocument> definition = collections.definition(call.caller(), namespace.name());
    if (after == null
        && !definition.map(found -> found.getBoolean("changes").getValue()).orElse(false)) {
      if (definition.isEmpty()) collections.ensure(call.caller(), namespace.name());
      collections.patch(
          call.caller(), namespace.name(), new BsonDocument("changes", BsonBoolean.TRUE));
    }
    return new ChangeCursor(
        namespace,
        collections.subscribe(call.caller(), namespace.name(), query),
        stages,
        options,
        spec);
  }

  private static Optional<Long> sinceIn(Members spec) {
    return spec.value("startAtOperationTime")
        .map(
            time -> {
              if (!time.isTimestamp()) throw spec.wrongType("startAtOperationTime", "a timestamp");
              return TimeUnit.SECONDS.toMillis(
                  Integer.toUnsignedLong(time.asTimestamp().getTime()));
            });
  }

  @Override
  public List<BsonValue> next(CommandCall call, int wanted) {
    Deadline wait =
        Deadlines.in(
            Math.min(
                Deadline.MAX_MILLIS,
                call.fields("collection", "batchSize")
                    .whole("maxTimeMS", 0, Integer.MAX_VALUE)
                    .orElse(USUAL_WAIT_MILLIS)));
    call.caller().started(wait);
    do {
      List<BsonDocument> events =
          changes.isOpen()
              ? changes.poll(Deadlines.standard()).stream()
                  .filter(event -> event.change().time() >= sinceMillis)
                  .map(this::eventOf)
                  .toList()
              : lastEvents();
      // Since the stream began, the key may have lost its reach, or the collection been renamed.
      call.services()
          .collections()
          .requireReadable(call.caller(), changes.presentName().orElse(namespace.name()));
      List<BsonValue> passed =
          stages.isEmpty() || events.isEmpty()
              ? List.copyOf(events)
              : call.services().given().aggregate(call.caller(), events, stages, options);
      if (!passed.stream()
          .allMatch(
              event ->
                  event.asDocument().get("_id") instanceof BsonDocument token
                      && token.containsKey("_data"))) {
        throw new CommandError(
            MongoCode.CHANGE_STREAM_FATAL_ERROR,
            "The pipeline changed an event's _id, without which the stream cannot be resumed.");
      }
      if (!passed.isEmpty()) return passed;
    } while (!hasEnded && !wait.passed());
    return List.of();
  }

  private List<BsonDocument> lastEvents() {
    hasEnded = true;
    Optional<String> name = changes.presentName();
    if (changes.hasLost() || name.equals(Optional.of(namespace.name()))) {
      throw new CommandError(
          MongoCode.CHANGE_STREAM_HISTORY_LOST, "The collection's changes are no longer kept.");
    }
    Optional<Namespace> renamed = name.flatMap(Namespace::ofName);
    BsonDocument last =
        start(changes.place(), renamed.isPresent() ? "rename" : "drop")
            .append("ns", where(namespace));
    renamed.ifPresent(to -> last.put("to", where(to)));
    return List.of(last, start(changes.place(), "invalidate"));
  }

  private BsonDocument eventOf(Subscription.StreamEvent event) {
    DocumentChange change = event.change();
    BsonDocument key = change.shardKey() == null ? new BsonDocument() : change.shardKey().clone();
    BsonDocument described =
        start(
                event.id(),
                change.op().equals("update") && !change.isEdit() ? "replace" : change.op())
            .append(
                "clusterTime",
                new BsonTimestamp((int) TimeUnit.MILLISECONDS.toSeconds(change.time()), 0))
            .append("wallTime", new BsonDateTime(change.time()))
            .append("ns", where(namespace))
            .append("documentKey", key.append("_id", change.id()));
    if (change.document() != null && (showsUpdated || !change.isEdit())) {
      described.put("fullDocument", change.document());
    }
    if (showsBefore && change.before() != null) {
      described.put("fullDocumentBeforeChange", change.before());
    }
    if (!change.isEdit()) return described;
    BsonDocument updated = new BsonDocument();
    BsonArray removed = new BsonArray();
    change
        .changedFields()
        .orElseThrow()
        .forEach(
            (path, value) ->
                value.ifPresentOrElse(
                    now -> updated.put(path, now), () -> removed.add(new BsonString(path))));
    return described.append(
        "updateDescription",
        new BsonDocument("updatedFields", updated)
            .append("removedFields", removed)
            .append("truncatedArrays", new BsonArray()));
  }

  private static BsonDocument start(String id, String operation) {
    return new BsonDocument("_id", tokenOf(id)).append("operationType", new BsonString(operation));
  }

  private static BsonDocument where(Namespace namespace) {
    return new BsonDocument("db", new BsonString(namespace.database()))
        .append("coll", new BsonString(namespace.collection()));
  }

  private static BsonDocument tokenOf(String id) {
    return new BsonDocument("_data", new BsonString(id));
  }

  @Override
  public boolean isExhausted() {
    return hasEnded;
  }

  @Override
  public Optional<BsonValue> resumeToken() {
    return Optional.of(tokenOf(changes.place()));
  }

  @Override
  public void interrupt() {
    hasEnded = true;
  }

  @Override
  public void close() {
    changes.close();
  }
}
