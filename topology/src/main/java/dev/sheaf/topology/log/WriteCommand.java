package dev.sheaf.topology.log;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.update.Update;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.view.EvaluatorVersion;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.StoredName;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/** A write from a client. Its sender has fixed every time and new id in it. */
public sealed interface WriteCommand extends Command {
  /** The collections that this command writes to. */
  List<Target> targets();

  /** Whether it may have another effect each time, on the same documents. */
  default boolean mayVary() {
    return false;
  }

  /** A write to one collection. */
  sealed interface Single extends WriteCommand {
    Target target();

    @Override
    default List<Target> targets() {
      return List.of(target());
    }
  }

  /** Stores each document that it can, and answers {@link Inserted} with the failures. */
  @StoredName("Insert")
  record Insert(
      @BsonProperty("target") Target target, @BsonProperty("documents") List<byte[]> documents)
      implements Single {}

  /**
   * An {@link Insert} of documents from a backup. They were stored once, so rules that only hold
   * for new ones are not checked.
   */
  @StoredName(value = "Restore", level = FormatLevel.SECOND)
  record Restore(
      @BsonProperty("target") Target target, @BsonProperty("documents") List<byte[]> documents)
      implements Single {}

  /**
   * Updates or deletes a bounded number of the matches after a stored key. It skips the {@code
   * swept} ranges, which the same write has covered on other shards. Answers {@link Modified}.
   */
  @StoredName("Modify")
  record Modify(
      @BsonProperty("target") Target target,
      @BsonProperty("modification") Modification modification,
      @BsonProperty("after") byte @Nullable [] after,
      @BsonProperty("swept") List<Swept> swept)
      implements Single {
    @Override
    public boolean mayVary() {
      return modification.mayVary();
    }
  }

  /**
   * Ranges of stored keys that a write has covered. The collection's id and shard key come with
   * them, because a reshard may replace both.
   */
  record Swept(
      @BsonProperty("collection") int collection,
      @BsonProperty("shardKey") BsonDocument shardKey,
      @BsonProperty("keys") List<KeyRange> keys) {}

  /** Modifies the document at the stored key, if it still matches. Answers {@link Modified}. */
  @StoredName("ModifyOne")
  record ModifyOne(
      @BsonProperty("target") Target target,
      @BsonProperty("modification") Modification modification,
      @BsonProperty("storedKey") byte[] storedKey)
      implements Single {
    @Override
    public boolean mayVary() {
      return modification.mayVary();
    }
  }

  /** Applies all of the steps or none. Answers {@link Transacted}. */
  @StoredName("Transact")
  record Transact(@BsonProperty("steps") List<Step> steps) implements WriteCommand {
    public static final int MAX_DOCUMENTS = 1_000;

    @Override
    public List<Target> targets() {
      return steps.stream().map(Step::target).toList();
    }

    @Override
    public boolean mayVary() {
      return steps.stream().anyMatch(Step::mayVary);
    }

    public static Refusal tooManyDocuments() {
      return new Refusal(
          ErrorCode.TRANSACTION_TOO_LARGE,
          "A transaction may have %d operations and change as many documents. Split it."
              .formatted(MAX_DOCUMENTS));
    }

    /** Turns the refusal of one operation into the refusal of the whole transaction. */
    public static Refusal refusalAt(int index, Refusal cause) {
      String detail =
          "Nothing was changed, because of operation %d: %s".formatted(index, cause.detail());
      return cause.withDetail(detail).with("index", new BsonInt32(index));
    }
  }

  /**
   * Applies each step by itself, in order, and may stop early after any. Answers {@link BulkSteps}.
   *
   * @param rehearses whether to change nothing, and only say what would happen
   */
  @StoredName(value = "Bulk", level = FormatLevel.SECOND)
  record Bulk(
      @BsonProperty("target") Target target,
      @BsonProperty("steps") List<Step> steps,
      @BsonProperty("stopsAtFailure") boolean stopsAtFailure,
      @BsonProperty("rehearses") boolean rehearses)
      implements Single {
    @Override
    public boolean mayVary() {
      return steps.stream().anyMatch(Step::mayVary);
    }
  }

  /**
   * The results of the first steps of a {@link Bulk}, among which those that failed changed
   * nothing.
   */
  record BulkSteps(
      @BsonProperty("steps") List<Modified> steps,
      @BsonProperty("failures") List<WriteFailure> failures) {}

