package dev.sheaf.topology.balance;

import dev.sheaf.engine.peer.PeerHandler;
import dev.sheaf.topology.admin.OperationAdmin;
import dev.sheaf.topology.advice.Advice;
import dev.sheaf.topology.cluster.Catalog;
import dev.sheaf.topology.kafka.Topics;
import dev.sheaf.topology.survey.Canvass;
import dev.sheaf.topology.survey.Surveys;
import java.util.HashMap;
import java.util.Map;

/** An instance's parts that look at where data lies, and change it. */
public record Balance(Surveys surveys, Advice advice, PlacementAdmin placement, Balancer balancer) {
  public static Balance start(Catalog catalog, OperationAdmin operations, Canvass.Reach reach) {
    Surveys surveys = new Surveys(catalog, reach);
    surveys.start();
    Balancer balancer =
        new Balancer(catalog, surveys, operations, () -> reach.local().runs(Topics.CATALOG));
    balancer.start();
    return new Balance(
        surveys, new Advice(catalog, reach), new PlacementAdmin(catalog, operations), balancer);
  }

  public Map<String, PeerHandler> peerHandlers() {
    Map<String, PeerHandler> handlers = new HashMap<>(surveys.peerHandlers());
    handlers.putAll(advice.peerHandlers());
    return handlers;
  }

  public void close() {
    balancer.close();
    advice.close();
  }
}
