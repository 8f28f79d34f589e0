package dev.sheaf.bench.workload;

import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;

/**
 * A generated collection.
 *
 * @param collection also the name of its topic and of its table
 * @param definition in Sheaf's shape, without a source
 * @param documents gives the same documents in the same order each time
 */
public record Corpus(
    String collection, BsonDocument definition, Supplier<Stream<BsonDocument>> documents) {

  /** Of the documents with the numbers below the count. */
  static Corpus numbered(
      String collection, BsonDocument definition, int count, IntFunction<BsonDocument> document) {
    return new Corpus(collection, definition, () -> IntStream.range(0, count).mapToObj(document));
  }

  /** The definition of a collection that has that shard key and no index. */
  static BsonDocument hashedOn(String field) {
    return new BsonDocument("shardKey", new BsonDocument(field, new BsonString("hashed")));
  }
}
