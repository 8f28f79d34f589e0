package dev.sheaf.topology.kafka;

import java.time.Duration;
import org.apache.kafka.common.Uuid;

/**
 * What an instance learns of its cluster from Kafka when it starts.
 *
 * @param identity changes if the cluster's topics are made anew, which outdates all local stores
 * @param shards how many logs there were at that moment; more may be added
 * @param sessionMillis how long a silent instance keeps its shards
 */
public record ClusterFacts(Uuid identity, int shards, int sessionMillis) {
  /** How long a changelog keeps a delete. A local store must not be further behind than this. */
  public static final Duration DELETES_KEPT = Duration.ofDays(7);
}
