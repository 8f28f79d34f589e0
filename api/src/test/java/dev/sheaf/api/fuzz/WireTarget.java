package dev.sheaf.api.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoCommandException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import dev.sheaf.api.TestCluster;
import java.io.IOException;
import java.util.List;
import org.bson.BSONException;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** No command on the MongoDB port gives an internal error or stops a shard. */
public final class WireTarget implements AutoCloseable {
  static final List<String> COMMANDS = SeedLines.of("commands.txt");
  private static final int INTERNAL_ERROR = 1;

  private static Subject.Own own;
  private static WireTarget target;

  private final MongoClient client;
  private final MongoDatabase database;

  WireTarget(TestCluster cluster) {
    client = MongoClients.create("mongodb://127.0.0.1:" + cluster.mongoPorts().get(0));
    database = client.getDatabase("fuzzed");
    refill();
  }

  public static void fuzzerInitialize() {
    own = Subject.Own.start();
    target = new WireTarget(own.cluster());
  }

  public static void fuzzerTestOneInput(byte[] input) {
    target.run(input);
  }

  public static void fuzzerTearDown() throws IOException {
    target.close();
    own.close();
  }

  void run(byte[] input) {
    Mutations mutations = new Mutations(input);
    BsonValue changed = mutations.changed(mutations.pick(COMMANDS));
    if (!(changed instanceof BsonDocument command) || command.isEmpty()) return;
    try {
      send(command);
    } catch (MongoCommandException error) {
      assertThat(error.getErrorCode()).as("%s", command).isNotEqualTo(INTERNAL_ERROR);
    } catch (BSONException | IllegalArgumentException notSent) {
      return;
    }
    if (command.containsKey("writeConcern")) refill();
  }

  BsonDocument send(BsonDocument command) {
    boolean isOfAdmin = command.containsKey("bulkWrite") || command.containsKey("listDatabases");
    return (isOfAdmin ? client.getDatabase("admin") : database)
        .runCommand(command, BsonDocument.class);
  }

  /** Its answers also show that the shard still works. */
  private void refill() {
    var things = database.getCollection("things", BsonDocument.class);
    things.deleteMany(new BsonDocument());
    things.insertMany(
        List.of(
            BsonDocument.parse("{_id: 1, n: 2, s: 'a', a: [{x: 1}]}"),
            BsonDocument.parse("{_id: 2, n: 'b', c: {$code: 'f'}}")));
  }

  @Override
  public void close() {
    database.drop();
    client.close();
  }
}
