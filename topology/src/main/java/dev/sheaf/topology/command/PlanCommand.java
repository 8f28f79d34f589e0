package dev.sheaf.topology.command;

import dev.sheaf.topology.definition.ZoneRange;
import java.util.List;
import org.bson.BsonDocument;

/** A change to where data should be, which the catalog makes at once and which moves nothing. */
public sealed interface PlanCommand extends Command {
  /** Answers {@link Recut}. A bound that is an edge already is passed over. */
  record SplitChunks(String collection, int id, List<BsonDocument> bounds) implements PlanCommand {}

  /** Answers {@link Recut}. */
  record MergeChunks(String collection, BsonDocument min, BsonDocument max)
      implements PlanCommand {}

  /** {@code changes} has the fields that a client gave. Answers with all the settings. */
  record SetBalancing(BsonDocument changes) implements PlanCommand {}

  record SetShardZones(int shard, List<String> zones) implements PlanCommand {}

  record SetZoneRanges(String collection, List<ZoneRange> ranges) implements PlanCommand {}

  record Undrain(int shard) implements PlanCommand {}

  /** How many chunks there are now. */
  record Recut(int chunks) {}
}
