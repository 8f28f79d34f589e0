package dev.sheaf.topology.kafka;

import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** The names that one cluster uses in Kafka. They are part of the stored format. */
public record Topics(String cluster) {
  /** The catalog runs as a shard does, and is addressed as the shard with this number. */
  public static final int CATALOG = -1;

  public static final String SHARD_STORE = "shards";
  public static final String CATALOG_STORE = "catalog";

  /** The largest record in any of these topics: a transaction's command, with room to spare. */
  public static final int MAX_RECORD_BYTES = 16 << 20;

  public String application() {
    return cluster + ".state";
  }

  public String commands() {
    return cluster + ".commands";
  }

  public String catalogCommands() {
    return cluster + ".catalog-commands";
  }

  public String rejected() {
    return cluster + ".rejected";
  }

  public String changes() {
    return cluster + ".changes";
  }

  /** Kafka Streams derives this name from the application's and the store's. */
  public String changelog(String store) {
    return application() + "-" + store + "-changelog";
  }

  public String sourceGroup(Uuid identity, int collection) {
    return cluster + ".source-" + collection + "." + identity;
  }

  /** Whether the topic holds the cluster's commands or state, and so cannot feed a collection. */
  public boolean isOwn(String topic) {
    return topic.equals(commands())
        || topic.equals(catalogCommands())
        || topic.equals(rejected())
        || topic.equals(changes())
        || topic.startsWith(application() + "-");
  }

  public TopicPartition logOf(int shard) {
    return shard == CATALOG
        ? new TopicPartition(catalogCommands(), 0)
        : new TopicPartition(commands(), shard);
  }

  public TopicPartition changelogOf(int shard) {
    return shard == CATALOG
        ? new TopicPartition(changelog(CATALOG_STORE), 0)
        : new TopicPartition(changelog(SHARD_STORE), shard);
  }

  /** Of a log or a changelog. */
  public int shardOf(TopicPartition partition) {
    boolean isCatalog = partition.equals(logOf(CATALOG)) || partition.equals(changelogOf(CATALOG));
    return isCatalog ? CATALOG : partition.partition();
  }
}
