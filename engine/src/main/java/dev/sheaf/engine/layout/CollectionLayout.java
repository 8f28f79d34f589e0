package dev.sheaf.engine.layout;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.geo.GeoIndex;
import dev.sheaf.engine.index.IndexFormat;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.route.ChunkMap;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.route.KeyPattern;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.route.ShardKey;
import dev.sheaf.engine.route.ShardRoute;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.text.TextIndex;
import dev.sheaf.engine.text.TextSearch;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** A collection's shard key, chunks and indexes. Immutable. */
public final class CollectionLayout {
  /** The fields of a collection's definition that {@link #define} reads. */
  public static final List<String> DEFINITION_FIELDS =
      List.of(
          "shardKey",
          "unique",
          "initialChunks",
          "splitPoints",
          "indexes",
          "timePartition",
          "validator",
          "validationLevel",
          "validationAction");

  /**
   * The version of the stored layout, and of the stored keys and index entries that it describes.
   */
  private static final int VERSION = 1;

  private final int id;
  private final String name;
  private final ShardKey key;
  private final boolean unique;
  private final IndexList indexes;
  private final ChunkMap chunks;
  private final @Nullable Validation validation;
  private final StoredKeys storedKeys;
  private final Optional<Periods> periods;
  private final Map<Integer, KeyRanges> ownedKeys = new ConcurrentHashMap<>();

  private CollectionLayout(
      StoredKeys storedKeys,
      String name,
      boolean unique,
      IndexList indexes,
      ChunkMap chunks,
      @Nullable Validation validation) {
    this.validation = validation;
    this.id = storedKeys.collection();
    this.name = name;
    this.key = storedKeys.shardKey();
    this.unique = unique;
    this.indexes = indexes;
    this.chunks = chunks;
    this.storedKeys = storedKeys;
    this.periods = Optional.ofNullable(indexes.partition()).map(each -> new Periods(id, each));
  }

  /** A new collection's layout, or a refusal of its definition. */
  public static CollectionLayout define(
      int id, String name, Members definition, int shards, int primaryShard) {
    LayoutDefinition asked = new LayoutDefinition(definition);
    return new CollectionLayout(
        new StoredKeys(id, asked.key(), false),
        name,
        asked.unique(),
        asked.indexes(),
        asked.chunks(shards, primaryShard),
        Validation.parse(definition));
  }

  public int id() {
    return id;
  }

  public String name() {
    return name;
  }

  public ShardKey key() {
    return key;
  }

  /** Whether no two documents may share the whole shard key. */
  public boolean unique() {
    return unique;
  }

  /** All the indexes that a write must maintain, including the built-in ones. */
  public List<IndexSpec> indexes() {
    return indexes.all();
  }

  /** The indexes that users see. */
  public List<IndexSpec> listedIndexes() {
    return indexes.listed();
  }

  /** Refuses a collection that has no text index, or only a hidden one. */
  public TextIndex textIndex() {
    return indexes().stream()
        .filter(index -> !index.hidden())
        .map(index -> index.options().text())
        .filter(Objects::nonNull)
        .findAny()
        .orElseThrow(
            () ->
                TextSearch.invalid(
                        "$text needs a text index, and '%s' has none. Create one, such as {\"key\": {\"title\": \"text\"}}."
                            .formatted(name))
                    .at("index"));
  }

  /** Those that are not hidden. */
  public List<GeoIndex> geoIndexes() {
    return indexes().stream()
        .filter(index -> !index.hidden())
        .map(index -> index.options().geo())
        .filter(Objects::nonNull)
        .toList();
  }

  /** The collection's time partitions, if it has any. */
  public Optional<Periods> periods() {
    return periods;
  }

  /** What has expired by this time, under {@code retain} and under each TTL index. */
  public List<ExpiredEntries> expiredAt(long millis) {
    List<ExpiredEntries> expired = new ArrayList<>();
    periods.filter(Periods::expire).ifPresent(each -> expired.add(each.expiredAt(millis)));
    for (IndexSpec index : indexes()) {
      index
          .options()
          .expireAfterSeconds()
          .ifPresent(
              seconds ->
                  expired.add(
                      ExpiredEntries.of(
                          formatOf(index), millis - TimeUnit.SECONDS.toMillis(seconds))));
    }
    return expired;
  }

