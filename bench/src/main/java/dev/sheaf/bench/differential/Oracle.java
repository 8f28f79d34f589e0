package dev.sheaf.bench.differential;

import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Asks MongoDB what Sheaf may answer. */
final class Oracle {
  private static final BsonDocument ONLY_ID = new BsonDocument("_id", new BsonInt32(1));
  private static final BsonString TEXT = new BsonString("text");

  private final MongoTwin mongoDb;

  Oracle(MongoTwin mongoDb) {
    this.mongoDb = mongoDb;
  }

  /** Of a layout, only unique and text indexes may change an answer, so MongoDB gets no other. */
  void recreate(String collection, BsonDocument layout) {
    if (layout.containsKey("view")) {
      mongoDb.recreate(collection, new BsonDocument("view", layout.get("view")));
      return;
    }
    BsonArray indexes = new BsonArray();
    layout.getArray("indexes", new BsonArray()).stream()
        .map(BsonValue::asDocument)
        .filter(
            index -> index.containsKey("unique") || index.getDocument("key").containsValue(TEXT))
        .map(Oracle::hiddenIfSpecial)
        .forEach(indexes::add);
    if (layout.containsKey("unique")) {
      indexes.add(
          new BsonDocument("key", layout.get("shardKey")).append("unique", layout.get("unique")));
    }
    mongoDb.recreate(collection, new BsonDocument("indexes", indexes));
  }

  /** MongoDB loses documents in some reads through such an index. Hidden, it is still enforced. */
  private static BsonDocument hiddenIfSpecial(BsonDocument index) {
    return Stream.of("sparse", "partialFilterExpression", "collation").anyMatch(index::containsKey)
        ? index.clone().append("hidden", BsonBoolean.TRUE)
        : index;
  }

  void drop(String collection) {
    mongoDb.drop(collection);
  }

  /** Carries out a write. */
  Expected expect(String collection, CaseKind kind, BsonDocument request) {
    if (kind.route == CaseRoute.FIND) {
      return new Expected(
          kind == CaseKind.RANKING
              ? Expected.runsOfScores(findAll(collection, request, 1))
              : runsOfTies(collection, request),
          request.getInt32("skip", new BsonInt32(0)).getValue(),
          request.getInt32("limit", new BsonInt32(Integer.MAX_VALUE)).getValue());
    }
    List<BsonValue> values = mongoDb.send(collection, kind.route, request);
    return kind.isSorted() ? Expected.inOrder(values) : Expected.inAnyOrder(values);
  }

  List<BsonDocument> documents(String collection) {
    return mongoDb.send(collection, CaseRoute.FIND, new BsonDocument()).stream()
        .map(BsonValue::asDocument)
        .toList();
  }

  /** A form in which one string stands for all in these values that the collation holds equal. */
  UnaryOperator<BsonValue> folding(List<BsonValue> values, BsonDocument collation) {
    Map<String, String> standIns =
        mongoDb.standIns(
            values.stream().flatMap(Forms::strings).distinct().sorted().toList(), collation);
    return value -> Forms.withStrings(value, text -> standIns.getOrDefault(text, text));
  }

  private List<List<BsonValue>> runsOfTies(String collection, BsonDocument request) {
    BsonDocument forIds = request.clone().append("projection", ONLY_ID);
    return Expected.runsOfTies(
        findAll(collection, request, 1),
        findAll(collection, forIds, 1),
        findAll(collection, forIds, -1));
  }

  private List<BsonValue> findAll(String collection, BsonDocument request, int tieDirection) {
    BsonDocument all = request.clone();
    all.keySet().removeAll(List.of("skip", "limit"));
    BsonDocument sort = all.getDocument("sort", new BsonDocument());
    sort.putIfAbsent("_id", new BsonInt32(tieDirection));
    return mongoDb.send(collection, CaseRoute.FIND, all.append("sort", sort));
  }
}
