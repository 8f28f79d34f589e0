package dev.sheaf.topology.runtime;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The shards' zones, on their way from the catalog to the assignor. */
final class ShardZones {
  static final String SETTING = "sheaf.zones";

  private List<List<String>> current = List.of();

  /** Null unless this instance, as the group's leader, has made an assignment. */
  private @Nullable List<List<String>> used;

  private volatile boolean outdated;

  /** By shard; those past the list's end have none. */
  synchronized void set(List<List<String>> zones) {
    current = zones;
    outdated = used != null && !used.equals(zones);
  }

  synchronized List<List<String>> forAssignment() {
    used = current;
    outdated = false;
    return current;
  }

  /** True once, if the last assignment that was made here went by other zones. */
  boolean takeOutdated() {
    if (!outdated) return false;
    synchronized (this) {
      used = null;
      outdated = false;
    }
    return true;
  }
}
