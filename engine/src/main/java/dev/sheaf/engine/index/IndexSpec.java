package dev.sheaf.engine.index;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.route.KeyPattern;
import dev.sheaf.engine.route.ShardKey;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * An index of a collection. Each shard indexes its own documents.
 *
 * @param id identifies the index's entries in a store. A collection never reuses an id.
 * @param hidden whether queries ignore it, though it is kept up to date
 */
public record IndexSpec(
    int id, String name, KeyPattern key, boolean unique, boolean hidden, IndexOptions options) {
  /**
   * The {@code _id} index. As in MongoDB's list it is not marked unique: {@code _id} has its own
   * check.
   */
  public static final IndexSpec ID =
      new IndexSpec(0, "_id_", KeyPattern.ID, false, false, IndexOptions.NONE);

  private static final int SHARD_KEY_ID = 1;
  private static final int PERIODS_ID = Integer.MAX_VALUE;
  public static final int FIRST_FREE_ID = SHARD_KEY_ID + 1;

  /** A name has to fit in a URL. */
  private static final int MAX_NAME_LENGTH = 1024;

  /** The shard key's own index. */
  public static IndexSpec of(ShardKey key, boolean unique) {
    return new IndexSpec(
        SHARD_KEY_ID, key.pattern().defaultName(), key.pattern(), unique, false, IndexOptions.NONE);
  }

  /** The index that holds a collection's time partitions. */
  public static IndexSpec ofPeriods(KeyField time) {
    return new IndexSpec(
        PERIODS_ID, "periods", new KeyPattern(List.of(time)), false, false, IndexOptions.NONE);
  }

  /** Reads an index's definition, as {@link #describe} gives it. */
  public static IndexSpec parse(int id, BsonValue definition) {
    Members members =
        Members.of(
            "an index",
            definition,
            Stream.concat(Stream.of("key", "name", "unique", "hidden"), IndexOptions.NAMES.stream())
                .toArray(String[]::new));
    KeyPattern key =
        KeyPattern.parse(
            "the index key", members.document("key").orElseThrow(() -> members.missing("key")));
    String name =
        members.string("name").orElse(key.equals(KeyPattern.ID) ? ID.name : key.defaultName());
    if (name.isEmpty() || name.length() > MAX_NAME_LENGTH) {
      throw new Refusal(
          ErrorCode.INVALID_INDEX,
          "%s cannot name an index. Give a 'name' of 1 to %d characters."
              .formatted(Excerpt.of(new BsonString(name)), MAX_NAME_LENGTH));
    }
    return new IndexSpec(
        id,
        name,
        key,
        members.flag("unique", false),
        members.flag("hidden", false),
        new IndexOptions(key, members));
  }

  /** The fields that its entries start with. */
  public KeyPattern entryKey() {
    return options.areNone() ? key : options.entryKey();
  }

  /**
   * Whether this is the index of {@code _id}, the shard key or the periods, which no user added.
   */
  public boolean builtIn() {
    return id < FIRST_FREE_ID || id == PERIODS_ID;
  }

  /** False for the periods' index, which users neither see nor name. */
  public boolean listed() {
    return id != PERIODS_ID;
  }

  public IndexSpec withHidden(boolean nowHidden) {
    return new IndexSpec(id, name, key, unique, nowHidden, options);
  }

  /** Refuses a unique index whose equal values could lie on two shards. */
  public void checkEnforceable(ShardKey shardKey) {
    if (!unique) return;
    List<FieldPath> leading = shardKey.pattern().paths();
    if (key.hashed()) {
      throw cannotBeUnique("different values can share a hash. Use 1 in place of \"hashed\"");
    }
    if (shardKey.sharded() && !options.collation().isSimple()) {
      throw cannotBeUnique(
          "values that are equal under its collation could lie on different shards. Leave the collection unsharded, or store a folded copy of the field");
    }
    if (shardKey.pattern().hashed()) {
      throw cannotBeUnique(
          ("the shard key %s is hashed. Shard by a ranged key that the index starts with, or leave"
                  + " the collection unsharded")
              .formatted(shardKey.pattern()));
    }
    if (key.size() < leading.size() || !key.paths().subList(0, leading.size()).equals(leading)) {
      throw cannotBeUnique(
          ("equal values could lie on different shards. Start it with the whole shard key, %s, or"
                  + " leave the collection unsharded")
              .formatted(shardKey.pattern()));
    }
  }

  private Refusal cannotBeUnique(String reason) {
    return new Refusal(
        ErrorCode.INVALID_UNIQUE_INDEX,
        "The index %s cannot be unique, since %s.".formatted(key, reason));
  }

  /** The index as the API lists it. */
  public BsonDocument describe() {
    BsonDocument described =
        new BsonDocument("name", new BsonString(name))
            .append("key", key.toBson())
            .append("unique", BsonBoolean.valueOf(unique))
            .append("hidden", BsonBoolean.valueOf(hidden));
    described.putAll(options.describe());
    return described;
  }

  /** The stored form, which is versioned as part of what holds it. */
  public BsonDocument toBson() {
    return new BsonDocument("id", new BsonInt32(id)).append("index", describe());
  }

  public static IndexSpec fromBson(BsonDocument bson) {
    return parse(bson.getInt32("id").getValue(), bson.getDocument("index"));
  }
}
