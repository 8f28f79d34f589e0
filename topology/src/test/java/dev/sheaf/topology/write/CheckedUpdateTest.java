package dev.sheaf.topology.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.write.WriteRequest.DeleteRequest;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckedUpdateTest {
  private static CheckedUpdate delete(Hint hint) {
    CollectionLayout layout =
        CollectionLayout.define(1, "orders", Members.of("", new BsonDocument()), 1, 0);
    return new WriteSetting(name -> layout, DocumentLimit.HIGHEST, 0)
        .check("orders", new DeleteRequest(new BsonDocument(), true, hint, QueryContext.NONE));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      value = {
        "{$inc: {n: 1}}; false",
        "{$set: {'a.c': 1}}; true",
        "{$rename: {n: 'a'}}; true",
        "{n: 1}; true"
      })
  void onlyAnUpdateThatMayTouchAFiltersFieldsCanGiveItAMatch(String update, boolean may) {
    CollectionLayout layout =
        CollectionLayout.define(1, "orders", Members.of("", new BsonDocument()), 1, 0);
    CheckedUpdate checked =
        new WriteSetting(name -> layout, DocumentLimit.HIGHEST, 0)
            .check(
                "orders",
                new WriteRequest.UpdateRequest(
                    new BsonDocument(),
                    BsonDocument.parse(update),
                    new BsonArray(),
                    false,
                    false,
                    Hint.NONE,
                    QueryContext.NONE));

    assertThat(checked.mayMakeMatchFor(Optional.of(Set.of(FieldPath.parse("a.b"))))).isEqualTo(may);
    assertThat(checked.mayMakeMatchFor(Optional.of(Set.of(FieldPath.ID)))).isFalse();
  }

  @Test
  void aHintIsStoredOnlyOnceEveryInstanceCanReadIt() {
    Hint hint = new Hint(new BsonString("_id_"));

    assertThat(delete(hint).storableAt(FormatLevel.SECOND).hint()).isEqualTo(hint.spec());
    assertThat(RecordCodec.encode(delete(hint).storableAt(FormatLevel.FIRST)))
        .isEqualTo(RecordCodec.encode(delete(Hint.NONE).storableAt(FormatLevel.SECOND)))
        .asString()
        .doesNotContain("hint");
  }
}
