package dev.sheaf.topology.cluster;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.ClusterDirectory;
import dev.sheaf.engine.scan.RekeyRounds;
import dev.sheaf.topology.metadata.FormatLevel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What the query engine needs to know of the cluster. */
public record QueryDirectory(ShardOwners owners, CatalogFollower catalog)
    implements ClusterDirectory {
  @Override
  public String self() {
    return owners.self();
  }

  @Override
  public Optional<String> ownerOf(int shard) {
    return owners.ownerOf(shard);
  }

  @Override
  public List<String> standbysOf(int shard) {
    return owners.standbysOf(shard);
  }

  @Override
  public CollectionLayout collection(String name, Deadline deadline) {
    owners.requireAny();
    return ViewReadiness.await(catalog, catalog.cached(name, deadline), deadline).queryable();
  }

  @Override
  public CollectionLayout refreshed(String name, Deadline deadline) {
    return ViewReadiness.await(catalog, catalog.current(name, deadline), deadline).queryable();
  }

  @Override
  public boolean isMember(String url) {
    return owners.instances().contains(url);
  }

  @Override
  public boolean runsFragments() {
    return catalog.known().plan().level() >= FormatLevel.SECOND;
  }

  @Override
  public Map<Integer, Long> offsetsOf(String token) {
    return ConsistencyTokens.offsetsOf(token);
  }

  @Override
  public RekeyRounds roundsOf(int collection) {
    return catalog.roundsOf(collection);
  }

  @Override
  public long skippedBy(int collection) {
    return catalog.skippedBy(collection);
  }

  @Override
  public Optional<Duration> longestKept() {
    return Optional.of(catalog.plan().purging().kept());
  }
}
