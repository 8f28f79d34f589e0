package dev.sheaf.engine.aggregate.operator;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.join.JoinKeys;
import dev.sheaf.engine.aggregate.join.JoinTable;
import dev.sheaf.engine.aggregate.join.KeyExtractor;
import dev.sheaf.engine.aggregate.join.MatchArrays;
import dev.sheaf.engine.aggregate.join.RowTable;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.kernel.KernelCompiler;
import dev.sheaf.engine.kernel.RowDocuments;
import dev.sheaf.engine.kernel.RowShape;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.Frame;
import dev.sheaf.engine.vector.Items;
import java.util.Arrays;
import java.util.Objects;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * {@code $lookup} on vectors. With its {@code $unwind} it gives batches of matches, and otherwise
 * batches of their arrays.
 */
final class Joining {
  /** What one document's array may take. An expression can hold no more either. */
  private static final long MAX_ARRAY_BYTES = 64 << 20;

  private final JoinStage join;
  private final ForeignSide side;
  private final KeyExtractor keys;
  private final RowDocuments documents;
  private final Deadline deadline;
  private final @Nullable Subpipeline rest;

  Joining(JoinStage join, ForeignSide side, RowShape rows, KernelCompiler compiler, PlanRun run) {
    this.join = join;
    this.side = side;
    this.keys = new KeyExtractor(join, false, rows, compiler);
    this.documents = rows.documents();
    this.deadline = compiler.deadline();
    this.rest = join.rest().isEmpty() ? null : new Subpipeline(join, rows, compiler, run);
  }

  RowShape rowsAfter(RowShape rows) {
    Stage.Unwind unwind = join.unwind();
    return rows.unwound(join.as(), unwind == null ? null : unwind.indexPath(), this::documentAt);
  }

  void add(Batch batch, Operator next) {
    JoinKeys outer = keys.keysOf(batch);
    JoinTable table = side.tableFor(outer);
    Items matches =
        rest == null
            ? Objects.requireNonNull(table).probe(outer)
            : rest.resultsOf(batch, outer, table == null ? null : table.probe(outer));
    Stage.Unwind unwind = join.unwind();
    if (unwind != null) {
      Unwinding.addItems(
          matches, batch, unwind.preservesEmpty(), Unwinding.MISSING_ROW, next, deadline);
      return;
    }
    int[] indexes = Batch.range(0, batch.count());
    int[] ordinals = new int[indexes.length];
    Arrays.fill(ordinals, -1);
    next.add(
        new Batch(
            new MatchArrays(matches),
            indexes,
            indexes.length,
            new Batch.ItemOwners(batch, indexes, ordinals)));
  }

  /**
   * The matches are read at once, since their table may be gone by the time that the document is
   * needed.
   */
  private Frame.Deferred documentAt(Batch joined, int index) {
    Frame.Deferred owner = documents.at(joined.owners().batch(), joined.owners().indexes()[index]);
    int ordinal = joined.owners().ordinals()[index];
    int row = joined.rows()[index];
    long[] bytes = {0};
    BsonValue value;
    if (joined.frame() instanceof MatchArrays arrays) {
      value = arrays.arrayOf(row, size -> bytes[0] = checked(size));
    } else {
      Frame.Deferred match = joined.frame() instanceof RowTable table ? table.document(row) : null;
      bytes[0] = match == null ? 0 : match.heldBytes();
      value = match == null ? null : match.document().get();
    }
    FieldPath indexPath = join.unwind() == null ? null : join.unwind().indexPath();
    return new Frame.Deferred(
        () -> {
          BsonDocument document = Documents.withPath(owner.document().get(), join.as(), value);
          return indexPath == null
              ? document
              : Documents.withPath(
                  document, indexPath, ordinal < 0 ? BsonNull.VALUE : new BsonInt64(ordinal));
        },
        (int) Math.min(Integer.MAX_VALUE, owner.heldBytes() + bytes[0]));
  }

  private long checked(long arrayBytes) {
    if (arrayBytes > MAX_ARRAY_BYTES) {
      throw new Refusal(
          ErrorCode.MEMORY_EXCEEDED,
          "$lookup finds more than %d MiB for one document. Follow it with $unwind, or narrow it with a pipeline."
              .formatted(MAX_ARRAY_BYTES >> 20));
    }
    deadline.checkRoom(arrayBytes);
    return arrayBytes;
  }
}