  public Optional<Validation> validation() {
    return Optional.ofNullable(validation);
  }

  public ChunkMap chunks() {
    return chunks;
  }

  /** The fields of a stored key, in order. */
  public KeyPattern storedKeyPattern() {
    return storedKeys.pattern();
  }

  /** Where the document lives. Refuses an {@code _id} or a shard key that cannot be stored. */
  public DocumentLocation place(byte[] document) {
    byte[] storedKey = storedKeys.of(document);
    return new DocumentLocation(ownerOf(storedKey), storedKey);
  }

  public int ownerOf(byte[] storedKey) {
    return chunks.shardOf(storedKey, KeySpace.PREFIX_BYTES);
  }

  /** The shards that can hold the filter's matches. */
  public ShardRoute route(Filter filter) {
    return ShardRoute.of(filter, key, chunks);
  }

  /** The stored keys that a shard answers for. It may hold others while a chunk moves. */
  public KeyRanges ownedKeys(int shard) {
    return ownedKeys.computeIfAbsent(
        shard, each -> chunks.ownedBy(each).under(KeySpace.DOCUMENTS.start(id)));
  }

  /** Whether the index stores entries. It needs none if the stored keys already have its order. */
  public boolean holdsEntries(IndexSpec index) {
    if (!index.builtIn() || !index.listed()) return true;
    return index.id() == IndexSpec.ID.id() && !storedKeyPattern().field(0).equals(KeyField.ID);
  }

  public IndexFormat formatOf(IndexSpec index) {
    return new IndexFormat(id, index);
  }

  /**
   * The index that {@code {"key", "name", "unique", "hidden"}} asks for. That is one of {@link
   * #indexes} if it exists as described, and otherwise has a new id. Refuses a conflict.
   */
  public IndexSpec resolveIndex(BsonValue definition) {
    return indexes.resolve(definition, key);
  }

  /** The index with this name. Refuses an unknown name. */
  public IndexSpec index(String indexName) {
    return indexes.named(indexName);
  }

  public CollectionLayout withIndex(IndexSpec index) {
    return with(indexes.with(index));
  }

  /** Refuses an unknown name, and dropping a built-in index. */
  public CollectionLayout withoutIndex(String indexName) {
    return with(indexes.without(indexes.optional(indexName, "dropped")));
  }

  /** Refuses an unknown name, and hiding a built-in index. */
  public CollectionLayout withHidden(String indexName, boolean hidden) {
    IndexSpec index = hidden ? indexes.optional(indexName, "hidden") : index(indexName);
    return withIndex(index.withHidden(hidden));
  }

  public CollectionLayout withExpiry(String indexName, long seconds) {
    IndexSpec index = indexes.optional(indexName, "given an expiry");
    return withIndex(
        IndexSpec.parse(
            index.id(), index.describe().append("expireAfterSeconds", new BsonInt64(seconds))));
  }

  public CollectionLayout withChunks(ChunkMap changed) {
    return new CollectionLayout(storedKeys, name, unique, indexes, changed, validation);
  }

  public CollectionLayout withName(String other) {
    return new CollectionLayout(storedKeys, other, unique, indexes, chunks, validation);
  }

  /**
   * With the other layout's {@code retain} and validator. The two must have the same time
   * partitions otherwise.
   */
  public CollectionLayout withRulesOf(CollectionLayout other) {
    IndexList retained = new IndexList(indexes.all(), indexes.nextId(), other.indexes.partition());
    return new CollectionLayout(storedKeys, name, unique, retained, chunks, other.validation);
  }

  private CollectionLayout with(IndexList changed) {
    return new CollectionLayout(storedKeys, name, unique, changed, chunks, validation);
  }

