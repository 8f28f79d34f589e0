package dev.sheaf.topology.definition;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.route.KeyRange;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/** Long work, as it was asked for. The names of these records are part of the stored format. */
public sealed interface Job {
  /** Its {@code kind}, and what it works on. */
  BsonDocument describe();

  record Index(String collection, BsonDocument definition) implements Job {
    @Override
    public BsonDocument describe() {
      String name = IndexSpec.parse(0, definition).name();
      return on(collection, "index build", "Build the index " + name)
          .append("index", new BsonString(name));
    }
  }

  /**
   * Moves whole chunks of one shard, in all collections of this one's group.
   *
   * @param drain the operation that it is a part of, if any
   */
  record Move(String collection, List<KeyRange> chunks, int to, @Nullable String drain)
      implements Job {
    @Override
    public BsonDocument describe() {
      return on(collection, "move", "Move chunks to shard " + to);
    }
  }

  record MovePrimary(int to, @Nullable String drain) implements Job {
    @Override
    public BsonDocument describe() {
      return of("primary shard move", "Move the unsharded collections to shard " + to);
    }
  }

  record Drain(int shard) implements Job {
    @Override
    public BsonDocument describe() {
      return of("drain", "Empty shard " + shard);
    }
  }

  record AddShards(int count) implements Job {
    @Override
    public BsonDocument describe() {
      return of("new shards", "Raise the number of shards to " + count);
    }
  }

  record Reshard(String collection, BsonDocument request) implements Job {
    @Override
    public BsonDocument describe() {
      return on(
          collection,
          "reshard",
          "Change the shard key to " + request.getDocument("shardKey").toJson());
    }
  }

  /** Gives a new view the rows of what its base holds already. */
  record Fill(String view) implements Job {
    @Override
    public BsonDocument describe() {
      return on(view, "view fill", "Fill the view from its base");
    }
  }

  private static BsonDocument of(String kind, String detail) {
    return new BsonDocument("kind", new BsonString(kind)).append("detail", new BsonString(detail));
  }

  private static BsonDocument on(String collection, String kind, String detail) {
    return of(kind, detail).append("collection", new BsonString(collection));
  }
}
