package dev.sheaf.topology.kafka;

import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.Documents;
import org.apache.kafka.common.Uuid;

/**
 * What an instance learns of its cluster from Kafka when it starts.
 *
 * @param identity changes if the cluster's topics are made anew, which outdates all local stores
 * @param shards how many logs there were at that moment; more may be added
 * @param sessionMillis how long a silent instance keeps its shards
 * @param maxRecordBytes the largest record that the cluster's topics take, with its key and Kafka's
 *     own framing
 * @param firstChanges the id of the changes topic that the cluster began with
 */
public record ClusterFacts(
    Uuid identity, int shards, int sessionMillis, int maxRecordBytes, Uuid firstChanges) {

  /**
   * The largest document that fits in every kind of record. The largest record is a batch of 1 MiB
   * that ends with two versions of one document and their keys.
   */
  public int maxDocumentBytes() {
    return Math.min(Documents.MAX_BYTES, (maxRecordBytes - (2 << 20)) / 3);
  }

  /** The limit that was asked for, lowered to what the topics take. */
  public DocumentLimit fit(DocumentLimit asked) {
    return new DocumentLimit(Math.min(asked.bytes(), maxDocumentBytes()), asked.depth());
  }
}
