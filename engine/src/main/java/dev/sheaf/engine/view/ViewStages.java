package dev.sheaf.engine.view;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * A run of a view's per-document stages, on one document and within bounds that are the same every
 * time.
 */
record ViewStages(List<Stage.Transform> stages) {
  /**
   * Bounded because all of one document's rows are sent and applied within one Kafka transaction.
   */
  private static final int MAX_ROWS = 50_000;

  private static final int MAX_ROWS_BYTES = 8 << 20;

  /**
   * Limits the work on one document in deadline checks, since time would differ from run to run. A
   * check comes after 256 steps of an expression or 4,096 of a regular expression.
   */
  static final int MAX_CHECKS = 32_000;

  static ViewStages of(List<Stage> stages) {
    return new ViewStages(stages.stream().map(Stage.Transform.class::cast).toList());
  }

  boolean preserve(FieldPath path) {
    return stages.stream().allMatch(stage -> stage.preserves(path) || copies(stage, path.part(0)));
  }

  /**
   * Whether the stage computes the field as itself, as in {@code {$replaceWith: {_id: "$_id"}}}.
   */
  private static boolean copies(Stage stage, String field) {
    BsonValue spec =
        stage instanceof Stage.ReplaceRoot root
            ? root.spec()
            : stage instanceof Stage.Reshape reshape ? reshape.spec() : null;
    return spec instanceof BsonDocument fields
        && new BsonString("$" + field).equals(fields.get(field));
  }

  /**
   * The rows that a view gains or loses with a document. Refuses the whole document if any row
   * fails.
   */
  List<ViewUpdate.RowChange> rowsOf(
      ViewShape shape,
      CollectionLayout layout,
      BsonDocument document,
      boolean adds,
      BooleanSupplier abandoned) {
    Deadline budget = Deadline.afterChecks(MAX_CHECKS, abandoned);
    try {
      byte[] position =
          KeyBuilder.encode(
              Objects.requireNonNullElse(
                  Documents.member(document, FieldPath.ID, 0), BsonNull.VALUE));
      RowStream<PipelineRow> rows =
          Stage.Transform.applyAll(
              stages, RowStream.of(List.of(new PipelineRow(position, document))), budget);
      List<ViewUpdate.RowChange> changes = new ArrayList<>();
      long bytes = 0;
      for (PipelineRow row = rows.next(); row != null; row = rows.next()) {
        byte[] value = shape.valueOf(row, budget);
        CollectionLayout.DocumentLocation place = layout.place(value);
        byte[] key = shape.keyOf(place.storedKey(), changes.size());
        changes.add(new ViewUpdate.RowChange(place.shard(), key, value, adds));
        bytes += key.length + value.length;
        checkSize(changes.size(), bytes);
      }
      return changes;
    } catch (Refusal refusal) {
      throw costOr(refusal);
    }
  }

  /** The refusal, unless it only says that the budget of checks ran out. */
  static Refusal costOr(Refusal refusal) {
    return refusal.kind() != Refusal.Kind.DEADLINE
        ? refusal
        : new Refusal(
            ErrorCode.TOO_COSTLY,
            "The pipeline takes too many steps for one document. Avoid loops within loops, and $unwind upon $unwind.");
  }

  private static void checkSize(int rows, long bytes) {
    if (rows <= MAX_ROWS && bytes <= MAX_ROWS_BYTES) return;
    throw new Refusal(
        ErrorCode.TOO_MANY_ROWS,
        "The document gives more than %d rows or %d bytes. Shorten its arrays, or $project what the view needs."
            .formatted(MAX_ROWS, MAX_ROWS_BYTES));
  }
}
