package dev.sheaf.engine.gather;

import dev.sheaf.engine.gather.scatter.Directory;
import java.util.Map;

/** What reads need to know of the cluster. */
public interface Cluster extends Directory {
  /** Whether the URL is that of a current instance. It neither blocks nor throws. */
  boolean isMember(String url);

  /** The offset that an {@code after} token names in each shard's log. Refuses a malformed one. */
  Map<Integer, Long> offsetsOf(String token);
}
