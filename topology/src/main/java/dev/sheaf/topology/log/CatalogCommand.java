package dev.sheaf.topology.log;

import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.metadata.SourcePosition;
import dev.sheaf.topology.metadata.SourceStart;
import dev.sheaf.topology.metadata.StoredName;
import dev.sheaf.topology.metadata.TableTruncation;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/** A change for the catalog to decide. */
public sealed interface CatalogCommand extends Command {
  /**
   * Founds the cluster. Every instance sends this before any other command, and only the first
   * counts.
   */
  @StoredName("Found")
  record Found(@BsonProperty("shards") int shards, @BsonProperty("level") @Nullable Integer level)
      implements CatalogCommand {}

  /** Sent once every instance can read the new format level. */
  @StoredName(value = "RaiseFormatLevel", level = FormatLevel.SECOND)
  record RaiseFormatLevel(@BsonProperty("level") int level) implements CatalogCommand {}

  /** Marks a view for refilling, because it may lack rows or have wrong ones. */
  @StoredName(value = "DistrustView", level = FormatLevel.SECOND)
  record DistrustView(@BsonProperty("view") int view) implements CatalogCommand {}

  /**
   * Replaces the view with an empty one of the same definition, unless an operation is working on
   * it.
   */
  @StoredName(value = "RefillView", level = FormatLevel.SECOND)
  record RefillView(@BsonProperty("view") int view, @BsonProperty("fill") String fill)
      implements CatalogCommand {}

  /**
   * Adds {@code more}, which may be negative, to the number of documents that a view has skipped.
   */
  @StoredName(value = "CountSkipped", level = FormatLevel.SECOND)
  record CountSkipped(@BsonProperty("view") int view, @BsonProperty("more") long more)
      implements CatalogCommand {}

  /** Records that the source's table was truncated. From then on the shards skip older records. */
  @StoredName(value = "NoteTruncation", level = FormatLevel.SECOND)
  record NoteTruncation(
      @BsonProperty("collection") int collection,
      @BsonProperty("truncation") TableTruncation truncation)
      implements CatalogCommand {}

  /** Tells the catalog that a batch has been staged on these shards, for the next rekey round. */
  @StoredName(value = "Ready", level = FormatLevel.SECOND)
  record Ready(
      @BsonProperty("collection") int collection,
      @BsonProperty("batch") RoundCommand.BatchId batch,
      @BsonProperty("shards") List<Integer> shards)
      implements CatalogCommand {}

  /**
   * A shard has applied its part of a rekey round, and has sent the resulting rows to the views.
   */
  @StoredName(value = "Released", level = FormatLevel.SECOND)
  record Released(@BsonProperty("lineage") int lineage) implements CatalogCommand {}

  /** Answers {@link Created}. {@code fill} names the operation that fills a view. */
  @StoredName("CreateCollection")
  record CreateCollection(
      @BsonProperty("name") String name,
      @BsonProperty("definition") BsonDocument definition,
      @BsonProperty("fill") String fill,
      @BsonProperty("start") @Nullable SourceStart start)
      implements CatalogCommand {}

  @StoredName("DropCollection")
  record DropCollection(@BsonProperty("name") String name) implements CatalogCommand {}

  /**
   * Gives a collection another name. With {@code replaces}, that is one step with dropping any that
   * has it.
   *
   * @param onlyIfAlike whether to refuse if the two collections' definitions differ
   */
  @StoredName(value = "RenameCollection", level = FormatLevel.SECOND)
  record RenameCollection(
      @BsonProperty("name") String name,
      @BsonProperty("to") String to,
      @BsonProperty("replaces") boolean replaces,
      @BsonProperty("onlyIfAlike") boolean onlyIfAlike)
      implements CatalogCommand {}

  /** The source has taken in the backlog that it had when its reading began, at this revision. */
  @StoredName(value = "CaughtUp", level = FormatLevel.SECOND)
  record CaughtUp(
      @BsonProperty("collection") int collection, @BsonProperty("startedAt") int startedAt)
      implements CatalogCommand {}

