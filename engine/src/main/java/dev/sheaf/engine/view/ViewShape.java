package dev.sheaf.engine.view;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.view.ViewUpdate.RowChange;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;

/** How a view stores the rows that its per-document stages give: as they are, or grouped. */
sealed interface ViewShape permits PlainRows, GroupedRows {
  CollectionLayout fit(CollectionLayout layout);

  /**
   * Encodes a row as the BSON that is sent to the view's shard. Refuses a row that cannot be
   * stored.
   */
  byte[] valueOf(PipelineRow row, Deadline budget);

  /** {@code ordinal} numbers the rows of one base document. */
  byte[] keyOf(byte[] placed, int ordinal);

  void apply(List<RowChange> changes, RowStore store);

  /** The path in the stages' rows from which the view takes this field. */
  Optional<FieldPath> originOf(FieldPath path);

  /** Encodes a row, and refuses one that is too large or too deep to store. */
  static byte[] storable(BsonDocument row) {
    byte[] bson = Documents.bytesOf(row);
    if (bson.length <= Documents.MAX_BYTES && RawBson.depthOf(bson, 0) <= Documents.MAX_DEPTH) {
      return bson;
    }
    throw tooLarge();
  }

  static Refusal tooLarge() {
    return new Refusal(
        ErrorCode.ROW_TOO_LARGE,
        "The document gives a row of more than %d bytes or %d levels. Have the pipeline build less."
            .formatted(Documents.MAX_BYTES, Documents.MAX_DEPTH));
  }
}
