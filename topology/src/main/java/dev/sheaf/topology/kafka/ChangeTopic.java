package dev.sheaf.topology.kafka;

import java.nio.ByteBuffer;

/**
 * The layout of the topic {@code <cluster>.changes}. A record's key is its collection's lineage,
 * the id that survives a reshard. All of a collection's records are in one partition, so that one
 * offset says how far a client has read.
 */
public final class ChangeTopic {

  /**
   * A listener must skip the other collections' records in its partition, so collections are spread
   * out.
   */
  static final int PARTITIONS = 8;

  private ChangeTopic() {}

  public static byte[] keyOf(int lineage) {
    return ByteBuffer.allocate(Integer.BYTES).putInt(lineage).array();
  }

  public static int partitionOf(int lineage) {
    return lineage % PARTITIONS;
  }
}
