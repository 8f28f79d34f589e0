package dev.sheaf.topology.command;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a command sends. It is committed with the command's changes, or not at all. */
public interface Outbox {
  void send(int shard, Command command);

  /** To the listeners of the collection with this lineage. */
  default void announce(int lineage, Change change) {}

  /** To the cluster's topic of rejected records. */
  void reject(Map<String, String> headers, byte @Nullable [] key, byte @Nullable [] value);
}
