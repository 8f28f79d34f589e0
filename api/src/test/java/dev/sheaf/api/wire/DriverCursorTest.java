package dev.sheaf.api.wire;

import static dev.sheaf.api.Json.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoNamespace;
import com.mongodb.client.MongoCursor;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class DriverCursorTest extends DriverCase {
  /** Opens the stream, makes the changes, and reads it to its end. */
  private List<BsonDocument> eventsOf(String stages, Runnable changes) {
    BsonDocument cursor =
        database
            .runCommand(
                json("{aggregate: 'items', pipeline: [%s], cursor: {}}".formatted(stages)),
                BsonDocument.class)
            .getDocument("cursor");
    changes.run();
    List<BsonDocument> events = new ArrayList<>();
    while (cursor.getInt64("id").getValue() != 0) {
      var more =
          new BsonDocument("getMore", cursor.get("id"))
              .append("collection", new BsonString("items"));
      cursor = database.runCommand(more, BsonDocument.class).getDocument("cursor");
      cursor.getArray("nextBatch").forEach(event -> events.add(event.asDocument()));
    }
    return events;
  }

  private static List<String> kindsOf(List<BsonDocument> events) {
    return events.stream().map(event -> event.getString("operationType").getValue()).toList();
  }

  @Test
  void aStreamEndsWithWhatBecameOfItsCollection() {
    assertThat(
            kindsOf(
                eventsOf(
                    "{$changeStream: {}}",
                    () -> {
                      items.drop();
                      fill(1, "{_id: %d}");
                    })))
        .containsExactly("drop", "invalidate");

    List<BsonDocument> events =
        eventsOf(
            "{$changeStream: {}}",
            () -> items.renameCollection(new MongoNamespace(database.getName(), "others")));
    assertThat(kindsOf(events)).containsExactly("rename", "invalidate");
    assertThat(events.get(0).getDocument("to")).containsEntry("coll", new BsonString("others"));
  }

  @Test
  void aStreamsPipelineAndStartHoldForEveryEvent() {
    Runnable changes =
        () -> {
          fill(1, "{_id: %d}");
          items.drop();
        };
    assertThat(
            kindsOf(eventsOf("{$changeStream: {}}, {$match: {operationType: 'insert'}}", changes)))
        .containsExactly("insert");
    assertThat(
            kindsOf(
                eventsOf(
                    "{$changeStream: {startAtOperationTime: {$timestamp: {t: 4000000000, i: 0}}}}",
                    changes)))
        .containsExactly("drop", "invalidate");
  }

  @Test
  void anOptionThatWouldDoNothingIsNamed() {
    assertThatThrownBy(() -> eventsOf("{$changeStream: {fullDocument: 'yes'}}", items::drop))
        .hasMessageContaining("updateLookup");
    assertThatThrownBy(
            () -> eventsOf("{$changeStream: {resumeAfter: {}, startAfter: {}}}", items::drop))
        .hasMessageContaining("only one");
    assertThatThrownBy(() -> items.find().hint(json("{$natural: -1}")).first())
        .hasMessageContaining("$natural");
  }

  @Test
  void aClosedCursorFreesItsResult() {
    fill(2, "{_id: %d}");
    List<BsonDocument> padded =
        List.of(
            json("{$set: {pad: {$range: [0, 30000]}}}"),
            json("{$set: {copy: {$range: [0, 2]}}}"),
            json("{$unwind: '$copy'}"));
    // More results than an instance holds in memory and on disk.
    for (int round = 0; round < 600; round++) {
      try (MongoCursor<BsonDocument> cursor = items.aggregate(padded).batchSize(0).cursor()) {
        assertThat(cursor.getServerCursor()).isNotNull();
      }
    }
  }

  @Test
  void aBatchFitsTheLargestMessageThatTheDriverWasToldOf() {
    fill(30, "{_id: %d, pad: '" + "x".repeat(500_000) + "'}");
    var withOthers = json("{$unionWith: 'items'}");
    assertThat(
            collection("none")
                .aggregate(List.of(withOthers, json("{$limit: 20}")))
                .into(new ArrayList<>()))
        .hasSize(20);
  }
}
