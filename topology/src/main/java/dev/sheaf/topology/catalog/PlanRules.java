package dev.sheaf.topology.catalog;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.topology.definition.CollectionEntry;

/** What the cluster's plan allows. */
final class PlanRules {
  private final Registry registry;

  PlanRules(Registry registry) {
    this.registry = registry;
  }

  void checkRecipient(int shard) {
    if (registry.plan().openShards().contains(shard)) return;
    throw Refusal.badRequest(
        "invalid_shard",
        "Shard %d does not exist or is drained. Choose one of %s."
            .formatted(shard, registry.plan().openShards()));
  }

  void checkMove(CollectionEntry entry, KeyRanges chunks, int to) {
    checkRecipient(to);
  }

  void checkDrain(int shard) {
    if (registry.plan().withDrained(shard, true).openShards().isEmpty()) {
      throw Refusal.conflict("last_shard", "No other shard could take its data. Add shards first.");
    }
  }
}
