package dev.sheaf.topology.write;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.IndexBinding;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.task.FindQuery;
import dev.sheaf.engine.route.ShardRoute;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.WriteCommand.Modification;
import dev.sheaf.topology.log.WriteCommand.Modified;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.write.WriteRequest.DeleteRequest;
import dev.sheaf.topology.write.WriteRequest.UpdateRequest;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** An update or a delete whose filter and operators have been parsed, and found valid. */
final class CheckedUpdate {
  private final String collection;
  private final boolean upsert;
  private final Modification unstamped;
  private final IndexBinding.BoundFilter bound;
  private final Variables variables;
  private final Filter filter;
  private final Hint hint;

  private CheckedUpdate(
      CollectionLayout layout,
      Modification unstamped,
      Variables variables,
      IndexBinding.BoundFilter bound,
      boolean upsert,
      Hint hint) {
    this.collection = layout.name();
    this.upsert = upsert;
    this.unstamped = unstamped;
    this.variables = variables;
    this.bound = bound;
    this.filter = unstamped.parseFilter();
    this.hint = hint;
    hint.check(layout);
    unstamped.parseUpdate(filter, Deadline.never()).ifPresent(update -> update.checkFor(multi()));
  }

  static CheckedUpdate update(
      CollectionLayout layout, UpdateRequest request, WriteSetting setting) {
    Variables variables = request.context().at(setting.nowMillis()).variables(Deadlines.standard());
    IndexBinding.BoundFilter bound = bind(layout, variables, request.filter());
    // The shard fills in $$NOW, with the time that $currentDate gets.
    BsonValue update =
        request.update() instanceof BsonArray stages
            ? variables.without(List.of("NOW")).inPipeline(stages)
            : request.update();
    Modification modification =
        new Modification(
            bound.filter(),
            update,
            request.arrayFilters(),
            request.multi(),
            null,
            0,
            setting.documentLimit(),
            null,
            storedOf(request.context()),
            request.inserted());
    return new CheckedUpdate(
        layout, modification, variables, bound, request.upsert(), request.hint());
  }

  static CheckedUpdate delete(
      CollectionLayout layout, DeleteRequest request, WriteSetting setting) {
    Variables variables = request.context().at(setting.nowMillis()).variables(Deadlines.standard());
    IndexBinding.BoundFilter bound = bind(layout, variables, request.filter());
    Modification modification =
        new Modification(
            bound.filter(),
            null,
            new BsonArray(),
            request.multi(),
            null,
            0,
            DocumentLimit.HIGHEST,
            null,
            storedOf(request.context()),
            null);
    return new CheckedUpdate(layout, modification, variables, bound, false, request.hint());
  }

  private static IndexBinding.BoundFilter bind(
      CollectionLayout layout, Variables variables, BsonDocument filter) {
    return new IndexBinding(name -> layout, Deadlines.standard())
        .inFilter(layout.name(), variables.inFilter(filter));
  }

  private static @Nullable BsonDocument storedOf(QueryContext context) {
    return context.collation().isSimple() ? null : context.collation().describe();
  }

  /** The read that finds its matches. */
  FindQuery asFind(BsonDocument sort, BsonDocument projection) {
    return new FindQuery(
        unstamped.filter(), sort, projection, Collation.parse(unstamped.collation()), hint);
  }

  Variables variables() {
    return variables;
  }

  IndexBinding.BoundFilter bound() {
    return bound;
  }

  /** Empty if its filter may read any. */
  Optional<Set<FieldPath>> fieldsRead() {
    return filter.fieldsRead();
  }

  /**
   * Whether a filter that reads these fields may match a document after this write that it did not
   * before.
   */
  boolean mayMakeMatchFor(Optional<Set<FieldPath>> fields) {
    if (deletes()) return false;
    if (upsert || fields.isEmpty()) return true;
    return fields.get().stream()
        .map(path -> path.part(0))
        .anyMatch(name -> !name.equals("_id") && mayChange(name));
  }

  private boolean mayChange(String field) {
    return !(unstamped.update() instanceof BsonDocument operators)
        || operators.isEmpty()
        || !operators.getFirstKey().startsWith("$")
        || operators.containsKey("$rename")
        || operators.values().stream()
            .flatMap(paths -> paths.asDocument().keySet().stream())
            .anyMatch(path -> path.equals(field) || path.startsWith(field + "."));
  }

  boolean deletes() {
    return unstamped.update() == null;
  }

  /** Refuses an upsert that the layout cannot place. */
  ShardRoute route(CollectionLayout layout) {
    ShardRoute route = layout.route(filter);
    if (!upsert) return route;
    List<Filter.Equality> named = filter.equalities();
    boolean whole =
        layout.key().pattern().paths().stream()
            .allMatch(path -> named.stream().anyMatch(each -> path.startsWith(each.path())));
    if (whole && route.shards().size() == 1) return route;
    throw new Refusal(
        ErrorCode.SHARD_KEY_REQUIRED,
        ("An upsert must know its one shard. Give each field of the shard key %s a value in the"
                + " filter; null stands for a missing one. Under a collation, a string is no one value.")
            .formatted(layout.key().pattern()));
  }

  String collection() {
    return collection;
  }

  boolean multi() {
    return unstamped.multi();
  }

  int idsNeeded() {
    return upsert ? 1 : 0;
  }

  Modification stampedBy(WriteExecution execution) {
    return storableAt(execution.formatLevel())
        .stamped(upsert ? execution.nextId() : null, execution.time());
  }

  /** An older release would stop at a hint, and the write does the same without it. */
  Modification storableAt(int formatLevel) {
    if (unstamped.collation() != null && formatLevel < FormatLevel.SECOND) {
      throw Refusal.needsUpgrade("A collation");
    }
    boolean keepsHint = !hint.isNone() && formatLevel >= FormatLevel.SECOND;
    return keepsHint ? unstamped.hinted(hint.spec()) : unstamped;
  }

  /** What it had done when it failed, for its refusal to tell. */
  BsonDocument factsOf(Modified done) {
    if (deletes()) {
      return new BsonDocument("deleted", new BsonInt64(done.modified()));
    }
    return new BsonDocument("matched", new BsonInt64(done.matched()))
        .append("modified", new BsonInt64(done.modified()))
        .append(
            "upsertedId", done.upserted() == null ? BsonNull.VALUE : done.upserted().get("_id"));
  }

  WriteResult resultOf(Modified done) {
    if (deletes()) return new WriteResult.Deleted(done.modified());
    return new WriteResult.Updated(
        done.matched(),
        done.modified(),
        done.upserted() == null ? null : done.upserted().get("_id"));
  }
}
