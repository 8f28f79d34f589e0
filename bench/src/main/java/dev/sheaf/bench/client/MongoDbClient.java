package dev.sheaf.bench.client;

import com.mongodb.ErrorCategory;
import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoCommandException;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.MongoIterable;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.InsertManyOptions;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;

/** MongoDB through its synchronous driver, taking requests in Sheaf's shape. */
public final class MongoDbClient implements Database {
  /** The one in which Sheaf has the collections that HTTP made. */
  private static final String DATABASE = "sheaf";

  private static final WriteConcern JOURNALLED = WriteConcern.W1.withJournal(true);
  private static final InsertManyOptions UNORDERED = new InsertManyOptions().ordered(false);
  private static final BsonDocumentCodec CODEC = new BsonDocumentCodec();
  private static final BsonInt32 ZERO = new BsonInt32(0);

  private final MongoClient client;
  private final MongoDatabase database;
  private final boolean sharded;

  /** Unless it is sharded, definitions' shard keys are ignored. */
  public MongoDbClient(String address, boolean sharded) {
    this.client = MongoClients.create("mongodb://" + address + "/?directConnection=true");
    this.database = client.getDatabase(DATABASE);
    this.sharded = sharded;
  }

  /** Runs a command on the admin database. */
  public BsonDocument administer(BsonDocument command) {
    return client.getDatabase("admin").runCommand(command, BsonDocument.class);
  }

  public String version() {
    return administer(new BsonDocument("buildInfo", ZERO)).getString("version").getValue();
  }

  @Override
  public void create(String collection, BsonDocument definition) {
    if (sharded) {
      administer(
          new BsonDocument("shardCollection", new BsonString(DATABASE + "." + collection))
              .append("key", definition.getDocument("shardKey")));
    } else {
      database.createCollection(collection);
    }
    for (BsonValue each : definition.getArray("indexes", new BsonArray())) {
      BsonDocument index = each.asDocument();
      raw(collection)
          .createIndex(index.getDocument("key"), new IndexOptions().unique(flag(index, "unique")));
    }
  }

  @Override
  public void drop(String collection) {
    raw(collection).drop();
  }

  /** The fastest way in: unordered, and without waiting for the journal. */
  public void bulkLoad(String collection, List<RawBsonDocument> documents) {
    raw(collection).withWriteConcern(WriteConcern.W1).insertMany(documents, UNORDERED);
  }

  @Override
  public Answer send(String collection, QueryRoute route, BsonDocument request) {
    try {
      return switch (route) {
        case FIND -> find(collection, request);
        case AGGREGATE -> drain(raw(collection).aggregate(documents(request, "pipeline")), request);
        case COUNT -> count(collection, request);
        case DISTINCT -> distinct(collection, request);
        case INSERT -> insert(collection, request);
        case UPDATE -> update(collection, request);
        case DELETE -> delete(collection, request);
      };
    } catch (MongoCommandException e) {
      throw new Refused(e.getErrorMessage(), false);
    } catch (MongoBulkWriteException e) {
      throw new Refused(String.valueOf(e.getMessage()), false);
    }
  }

  @Override
  public void close() {
    client.close();
  }

  private Answer find(String collection, BsonDocument request) {
    return drain(
        raw(collection)
            .find(filter(request))
            .sort(request.getDocument("sort", null))
            .projection(request.getDocument("projection", null))
            .skip(request.getNumber("skip", ZERO).intValue())
            .limit(request.getNumber("limit", ZERO).intValue()),
        request);
  }

  private static Answer drain(MongoIterable<RawBsonDocument> cursor, BsonDocument request) {
    if (request.containsKey("pageSize")) cursor.batchSize(request.getNumber("pageSize").intValue());
    List<RawBsonDocument> documents = cursor.into(new ArrayList<>());
    return () -> documents.stream().<BsonValue>map(document -> document.decode(CODEC)).toList();
  }

  private Answer count(String collection, BsonDocument request) {
    BsonDocument reply =
        run(
            new BsonDocument("count", new BsonString(collection))
                .append("query", filter(request))
                .append("skip", request.getNumber("skip", ZERO))
                .append("limit", request.getNumber("limit", ZERO)));
    return () -> List.of(reply.getNumber("n"));
  }

  private Answer distinct(String collection, BsonDocument request) {
    BsonDocument reply =
        run(
            new BsonDocument("distinct", new BsonString(collection))
                .append("key", request.getString("field"))
                .append("query", filter(request)));
    return () -> reply.getArray("values");
  }

  private Answer insert(String collection, BsonDocument request) {
    List<BsonDocument> documents = documents(request, "documents");
    database
        .getCollection(collection, BsonDocument.class)
        .withWriteConcern(JOURNALLED)
        .insertMany(documents, UNORDERED);
    return () -> List.of(new BsonInt32(documents.size()));
  }

  private Answer update(String collection, BsonDocument request) {
    BsonDocument statement =
        new BsonDocument("q", filter(request))
            .append("u", request.get("update"))
            .append("multi", BsonBoolean.valueOf(flag(request, "multi")))
            .append("upsert", BsonBoolean.valueOf(flag(request, "upsert")));
    if (request.containsKey("arrayFilters")) {
      statement.put("arrayFilters", request.get("arrayFilters"));
    }
    BsonDocument reply = write("update", collection, statement);
    BsonArray upserted = reply.getArray("upserted", new BsonArray());
    BsonValue id = upserted.isEmpty() ? BsonNull.VALUE : upserted.get(0).asDocument().get("_id");
    return () ->
        List.of(
            new BsonDocument()
                .append("matched", new BsonInt32(reply.getNumber("n").intValue() - upserted.size()))
                .append("modified", reply.getNumber("nModified"))
                .append("upsertedId", id));
  }

  private Answer delete(String collection, BsonDocument request) {
    BsonDocument statement =
        new BsonDocument("q", filter(request))
            .append("limit", new BsonInt32(flag(request, "multi") ? 0 : 1));
    BsonDocument reply = write("delete", collection, statement);
    return () -> List.of(reply.getNumber("n"));
  }

  /** As a command, since the driver's own methods would judge the statement before the server. */
  private BsonDocument write(String command, String collection, BsonDocument statement) {
    BsonDocument reply =
        run(
            new BsonDocument(command, new BsonString(collection))
                .append(command + "s", new BsonArray(List.of(statement)))
                .append("writeConcern", JOURNALLED.asDocument()));
    if (!reply.containsKey("writeErrors")) return reply;
    BsonDocument error = reply.getArray("writeErrors").get(0).asDocument();
    ErrorCategory category = ErrorCategory.fromErrorCode(error.getNumber("code").intValue());
    throw new Refused(
        error.getString("errmsg").getValue(), category == ErrorCategory.DUPLICATE_KEY);
  }

  private BsonDocument run(BsonDocument command) {
    return database.runCommand(command, BsonDocument.class);
  }

  private MongoCollection<RawBsonDocument> raw(String collection) {
    return database.getCollection(collection, RawBsonDocument.class);
  }

  private static BsonDocument filter(BsonDocument request) {
    return request.getDocument("filter", new BsonDocument());
  }

  private static List<BsonDocument> documents(BsonDocument request, String field) {
    return request.getArray(field).stream().map(BsonValue::asDocument).toList();
  }

  private static boolean flag(BsonDocument request, String field) {
    return request.getBoolean(field, BsonBoolean.FALSE).getValue();
  }
}
