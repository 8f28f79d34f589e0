package dev.sheaf.topology.runtime;

import dev.sheaf.engine.store.Entries;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.State;
import java.util.Map;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/** Reads the local copy directly, and writes to it through Kafka Streams' changelogging. */
record LoggedState(State local, KeyValueStore<Bytes, byte[]> logged) implements State {
  @Override
  public Map<Integer, Held> collections() {
    return local.collections();
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    return local.get(key);
  }

  @Override
  public Entries scan(byte[] from, byte[] to, boolean descending) {
    return local.scan(from, to, descending);
  }

  @Override
  public void put(byte[] key, byte[] value) {
    logged.put(Bytes.wrap(key), value);
  }

  @Override
  public void delete(byte[] key) {
    logged.put(Bytes.wrap(key), null);
  }
}
