package dev.sheaf.topology.log;

import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.StoredName;
import org.bson.codecs.pojo.annotations.BsonProperty;

/**
 * The catalog's decisions about collections, and the steps in which a shard carries out long ones.
 */
public sealed interface SchemaCommand extends Command {
  @StoredName("Define")
  record Define(@BsonProperty("collection") CollectionEntry collection) implements SchemaCommand {}

  /**
   * Drops a collection. {@code succeeded} is true if a reshard has replaced it, and then the shard
   * keeps the source's ledger and the list of rejected records.
   */
  @StoredName("Drop")
  record Drop(
      @BsonProperty("collection") int collection, @BsonProperty("succeeded") boolean succeeded)
      implements SchemaCommand {}

  /** Sent to a new shard after all collection definitions. The shard reports when it gets here. */
  @StoredName("Enlist")
  record Enlist(@BsonProperty("operation") String operation) implements SchemaCommand {}

  @StoredName("PurgeStep")
  record PurgeStep(@BsonProperty("collection") int collection) implements SchemaCommand {}

  /**
   * Deletes the next expired documents, starting at this entry of the time partitions' index or of
   * a TTL index.
   */
  @StoredName("ExpireStep")
  record ExpireStep(@BsonProperty("collection") int collection, @BsonProperty("from") byte[] from)
      implements SchemaCommand {}

  /** Retries the next view rows that an index could not hold, starting at this key. */
  @StoredName("ReadmitStep")
  record ReadmitStep(@BsonProperty("collection") int collection, @BsonProperty("from") byte[] from)
      implements SchemaCommand {}

  @StoredName("BuildStep")
  record BuildStep(@BsonProperty("collection") int collection, @BsonProperty("index") int index)
      implements SchemaCommand {}
}