  @StoredName(value = "SetPurging", level = FormatLevel.SECOND)
  record SetPurging(@BsonProperty("withinMillis") long withinMillis) implements CatalogCommand {}

  @StoredName("HideIndex")
  record HideIndex(
      @BsonProperty("collection") String collection,
      @BsonProperty("index") String index,
      @BsonProperty("hidden") boolean hidden)
      implements CatalogCommand {}

  @StoredName(value = "ChangeExpiry", level = FormatLevel.SECOND)
  record ChangeExpiry(
      @BsonProperty("collection") String collection,
      @BsonProperty("index") String index,
      @BsonProperty("seconds") long seconds)
      implements CatalogCommand {}

  @StoredName("DropIndex")
  record DropIndex(
      @BsonProperty("collection") String collection, @BsonProperty("index") String index)
      implements CatalogCommand {}

  /**
   * Queues an operation. Answers {@link Started}, which names an existing operation if that one is
   * already doing the same job.
   */
  @StoredName("Submit")
  record Submit(@BsonProperty("operation") String operation, @BsonProperty("job") Job job)
      implements CatalogCommand {}

  @StoredName("CancelOperation")
  record CancelOperation(@BsonProperty("operation") String operation) implements CatalogCommand {}

  /**
   * A shard's progress in one phase of an operation.
   *
   * @param balance the count and checksum of what the shard sent or received, once they are final
   * @param positions how far the shard has taken the source's records, once it has stopped
   */
  @StoredName("Report")
  record Report(
      @BsonProperty("operation") String operation,
      @BsonProperty("phase") OperationPhase phase,
      @BsonProperty("share") Operation.Share share,
      @BsonProperty("balance") Operation.@Nullable Balance balance,
      @BsonProperty("positions") List<SourcePosition> positions)
      implements CatalogCommand {
    public static Report of(
        String operation, OperationPhase phase, int collection, int shard, double progress) {
      return new Report(
          operation, phase, new Operation.Share(collection, shard, progress), null, List.of());
    }

    public Report with(Operation.Balance counted) {
      return new Report(operation, phase, share, counted, positions);
    }

    public Report with(List<SourcePosition> reached) {
      return new Report(operation, phase, share, balance, reached);
    }
  }

  /** Fails an operation, because a shard has met something that the operation cannot handle. */
  @StoredName("Fail")
  record Fail(
      @BsonProperty("operation") String operation, @BsonProperty("refusal") BsonDocument refusal)
      implements CatalogCommand {
    /** Fails an operation because an operator has skipped one of its commands. */
    public static Fail afterSkip(String operation) {
      return new Fail(operation, Outcome.skipped().toBson());
    }
  }

  /**
   * Leases a worker number for generating ids. Answers with an {@link IdLease} that starts no
   * earlier than {@code from}.
   */
  @StoredName("LeaseIds")
  record LeaseIds(@BsonProperty("from") long from, @BsonProperty("millis") long millis)
      implements CatalogCommand {}

  /** Like {@link LeaseIds}, but leases a lane: a share of each millisecond's ids below 2^53. */
  @StoredName(value = "LeaseIdLane", level = FormatLevel.SECOND)
  record LeaseIdLane(@BsonProperty("from") long from, @BsonProperty("millis") long millis)
      implements CatalogCommand {}

  /** Reserves {@code count} ids from the catalog's own wide lane. Answers {@link ReservedIds}. */
  @StoredName(value = "ReserveIds", level = FormatLevel.SECOND)
  record ReserveIds(@BsonProperty("from") long from, @BsonProperty("count") int count)
      implements CatalogCommand {}

  record ReservedIds(@BsonProperty("firstSlot") long firstSlot) {}

  record Created(@BsonProperty("isNew") boolean isNew) {}

  record Started(@BsonProperty("operation") String operation) {}

  /** The sole right to make ids with this worker number and a time in {@code [from, until)}. */
  record IdLease(
      @BsonProperty("worker") int worker,
      @BsonProperty("from") long from,
      @BsonProperty("until") long until) {}
}
