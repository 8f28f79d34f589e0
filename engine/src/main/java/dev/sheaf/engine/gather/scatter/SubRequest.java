package dev.sheaf.engine.gather.scatter;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.value.Documents;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.bson.BsonDocument;

/** What the router asks of one instance: a task, on shards that must be as the router believes. */
record SubRequest<T>(
    int collection,
    List<Expected> shards,
    Task<T> task,
    boolean explain,
    Optional<Tolerance> tolerance,
    long timeoutMillis) {
  static final String ROUTE = "read";

  private static final int VERSION = 1;

  /** A shard, and the ownership epoch under which the request was routed to it. */
  record Expected(int shard, long epoch) {
    static Expected of(int shard, CollectionLayout layout) {
      return new Expected(shard, layout.chunks().epochOf(shard));
    }

    boolean holdsIn(CollectionLayout layout) {
      return equals(of(shard, layout));
    }
  }

  List<Integer> shardNumbers() {
    return shards.stream().map(Expected::shard).toList();
  }

  byte[] toBytes() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeByte(VERSION);
    out.writeInt(collection);
    out.writeInt(shards.size());
    for (Expected expected : shards) {
      out.writeInt(expected.shard());
      out.writeLong(expected.epoch());
    }
    Wire.writeBytes(Documents.bytesOf(task.toBson()), out);
    out.writeBoolean(explain);
    out.writeBoolean(tolerance.isPresent());
    if (tolerance.isPresent()) tolerance.get().write(out);
    out.writeLong(timeoutMillis);
    return bytes.toByteArray();
  }

  static SubRequest<?> fromBytes(byte[] bytes, Function<BsonDocument, Task<?>> tasks)
      throws IOException {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
    int version = in.readByte();
    if (version != VERSION) throw new IOException("unknown sub-request version " + version);
    int collection = in.readInt();
    List<Expected> shards = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      shards.add(new Expected(in.readInt(), in.readLong()));
    }
    Task<?> task = tasks.apply(Documents.treeOf(Wire.readBytes(in)));
    boolean explain = in.readBoolean();
    Optional<Tolerance> tolerance =
        in.readBoolean() ? Optional.of(Tolerance.read(in)) : Optional.empty();
    return new SubRequest<>(collection, shards, task, explain, tolerance, in.readLong());
  }
}
