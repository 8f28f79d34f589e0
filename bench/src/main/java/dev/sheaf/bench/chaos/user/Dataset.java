package dev.sheaf.bench.chaos.user;

import dev.sheaf.bench.chaos.link.LinkCall;
import dev.sheaf.bench.history.HistoryEvent;
import java.util.List;
import java.util.Locale;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;

/**
 * The collections of a run. Except in the banks, a document has its number in {@code n}, and its
 * state in {@code log}.
 */
enum Dataset {
  /** Written over HTTP, and followed by the change stream. */
  ACCOUNTS(
      "{indexes: [{key: {n: 1}}], changes: true}",
      "{user: 'hashed'}",
      "{_id: 'hashed'}",
      "{user: 1, n: 1}"),
  /**
   * Written in the same way, but with no changes kept, so that its writes are answered ahead of
   * their commits.
   */
  WALLETS("{indexes: [{key: {n: 1}}]}", "{user: 'hashed'}", "{_id: 'hashed'}"),

  /** Written in transactions, which keep each bank's total. */
  BANKS("{}", "{bank: 'hashed'}"),

  /** Written once. It is moved but never resharded, so none of its cursors may expire. */
  ARCHIVE("{splitPoints: [{user: 25}, {user: 50}, {user: 75}]}", "{user: 1}"),
  /** Fed by keyed records and tombstones, nearly all of which change the shard key. */
  PARCELS(
      "{source: {topic: 'parcels', id: '$key'}, indexes: [{key: {n: 1}}]}",
      "{depot: 'hashed'}",
      "{n: 'hashed'}",
      "{serial: 'hashed'}"),
  /** Fed by records that each make a new document. */
  CLICKS(
      "{source: {topic: 'clicks', id: '$offset'}, indexes: [{key: {n: 1}}]}",
      "{n: 'hashed'}",
      "{_id: 'hashed'}"),
  /** Fed from one partition, where each record takes the unique key that the one before gave up. */
  PASSENGERS(
      """
      {source: {topic: 'passengers', id: '$key'}, unique: true, changes: true,
       splitPoints: [{seat: 15}, {seat: 30}, {seat: 45}]}
      """,
      "{seat: 1}"),
  /** A view of each passenger, whose shard key changes with its base's. */
  SEATS("{view: {of: 'passengers'}}", "{seat: 'hashed'}"),
  /** A view of each parcel. */
  LABELS("{view: {of: 'parcels', pipeline: [{$project: {n: 1, log: 1}}]}}", "{n: 'hashed'}"),
  /** A view of the parcels by depot. */
  DEPOTS(
      """
      {view: {of: 'parcels', pipeline: [{$group: {_id: '$depot', count: {$sum: 1},
         sum: {$sum: '$serial'}, min: {$min: '$serial'}, max: {$max: '$serial'}}}]}}
      """,
      "{_id: 'hashed'}");

  private static final int HASHED_CHUNKS = 8;

  private final String options;

  @SuppressWarnings("ImmutableEnumChecker") // List.of gives an immutable list.
  private final List<String> shardKeys;

  Dataset(String options, String... shardKeys) {
    this.options = options;
    this.shardKeys = List.of(shardKeys);
  }

  String collection() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The key that it starts with, then those that it is resharded to. */
  List<BsonDocument> shardKeys() {
    return shardKeys.stream().map(BsonDocument::parse).toList();
  }

  /** A hashed key gets few chunks, so that moving one moves many documents. */
  static BsonDocument layoutBy(BsonDocument shardKey) {
    BsonDocument layout = new BsonDocument("shardKey", shardKey);
    boolean hashed = shardKey.values().stream().anyMatch(BsonValue::isString);
    return hashed ? layout.append("initialChunks", new BsonInt32(HASHED_CHUNKS)) : layout;
  }

  LinkCall create() {
    BsonDocument definition = layoutBy(shardKeys().get(0));
    definition.putAll(BsonDocument.parse(options));
    return LinkCall.of("PUT", LinkCall.pathOf(collection()), definition.toJson());
  }

  LinkCall get(String route) {
    return LinkCall.get(LinkCall.pathOf(collection()) + route);
  }

  LinkCall post(String route, BsonDocument body) {
    return LinkCall.post(collection(), route, body);
  }

  HistoryEvent.Range range(long from, long to) {
    return HistoryEvent.Range.of(collection(), from, to);
  }

  HistoryEvent.Range whole() {
    return range(0, Long.MAX_VALUE);
  }
}