  /**
   * Modifies the first match in an order, and answers {@link ModifiedDocument}.
   *
   * @param storedKey the match that the router found on any shard, or null for this shard to find
   *     it
   * @param digest of that match, which must be unchanged if there is a sort
   */
  @StoredName(value = "FindAndModify", level = FormatLevel.SECOND)
  record FindAndModify(
      @BsonProperty("target") Target target,
      @BsonProperty("modification") Modification modification,
      @BsonProperty("sort") BsonDocument sort,
      @BsonProperty("projection") BsonDocument projection,
      @BsonProperty("returnsNew") boolean returnsNew,
      @BsonProperty("storedKey") byte @Nullable [] storedKey,
      @BsonProperty("digest") long digest)
      implements Single {
    @Override
    public boolean mayVary() {
      return modification.mayVary() || EvaluatorVersion.mayVary(projection);
    }
  }

  record ModifiedDocument(
      @BsonProperty("modified") Modified modified,
      @BsonProperty("document") byte @Nullable [] document) {}

  /** A collection, and the ownership epoch of this shard under which the write was routed. */
  record Target(@BsonProperty("collection") int collection, @BsonProperty("epoch") long epoch) {

    public static Target of(CollectionLayout layout, int shard) {
      return new Target(layout.id(), layout.chunks().epochOf(shard));
    }

    public static Refusal outdated() {
      return new Refusal(
          ErrorCode.ROUTING_OUTDATED, "The collection was moved or dropped during the write.");
    }

    /**
     * Whether the write was refused for outdated routing. It then did nothing, and is routed again.
     */
    public static boolean isOutdated(Refusal refusal) {
      return refusal.code() == ErrorCode.ROUTING_OUTDATED;
    }
  }

  /**
   * An update or a delete of the documents that match a filter.
   *
   * @param update null for a delete
   * @param upsertId null unless this is an upsert; the new document's id if the upsert names none
   * @param hint null if there is none, and always below format level 2
   * @param collation the same
   * @param inserted what an upsert inserts, if not what the filter and the update make
   */
  record Modification(
      @BsonProperty("filter") BsonDocument filter,
      @BsonProperty("update") @Nullable BsonValue update,
      @BsonProperty("arrayFilters") List<BsonValue> arrayFilters,
      @BsonProperty("multi") boolean multi,
      @BsonProperty("upsertId") @Nullable Long upsertId,
      @BsonProperty("time") long time,
      @BsonProperty("documentLimit") DocumentLimit documentLimit,
      @BsonProperty("hint") @Nullable BsonValue hint,
      @BsonProperty("collation") @Nullable BsonDocument collation,
      @BsonProperty("inserted") @Nullable BsonDocument inserted) {
    boolean mayVary() {
      return EvaluatorVersion.mayVary(filter)
          || (update != null && EvaluatorVersion.mayVary(update))
          || arrayFilters.stream().anyMatch(EvaluatorVersion::mayVary);
    }

    public Filter parseFilter() {
      return Filter.parse(filter, Collation.parse(collation));
    }

    public Optional<Update> parseUpdate(Filter parsed, Deadline deadline) {
      return Optional.ofNullable(update)
          .map(
              given ->
                  Update.parse(given, parsed, arrayFilters, Collation.parse(collation), deadline));
    }

    public Modification stamped(@Nullable Long id, long now) {
      return new Modification(
          filter, update, arrayFilters, multi, id, now, documentLimit, hint, collation, inserted);
    }

    public Modification hinted(BsonValue spec) {
      return new Modification(
          filter,
          update,
          arrayFilters,
          multi,
          upsertId,
          time,
          documentLimit,
          spec,
          collation,
          inserted);
    }
  }

  /**
   * One operation of a transaction or a bulk: the modification if there is one, or else an insert
   * of the documents.
   */
  record Step(
      @BsonProperty("target") Target target,
      @BsonProperty("documents") List<byte[]> documents,
      @BsonProperty("modification") @Nullable Modification modification,
      @BsonProperty("expectMatched") @Nullable Long expectMatched) {
    boolean mayVary() {
      return modification != null && modification.mayVary();
    }
  }

  record Inserted(@BsonProperty("failures") List<WriteFailure> failures) {}

  record WriteFailure(
      @BsonProperty("index") int index, @BsonProperty("refusal") BsonDocument refusal) {}

  /**
   * The result of an update or a delete, so far.
   *
   * @param upserted a document with only the {@code _id} that an upsert inserted
   * @param resumeAfter the stored key after which to go on, or null once nothing is left to do
   */
  record Modified(
      @BsonProperty("matched") long matched,
      @BsonProperty("modified") long modified,
      @BsonProperty("upserted") @Nullable BsonDocument upserted,
      @BsonProperty("resumeAfter") byte @Nullable [] resumeAfter) {
    public static final Modified NOTHING = new Modified(0, 0, null, null);

    public Modified plus(Modified next) {
      BsonDocument inserted = upserted != null ? upserted : next.upserted;
      return new Modified(matched + next.matched, modified + next.modified, inserted, null);
    }
  }

  record Transacted(@BsonProperty("steps") List<Modified> steps) {}
}
