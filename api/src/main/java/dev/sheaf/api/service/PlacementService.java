package dev.sheaf.api.service;

import static dev.sheaf.api.access.Role.ADMIN;
import static dev.sheaf.api.access.Role.READ;

import dev.sheaf.api.service.AdminRequests.AddShardsRequest;
import dev.sheaf.api.service.AdminRequests.AnalyzeRequest;
import dev.sheaf.api.service.AdminRequests.MergeChunksRequest;
import dev.sheaf.api.service.AdminRequests.MoveChunkRequest;
import dev.sheaf.api.service.AdminRequests.MovePrimaryRequest;
import dev.sheaf.api.service.AdminRequests.SplitChunkRequest;
import dev.sheaf.topology.admin.OperationAdmin;
import dev.sheaf.topology.metadata.BalancerSettings;
import dev.sheaf.topology.metadata.ZoneRange;
import dev.sheaf.topology.placement.ShardPlacement;
import dev.sheaf.topology.placement.advice.KeyAnalysis;
import dev.sheaf.topology.placement.advice.ShardKeyAdvisor;
import dev.sheaf.topology.placement.balancer.Balancer;
import dev.sheaf.topology.placement.statistics.ChunkDescription;
import dev.sheaf.topology.placement.statistics.Distribution;
import java.util.List;
import org.bson.BsonDocument;

/**
 * Where data lies: chunks, zones, shards, the balancer, and advice on shard keys. A method that
 * starts long work gives its operation's id.
 */
public final class PlacementService {
  private final ShardPlacement placement;
  private final OperationAdmin operations;

  PlacementService(ShardPlacement placement, OperationAdmin operations) {
    this.placement = placement;
    this.operations = operations;
  }

  public List<ChunkDescription> chunks(Caller caller, String collection) {
    caller.require(READ, collection);
    return placement.statistics().chunks(collection);
  }

  /** Gives the number of chunks. */
  public int split(Caller caller, String collection, SplitChunkRequest request) {
    caller.require(ADMIN, collection);
    return placement.admin().split(collection, request.at());
  }

  /** Gives the number of chunks. */
  public int merge(Caller caller, String collection, MergeChunksRequest request) {
    caller.require(ADMIN, collection);
    return placement.admin().merge(collection, request.min(), request.max());
  }

  public String moveChunk(Caller caller, String collection, MoveChunkRequest request) {
    caller.require(ADMIN, collection);
    return request.key().isPresent()
        ? placement.admin().moveByKey(collection, request.key().get(), (int) request.to())
        : placement
            .admin()
            .moveByBound(collection, request.min().orElseThrow(), (int) request.to());
  }

  public Distribution distribution(Caller caller, String collection) {
    caller.require(READ, collection);
    return placement.statistics().distribution(collection);
  }

  public KeyAnalysis analyze(Caller caller, String collection, AnalyzeRequest request) {
    caller.require(READ, collection);
    long timeout = request.timeoutMs().orElse(ShardKeyAdvisor.DEFAULT_MILLIS);
    return placement.advisor().analyze(collection, request.shardKey(), timeout, caller);
  }

  public List<ZoneRange> zoneRanges(Caller caller, String collection) {
    caller.require(READ, collection);
    return placement.admin().zoneRanges(collection);
  }

  public List<ZoneRange> setZoneRanges(Caller caller, String collection, List<ZoneRange> ranges) {
    caller.require(ADMIN, collection);
    return placement.admin().setZoneRanges(collection, ranges);
  }

  public List<String> setShardZones(Caller caller, String shard, List<String> zones) {
    caller.requireAll(ADMIN);
    return placement.admin().setShardZones(shard, zones);
  }

  public Balancer.BalancerStatus balancer(Caller caller) {
    caller.require(READ);
    return placement.balancer().status();
  }

  public BalancerSettings configureBalancer(Caller caller, BsonDocument changes) {
    caller.requireAll(ADMIN);
    return placement.admin().configure(changes);
  }

  public String addShards(Caller caller, AddShardsRequest request) {
    caller.requireAll(ADMIN);
    return operations.addShards((int) request.count());
  }

  public String drain(Caller caller, String shard) {
    caller.requireAll(ADMIN);
    return placement.admin().drain(shard);
  }

  /** Gives the shards that stay drained. */
  public List<Integer> undrain(Caller caller, String shard) {
    caller.requireAll(ADMIN);
    return placement.admin().undrain(shard);
  }

  public String movePrimary(Caller caller, MovePrimaryRequest request) {
    caller.requireAll(ADMIN);
    return placement.admin().movePrimary((int) request.to());
  }
}
