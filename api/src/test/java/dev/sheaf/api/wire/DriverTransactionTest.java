package dev.sheaf.api.wire;

import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.ClientSession;
import com.mongodb.client.model.FindOneAndUpdateOptions;
import com.mongodb.client.model.IndexOptions;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class DriverTransactionTest extends DriverCase {
  private static final int WRITE_CONFLICT = 112;

  private ClientSession begin() {
    ClientSession session = client.startSession();
    session.startTransaction();
    return session;
  }

  @Test
  void aKeyThatIsTakenMeanwhileIsAConflictAndOneTakenBeforeIsADuplicate() {
    items.createIndex(json("{mail: 1}"), new IndexOptions().unique(true));
    try (ClientSession session = begin()) {
      items.insertOne(session, json("{_id: 1}"));
      items.insertOne(json("{_id: 1, mail: 'a'}"));
      assertCode(WRITE_CONFLICT, session::commitTransaction);

      session.startTransaction();
      items.insertOne(session, json("{_id: 2, mail: 'a'}"));
      assertCode(11000, session::commitTransaction);
    }
  }

  @Test
  void aChangeOfOnlyANumbersTypeIsNotLost() {
    fill(1, "{_id: %d, n: 1}");
    try (ClientSession session = begin()) {
      items.updateOne(session, json("{_id: 0}"), json("{$set: {m: 1}}"));
      items.updateOne(json("{_id: 0}"), json("{$set: {n: 1.0}}"));
      assertCode(WRITE_CONFLICT, session::commitTransaction);
    }
    assertThat(stored()).containsExactly(json("{_id: 0, n: 1.0}"));
  }

  @Test
  void writesAreCommittedInTheirOrderAndAsTheirKinds() {
    items.createIndex(json("{seat: 1}"), new IndexOptions().unique(true));
    fill(2, "{_id: %d, seat: %1$d}");
    try (var stream = items.watch().cursor();
        ClientSession session = begin()) {
      items.updateOne(session, json("{_id: 0}"), json("{$set: {seat: -1}}"));
      items.replaceOne(session, json("{_id: 1}"), json("{seat: 0}"));
      items.updateOne(session, json("{_id: 0}"), json("{$set: {seat: 1}}"));
      items.insertOne(session, json("{_id: 2, seat: 2}"));
      items.deleteOne(session, json("{_id: 2}"));
      session.commitTransaction();

      assertThat(
              Stream.generate(stream::next).limit(5).map(event -> event.getOperationTypeString()))
          .containsExactly("update", "replace", "update", "insert", "delete");
    }
    assertThat(stored()).containsExactly(json("{_id: 0, seat: 1}"), json("{_id: 1, seat: 0}"));
  }

  @Test
  void aWriteOfTheFirstMatchReadsNoMoreThanItNeeds() {
    fill(6, "{_id: %d, ready: true}");
    var first = new FindOneAndUpdateOptions().sort(json("{_id: -1}"));
    try (ClientSession session = begin()) {
      for (int id : List.of(5, 4, 3)) {
        assertThat(
                items.findOneAndUpdate(
                    session, json("{ready: true}"), json("{$set: {ready: false}}"), first))
            .containsEntry("_id", new BsonInt32(id));
      }
      items.deleteOne(json("{_id: 0}"));
      session.commitTransaction();
    }
    assertThat(items.countDocuments(json("{ready: true}"))).isEqualTo(2);
  }

  @Test
  void readsAnswerAsTheyDoOutside() {
    fill(3, "{_id: %d, a: [%1$d, [7]], o: [{x: 1}, {x: [2, 3]}]}");
    try (ClientSession session = begin()) {
      for (String path : List.of("a", "a.0", "o.x", "o.1.x")) {
        assertThat(items.distinct(session, path, BsonValue.class))
            .containsExactlyElementsOf(items.distinct(path, BsonValue.class));
      }
      assertThat(items.find(session).sort(json("{_id: -1}")).skip(1).limit(1))
          .containsExactly(stored().get(1));
      items.find(session, json("{$expr: {$lt: [{$rand: {}}, 0.5]}}")).first();
      var positional = new FindOneAndUpdateOptions().projection(json("{'o.$': 1}"));
      assertThat(
              items.findOneAndUpdate(
                  session, json("{_id: 1, 'o.x': 2}"), json("{$set: {b: 1}}"), positional))
          .isEqualTo(json("{_id: 1, o: [{x: [2, 3]}]}"));
      session.commitTransaction();
    }
  }

  @Test
  void whatWouldNotSeeItsWritesIsRefused() {
    fill(1, "{_id: %d}");
    for (String command :
        List.of(
            "{aggregate: 1, pipeline: [{$documents: []}, {$unionWith: 'items'}], cursor: {}}",
            "{aggregate: 'items', pipeline: [{$changeStream: {}}], cursor: {}}",
            "{find: 'items', filter: {$text: {$search: 'a'}}}",
            "{find: 'items', filter: {at: {$near: [0, 0]}}}")) {
      try (ClientSession session = begin()) {
        assertThatThrownBy(() -> database.runCommand(session, json(command)))
            .hasMessageContaining("a transaction");
      }
    }
  }

  @Test
  void anotherInstanceSaysToRunItAgainOnlyIfItCanNeverBeCommitted() throws IOException {
    String insert =
        "{insert: 'items', documents: [{_id: %d}], $db: '%s', %s, autocommit: false, startTransaction: true}";
    String commit = "{commitTransaction: 1, $db: 'admin', %s, autocommit: false}";
    String cutOff = newStatement();
    String done = newStatement();
    WireSocket.ask(ports.get(0), insert.formatted(1, database.getName(), cutOff));
    WireSocket.ask(ports.get(0), insert.formatted(2, database.getName(), done));
    WireSocket.ask(ports.get(0), commit.formatted(done));

    for (int port : ports.subList(1, 3)) {
      assertThat(WireSocket.ask(port, commit.formatted(cutOff)).getArray("errorLabels"))
          .containsExactly(new BsonString("TransientTransactionError"));
      assertThat(WireSocket.ask(port, commit.formatted(done)).getArray("errorLabels"))
          .containsExactly(new BsonString("UnknownTransactionCommitResult"));
    }
    assertThat(WireSocket.ask(ports.get(0), commit.formatted(cutOff))).containsKey("errmsg");
    assertThat(stored()).containsExactly(json("{_id: 2}"));
  }
}
