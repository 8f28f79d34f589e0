package dev.sheaf.topology.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.write.WriteRequest.DeleteRequest;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;

class CheckedUpdateTest {
  private static CheckedUpdate delete(Hint hint) {
    CollectionLayout layout =
        CollectionLayout.define(1, "orders", Members.of("", new BsonDocument()), 1, 0);
    return CheckedUpdate.of(
        layout,
        new DeleteRequest(new BsonDocument(), true, hint, QueryContext.NONE),
        DocumentLimit.HIGHEST);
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
