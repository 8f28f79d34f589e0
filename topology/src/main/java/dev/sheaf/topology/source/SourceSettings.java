package dev.sheaf.topology.source;

import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.cluster.Commander;
import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.kafka.Brokers;
import dev.sheaf.topology.kafka.ClusterFacts;
import dev.sheaf.topology.kafka.Topics;

/** What all of an instance's source readers work with. */
public record SourceSettings(
    Brokers brokers,
    Topics topics,
    ClusterFacts facts,
    Commander commander,
    DocumentLimit documentLimit) {

  /** It has the cluster's identity, so that an earlier cluster's offsets are never taken up. */
  String groupOf(CollectionEntry collection) {
    return topics.sourceGroup(facts.identity(), collection.lineage());
  }
}
