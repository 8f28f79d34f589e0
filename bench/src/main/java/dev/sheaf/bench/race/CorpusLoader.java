package dev.sheaf.bench.race;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.client.Database;
import dev.sheaf.bench.client.MongoDbClient;
import dev.sheaf.bench.client.SheafClient;
import dev.sheaf.bench.client.Topic;
import dev.sheaf.bench.workload.Corpus;
import java.util.Iterator;
import java.util.List;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;

/** Loads a corpus the quickest way, untimed, and checks that all of it has arrived. */
final class CorpusLoader {
  private CorpusLoader() {}

  /** Through a topic, from the corpus's documents as JSON. */
  static void load(SheafClient client, String kafka, Corpus corpus, Iterator<String> lines) {
    String name = corpus.collection();
    System.err.println("Sheaf: loading the " + name);
    long sent = 0;
    try (Topic topic = new Topic(kafka, name)) {
      topic.create();
      while (lines.hasNext()) topic.send(Long.toString(sent++), lines.next());
      topic.flush();
    }
    BsonDocument source =
        new BsonDocument("topic", new BsonString(name)).append("fixedKey", BsonBoolean.TRUE);
    client.create(name, corpus.definition().clone().append("source", source));
    client.sync(name);
    checkCount(client, name, sent);
  }

  static void load(MongoDbClient client, Corpus corpus) {
    String name = corpus.collection();
    System.err.println("MongoDB: loading the " + name);
    client.create(name, corpus.definition());
    BsonDocumentCodec codec = new BsonDocumentCodec();
    Iterator<BsonDocument> documents = corpus.documents().get().iterator();
    long sent = 0;
    while (documents.hasNext()) {
      List<BsonDocument> batch = JsonLines.nextBatch(documents);
      client.bulkLoad(name, batch.stream().map(each -> new RawBsonDocument(each, codec)).toList());
      sent += batch.size();
    }
    checkCount(client, name, sent);
  }

  private static void checkCount(Database database, String collection, long sent) {
    long count = database.count(collection);
    if (count != sent) {
      throw new BenchFailure("%s has %d documents, not %d".formatted(collection, count, sent));
    }
  }
}
