package dev.sheaf.api.service;

import static dev.sheaf.api.access.Role.ADMIN;
import static dev.sheaf.api.access.Role.READ;

import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.observe.Monitor;
import dev.sheaf.api.service.AdminRequests.SkipCommandRequest;
import dev.sheaf.topology.Node;
import dev.sheaf.topology.admin.OperationStatus;
import dev.sheaf.topology.cluster.ClusterDescription;
import dev.sheaf.topology.cluster.ClusterDescription.Parking;
import java.util.List;

/** The cluster as a whole: its health, its operations, and what monitoring reads. */
public final class ClusterService {
  private final Node node;
  private final Monitor monitor;

  ClusterService(Node node, Monitor monitor) {
    this.node = node;
    this.monitor = monitor;
  }

  /** Whether this instance can route requests, even if some shard is down. Anyone may ask. */
  public boolean isServing() {
    return node.canRoute();
  }

  /** Whether this instance can answer for every shard. Anyone may ask. */
  public boolean isReady() {
    return node.cluster().ready();
  }

  /** Where this instance is reached. */
  public String url(Caller caller) {
    caller.require(READ);
    return node.network().self();
  }

  /** For what a front door keeps for every key, such as sessions. */
  public void requireAdmin(Caller caller) {
    caller.requireAll(ADMIN);
  }

  /** Whether every instance runs this release. Anyone may ask. */
  public boolean isUpgraded() {
    return node.writes().isUpgraded();
  }

  public ClusterDescription describe(Caller caller) {
    caller.require(READ);
    return monitor.cluster();
  }

  /** {@code shard} is a shard's number, or "catalog". Gives why it had been parked. */
  public Parking skip(Caller caller, String shard, SkipCommandRequest request) {
    caller.requireAll(ADMIN);
    return node.parked().skip(shard, request.offset());
  }

  public List<OperationStatus> operations(Caller caller) {
    CollectionScope scope = caller.require(READ);
    return node.operations().list().stream().filter(each -> reaches(scope, each)).toList();
  }

  public OperationStatus operation(Caller caller, String id) {
    return operation(caller, READ, id);
  }

  private OperationStatus operation(Caller caller, Role needed, String id) {
    CollectionScope scope = caller.require(needed);
    OperationStatus operation = node.operations().get(id);
    if (!reaches(scope, operation)) throw Caller.outOfReach("this operation");
    return operation;
  }

  private static boolean reaches(CollectionScope scope, OperationStatus operation) {
    return operation.collection().map(scope::reaches).orElse(scope.isAll());
  }

  /** Throws the operation's error if it fails. It goes on if the caller disconnects. */
  public OperationStatus awaitOperation(Caller caller, String id) {
    operation(caller, READ, id);
    return node.operations().await(id, caller.presence());
  }

  public OperationStatus cancelOperation(Caller caller, String id) {
    operation(caller, ADMIN, id);
    return node.operations().cancel(id);
  }

  public Monitor.SlowQueryList slowQueries(Caller caller) {
    return monitor.slowQueries(caller.require(READ));
  }

  /** This instance's, in Prometheus's text format. */
  public String metrics(Caller caller) {
    return monitor.metrics(caller.require(READ));
  }
}