  /**
   * A copy for a view's rows, which may share an {@code _id} or lack one. Each row is stored under
   * the key that {@link #place} gives, followed by two more fields of {@link KeyField#HASH_BYTES}.
   */
  public CollectionLayout withRepeatedKeys() {
    return new CollectionLayout(
        new StoredKeys(id, key, true), name, unique, indexes, chunks, validation);
  }

  /** The {@link #DEFINITION_FIELDS} that apply, with defaults filled in: a valid definition. */
  public BsonDocument describe() {
    return describe(listedIndexes().stream());
  }

  private BsonDocument describe(Stream<IndexSpec> listed) {
    BsonDocument description = new BsonDocument();
    if (key.sharded()) {
      description.put("shardKey", key.pattern().toBson());
      description.put("unique", BsonBoolean.valueOf(unique));
      if (key.leadsWithHash()) description.put("initialChunks", new BsonInt32(chunks.slots()));
      else description.put("splitPoints", new BsonArray(chunks.splitPoints()));
    }
    description.put("indexes", new BsonArray(listed.map(IndexSpec::describe).toList()));
    return withRules(description);
  }

  private BsonDocument withRules(BsonDocument fields) {
    TimePartition partition = indexes.partition();
    if (partition != null) fields.put("timePartition", partition.describe());
    if (validation != null) fields.putAll(validation.describe());
    return fields;
  }

  /** The names of the definition's fields that differ between the two layouts. */
  public List<String> differencesFrom(CollectionLayout other) {
    Comparator<IndexSpec> byName = Comparator.comparing(IndexSpec::name);
    BsonDocument mine = describe(listedIndexes().stream().sorted(byName));
    BsonDocument theirs = other.describe(other.listedIndexes().stream().sorted(byName));
    // Compare as encoded keys, since the order of a pattern's fields matters and the type of a
    // number does not.
    BsonValue absent = BsonBoolean.FALSE;
    return DEFINITION_FIELDS.stream()
        .filter(
            field ->
                !ByteKey.of(mine.get(field, absent)).equals(ByteKey.of(theirs.get(field, absent))))
        .toList();
  }

  public BsonDocument toBson() {
    return withRules(new BsonDocument("version", new BsonInt32(VERSION)))
        .append("id", new BsonInt32(id))
        .append("name", new BsonString(name))
        .append("key", key.pattern().toBson())
        .append("unique", BsonBoolean.valueOf(unique))
        .append("repeatsKeys", BsonBoolean.valueOf(storedKeys.repeats()))
        .append("indexes", new BsonArray(indexes().stream().map(IndexSpec::toBson).toList()))
        .append("nextIndexId", new BsonInt32(indexes.nextId()))
        .append("chunks", chunks.toBson());
  }

  public static CollectionLayout fromBson(BsonDocument bson) {
    int version = bson.getInt32("version").getValue();
    if (version != VERSION) {
      throw new IllegalStateException(
          "A collection's layout has version %d, but this Sheaf reads %d. Upgrade it."
              .formatted(version, VERSION));
    }
    BsonDocument pattern = bson.getDocument("key");
    ShardKey key = pattern.isEmpty() ? ShardKey.NONE : ShardKey.parse(pattern);
    List<IndexSpec> indexes =
        bson.getArray("indexes").stream()
            .map(each -> IndexSpec.fromBson(each.asDocument()))
            .toList();
    BsonValue partition = bson.get("timePartition");
    return new CollectionLayout(
        new StoredKeys(
            bson.getInt32("id").getValue(), key, bson.getBoolean("repeatsKeys").getValue()),
        bson.getString("name").getValue(),
        bson.getBoolean("unique").getValue(),
        new IndexList(
            indexes,
            bson.getInt32("nextIndexId").getValue(),
            partition == null ? null : TimePartition.parse(partition)),
        ChunkMap.fromBson(key, bson.getDocument("chunks")),
        Validation.parse(Members.of("a layout", bson, bson.keySet().toArray(String[]::new))));
  }

  /** Where a document lives: its shard, and its key in that shard's store. */
  public record DocumentLocation(int shard, byte[] storedKey) {}
}
