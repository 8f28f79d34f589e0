package dev.sheaf.topology.log;

import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.SourcePosition;
import dev.sheaf.topology.metadata.SourceStamp;
import dev.sheaf.topology.metadata.StoredName;
import dev.sheaf.topology.metadata.TableTruncation;
import java.util.List;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * One step of a walk through a collection's keys, on behalf of its source. An instance sends the
 * steps, and each answers {@link WalkStep}. The first three remove the documents that a source has
 * deleted without naming them: by a table truncation, or by tombstones that were compacted away.
 */
public sealed interface WalkCommand extends Command {
  WriteCommand.Target target();

  @StoredName(value = "RemoveTruncated", level = FormatLevel.SECOND)
  record RemoveTruncated(
      @BsonProperty("target") WriteCommand.Target target,
      @BsonProperty("truncation") TableTruncation truncation,
      @BsonProperty("from") byte[] from)
      implements WalkCommand {}

  /** Lists the documents whose stamp says that they came from this source partition. */
  @StoredName(value = "ListStamped", level = FormatLevel.SECOND)
  record ListStamped(
      @BsonProperty("target") WriteCommand.Target target,
      @BsonProperty("origin") SourceCommand.Origin origin,
      @BsonProperty("from") byte[] from)
      implements WalkCommand {}

  /** Removes the listed documents, except any that a later record has replaced since. */
  @StoredName(value = "RemoveStamped", level = FormatLevel.SECOND)
  record RemoveStamped(
      @BsonProperty("target") WriteCommand.Target target,
      @BsonProperty("documents") List<Stamped> documents)
      implements WalkCommand {}

  /**
   * Forgets the rejected records up to a number: those at or after the positions, or all for null.
   */
  @StoredName(value = "ForgetRejected", level = FormatLevel.SECOND)
  record ForgetRejected(
      @BsonProperty("target") WriteCommand.Target target,
      @BsonProperty("through") long through,
      @BsonProperty("positions") @Nullable List<SourcePosition> positions,
      @BsonProperty("from") byte[] from)
      implements WalkCommand {}

  /**
   * Empties a home shard's directory of ids. The versions of deletes go too, or else to the shards
   * that now take their ids' records.
   */
  @StoredName(value = "ForgetIds", level = FormatLevel.SECOND)
  record ForgetIds(
      @BsonProperty("target") WriteCommand.Target target,
      @BsonProperty("andVersions") boolean andVersions,
      @BsonProperty("from") byte[] from)
      implements WalkCommand {}

  /** Tells the ids' home shards where this shard's documents are. */
  @StoredName(value = "AnnounceIds", level = FormatLevel.SECOND)
  record AnnounceIds(
      @BsonProperty("target") WriteCommand.Target target, @BsonProperty("from") byte[] from)
      implements WalkCommand {}

  record Stamped(
      @BsonProperty("storedKey") byte[] storedKey, @BsonProperty("stamp") SourceStamp stamp) {}

  /**
   * The result of one step.
   *
   * @param next the key at which the scan resumes, or null once it is finished
   * @param documents the documents that the step found, or had no time to remove
   */
  record WalkStep(
      @BsonProperty("next") byte @Nullable [] next,
      @BsonProperty("documents") List<Stamped> documents) {}
}
