package dev.sheaf.engine.gather.scatter;

import dev.sheaf.engine.Source;
import dev.sheaf.engine.filter.Filter;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import org.bson.BsonDocument;

/** What a read asks of each shard, and how the shards' items merge and travel. */
public interface Task<T> {
  /** What decides the shards to ask. */
  Filter filter();

  /** The form from which another instance makes the same task. */
  BsonDocument toBson();

  /** Prepares what this instance's shards have in common, and reads nothing yet. */
  InstanceWork<T> start(Attempt attempt);

  /** Merges shards on an instance, and then instances on the router. There may be no part. */
  Source<T> merge(List<Source<T>> parts, Attempt attempt);

  void write(T item, DataOutputStream out) throws IOException;

  T read(DataInputStream in) throws IOException;

  /** The memory that an item holds while it waits to be merged. */
  long heldBytes(T item);

  /** Whether an instance's share is so short that the router reads all of it, needed or not. */
  boolean isShort();
}
