package dev.sheaf.engine.store;

/**
 * This instance cannot answer for the shard now. The router looks for its owner and tries again.
 */
public final class ShardLost extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int shard;

  public ShardLost(int shard) {
    super("shard " + shard + " is not served here", null, false, false);
    this.shard = shard;
  }

  public int shard() {
    return shard;
  }
}
