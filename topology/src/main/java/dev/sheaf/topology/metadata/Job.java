package dev.sheaf.topology.metadata;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.route.KeyRange;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/** Long work, as it was asked for. */
public sealed interface Job {
  /** What clients are told of a job. {@code collection} and {@code index} are what it works on. */
  record Summary(String kind, String detail, Optional<String> collection, Optional<String> index) {}

  Summary summary();

  @StoredName("Index")
  record Index(
      @BsonProperty("collection") String collection,
      @BsonProperty("definition") BsonDocument definition)
      implements Job {
    @Override
    public Summary summary() {
      String name = IndexSpec.parse(0, definition).name();
      return new Summary(
          "index build", "Build the index " + name, Optional.of(collection), Optional.of(name));
    }
  }

  /**
   * Moves whole chunks of one shard, in all collections of this one's group.
   *
   * @param drain the operation that it is a part of, if any
   */
  @StoredName("Move")
  record Move(
      @BsonProperty("collection") String collection,
      @BsonProperty("chunks") List<KeyRange> chunks,
      @BsonProperty("to") int to,
      @BsonProperty("drain") @Nullable String drain)
      implements Job {
    @Override
    public Summary summary() {
      return on(collection, "move", "Move chunks to shard " + to);
    }
  }

  @StoredName("MovePrimary")
  record MovePrimary(@BsonProperty("to") int to, @BsonProperty("drain") @Nullable String drain)
      implements Job {
    @Override
    public Summary summary() {
      return of("primary shard move", "Move the unsharded collections to shard " + to);
    }
  }

  @StoredName("Drain")
  record Drain(@BsonProperty("shard") int shard) implements Job {
    @Override
    public Summary summary() {
      return of("drain", "Empty shard " + shard);
    }
  }

  @StoredName("AddShards")
  record AddShards(@BsonProperty("count") int count) implements Job {
    @Override
    public Summary summary() {
      return of("new shards", "Raise the number of shards to " + count);
    }
  }

  @StoredName("Reshard")
  record Reshard(
      @BsonProperty("collection") String collection, @BsonProperty("request") BsonDocument request)
      implements Job {
    @Override
    public Summary summary() {
      return on(
          collection,
          "reshard",
          "Change the shard key to " + request.getDocument("shardKey").toJson());
    }
  }

  /** Gives a new view the rows of what its base holds already. */
  @StoredName("Fill")
  record Fill(@BsonProperty("view") String view) implements Job {
    @Override
    public Summary summary() {
      return on(view, "view fill", "Fill the view from its base");
    }
  }

  /**
   * Changes a collection's definition in place.
   *
   * @param start where its source is to begin reading, unless it goes on from where it is
   */
  @StoredName("Alter")
  record Alter(
      @BsonProperty("collection") String collection,
      @BsonProperty("changes") BsonDocument changes,
      @BsonProperty("start") @Nullable SourceStart start)
      implements Job {
    @Override
    public Summary summary() {
      return on(
          collection,
          "change",
          changes.isEmpty()
              ? "Rewind the source"
              : "Change " + String.join(" and ", changes.keySet()));
    }
  }

  @StoredName("RetryRejected")
  record RetryRejected(@BsonProperty("collection") String collection) implements Job {
    @Override
    public Summary summary() {
      return on(collection, "retry", "Try the rejected records again");
    }
  }

  /**
   * Keeps the collections' chunks and sources still, for the moment in which a backup takes its
   * snapshots.
   */
  @StoredName("Backup")
  record Backup(@BsonProperty("collections") List<String> collections) implements Job {
    @Override
    public Summary summary() {
      return of("backup", "Take the snapshots for a backup");
    }
  }

  private static Summary of(String kind, String detail) {
    return new Summary(kind, detail, Optional.empty(), Optional.empty());
  }

  private static Summary on(String collection, String kind, String detail) {
    return new Summary(kind, detail, Optional.of(collection), Optional.empty());
  }
}
