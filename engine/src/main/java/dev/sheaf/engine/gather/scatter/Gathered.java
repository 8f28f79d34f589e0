package dev.sheaf.engine.gather.scatter;

import dev.sheaf.engine.Source;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The merged items of all shards. Use it only inside {@link Scatter#retrying}, and close it. */
public final class Gathered<T> implements Source<T>, AutoCloseable {
  private final Source<T> merged;
  private final List<Share<T>> shares;
  private final Attempt attempt;
  private final Consumer<List<ShardReport>> reports;

  Gathered(
      Source<T> merged,
      List<Share<T>> shares,
      Attempt attempt,
      Consumer<List<ShardReport>> reports) {
    this.merged = merged;
    this.shares = shares;
    this.attempt = attempt;
    this.reports = reports;
  }

  /** For work that the router does on the items, which shares their limits and their lifetime. */
  public Attempt attempt() {
    return attempt;
  }

  @Override
  public @Nullable T next() {
    attempt.limits().deadline().check();
    return merged.next();
  }

  /** Adds what the shards did to the read's reports. Call it once all that is needed was pulled. */
  public void report() {
    shares.forEach(share -> reports.accept(share.reports()));
  }

  @Override
  public void close() {
    attempt.close();
  }
}
