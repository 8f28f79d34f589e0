package dev.sheaf.topology.write;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.RecordCodec;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * One write of a bulk: an update, a delete, or the insert of one document. It keeps how it ended.
 */
final class BulkOperation {
  /** Its place in the request, which an insert's documents share. */
  final int index;

  final @Nullable CheckedUpdate update;
  private final @Nullable RoutedInsert insert;
  private final @Nullable Long expectMatched;
  private byte @Nullable [] document;
  private WriteCommand.@Nullable Modification modification;

  /** Where it is to be sent. Empty if a rehearsal has shown that it matches nothing. */
  List<Integer> shards = List.of();

  /**
   * Whether it changes too much for a step, or has matches on several shards, and so goes as a
   * write of its own.
   */
  boolean goesAlone;

  WriteCommand.@Nullable Modified done;
  @Nullable Refusal failure;

  /** What it had done when it failed. */
  WriteCommand.Modified partly = WriteCommand.Modified.NOTHING;

  private BulkOperation(
      int index,
      @Nullable CheckedUpdate update,
      @Nullable RoutedInsert insert,
      @Nullable Long expectMatched) {
    this.index = index;
    this.update = update;
    this.insert = insert;
    this.expectMatched = expectMatched;
  }

  /** An operation that is not valid becomes one that has failed. */
  static List<BulkOperation> of(
      int index, WriteRequest.TransactionWrite write, WriteSetting setting) {
    CollectionLayout layout = setting.layout(write.collection());
    if (write.request() instanceof WriteRequest.InsertRequest documents) {
      return documents.documents().stream()
          .map(
              each ->
                  new BulkOperation(
                      index,
                      null,
                      new RoutedInsert(layout, List.of(each), setting.documentLimit()),
                      null))
          .toList();
    }
    try {
      return List.of(
          new BulkOperation(
              index,
              setting.check(write.collection(), write.request()),
              null,
              write.expectMatched()));
    } catch (Refusal invalid) {
      BulkOperation failed = new BulkOperation(index, null, null, null);
      failed.failure = invalid;
      return List.of(failed);
    }
  }

  int idsNeeded() {
    return update != null ? update.idsNeeded() : insert != null ? insert.idsNeeded() : 0;
  }

  /** Fixes its ids and its time, once. */
  void stamp(WriteExecution execution) {
    try {
      if (update != null) modification = update.stampedBy(execution);
      if (insert != null) document = insert.prepare(0, execution).document();
    } catch (Refusal invalid) {
      failure = invalid;
    }
  }

  /** Refuses a document or an upsert that the layout cannot place. */
  void route(CollectionLayout layout) {
    shards =
        update != null
            ? update.route(layout).shards()
            : List.of(layout.place(Objects.requireNonNull(document)).shard());
  }

  /** Whether a filter that reads these fields, or else all of them, may match more after it. */
  boolean mayMakeMatchFor(Optional<Set<FieldPath>> fields) {
    return update == null || update.mayMakeMatchFor(fields);
  }

  WriteCommand.Modification modification() {
    return Objects.requireNonNull(modification);
  }

  WriteCommand.Step stepAt(WriteCommand.Target target) {
    return new WriteCommand.Step(
        target, document == null ? List.of() : List.of(document), modification, expectMatched);
  }

  long bytes() {
    return document != null
        ? document.length
        : modification == null ? 0 : RecordCodec.encode(modification).length;
  }

  /** The id of the document that it has inserted or upserted, or null. */
  @Nullable BsonValue newId() {
    if (done == null) return null;
    return document != null
        ? IdentityFields.idOf(document)
        : done.upserted() == null ? null : done.upserted().get("_id");
  }
}
