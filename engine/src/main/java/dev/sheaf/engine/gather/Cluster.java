package dev.sheaf.engine.gather;

import dev.sheaf.engine.gather.scatter.Directory;

/** What reads need to know of the cluster. */
public interface Cluster extends Directory {
  /** Whether the URL is that of a current instance. It neither blocks nor throws. */
  boolean isMember(String url);

  /**
   * Refuses an {@code after} token that is malformed. There is nothing to wait for: reads go to
   * active copies, which hold every acknowledged write.
   */
  void checkToken(String token);
}
