package dev.sheaf.engine.query;

import dev.sheaf.engine.query.scatter.ShardDirectory;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** What reads need to know of the cluster. */
public interface ClusterDirectory extends ShardDirectory {

  /** The offset that an {@code after} token names in each shard's log. Refuses a malformed one. */
  Map<Integer, Long> offsetsOf(String token);

  /** How long a copy of documents may be kept, if there is a limit. */
  default Optional<Duration> longestKept() {
    return Optional.empty();
  }
}
