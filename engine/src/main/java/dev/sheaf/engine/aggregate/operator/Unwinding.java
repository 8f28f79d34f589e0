package dev.sheaf.engine.aggregate.operator;

import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.aggregate.stage.UnwoundDocument;
import dev.sheaf.engine.kernel.KernelCompiler;
import dev.sheaf.engine.kernel.RowDocuments;
import dev.sheaf.engine.kernel.RowShape;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.BatchTooLarge;
import dev.sheaf.engine.vector.BsonFrame;
import dev.sheaf.engine.vector.Frame;
import dev.sheaf.engine.vector.Items;
import dev.sheaf.engine.vector.Vector;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** {@code $unwind} on vectors: it exchanges a batch of rows for batches of their items. */
final class Unwinding {
  private static final Frame ABSENT_VALUES = BsonFrame.ofAbsentValues();
  private static final int NULL_ROW = 0;
  static final int MISSING_ROW = 1;
  private static final int UNKNOWN_ROW = 2;

  private final Stage.Unwind stage;
  private final RowDocuments documents;
  private final KernelCompiler compiler;
  private final Function<Batch, Items> arrays;

  private final Vector oneValue = new Vector();

  /** The last row whose items' documents were asked for. They share its decoding. */
  private @Nullable OwnerDocument lastOwner;

  private static final class OwnerDocument {
    final Frame.Deferred deferred;
    final int index;

    /** Only its identity matters, and holding the batch would keep its whole block in memory. */
    final WeakReference<Batch> batch;

    @Nullable UnwoundDocument unwound;

    OwnerDocument(Frame.Deferred deferred, Batch batch, int index) {
      this.deferred = deferred;
      this.batch = new WeakReference<>(batch);
      this.index = index;
    }
  }

  Unwinding(Stage.Unwind stage, RowShape rows, KernelCompiler compiler) {
    this.stage = stage;
    this.documents = rows.documents();
    this.compiler = compiler;
    this.arrays = rows.itemsAt(stage.path(), compiler);
  }

  void add(Batch batch, Operator next) {
    Items items;
    try {
      items = arrays.apply(batch);
    } catch (BatchTooLarge large) {
      if (batch.count() > 1) throw large;
      addByRow(batch, next);
      return;
    }
    addItems(items, batch, MISSING_ROW, next);
    for (int i = 0; i < batch.count(); i++) {
      if (items.forms()[i] == Vector.UNKNOWN) addByRow(batch.slice(i, i + 1), next);
    }
  }

  private void addByRow(Batch one, Operator next) {
    compiler.noteFallback("whole documents");
    BsonValue value = new UnwoundDocument(stage, documents.at(one, 0).document().get()).value();
    oneValue.startSplittable(1).set(0, value);
    // If an array on the way hid the value, a later stage's path still goes through that array.
    addItems(
        BsonFrame.itemsOf(oneValue.finish()), one, value == null ? UNKNOWN_ROW : MISSING_ROW, next);
  }

  private void addItems(Items items, Batch batch, int rowIfMissing, Operator next) {
    addItems(items, batch, stage.preservesEmpty(), rowIfMissing, next, compiler.deadline());
  }

  /**
   * Passes on a batch's items. With {@code preservesEmpty}, a row that has none is passed on as
   * well.
   */
  static void addItems(
      Items items,
      Batch batch,
      boolean preservesEmpty,
      int rowIfMissing,
      Operator next,
      Deadline deadline) {
    for (int from = 0; from < items.size(); from += Batch.MAX_COUNT) {
      if (from > 0) deadline.check();
      next.add(items.between(batch, from, Math.min(items.size(), from + Batch.MAX_COUNT)));
    }
    if (!preservesEmpty) return;
    int[] owners = new int[batch.count()];
    int[] rows = new int[batch.count()];
    int count = 0;
    for (int i = 0; i < batch.count(); i++) {
      if (items.lengthOf(i) > 0 || items.forms()[i] == Vector.UNKNOWN) continue;
      owners[count] = i;
      rows[count++] = items.forms()[i] == Vector.NULL ? NULL_ROW : rowIfMissing;
    }
    int[] ordinals = new int[count];
    Arrays.fill(ordinals, -1);
    next.add(new Batch(ABSENT_VALUES, rows, count, new Batch.ItemOwners(batch, owners, ordinals)));
  }

  Frame.Deferred documentAt(Batch items, int index) {
    Batch.ItemOwners owners = items.owners();
    int owner = owners.indexes()[index];
    if (lastOwner == null
        || lastOwner.index != owner
        || !lastOwner.batch.refersTo(owners.batch())) {
      lastOwner = new OwnerDocument(documents.at(owners.batch(), owner), owners.batch(), owner);
    }
    OwnerDocument whole = lastOwner;
    int ordinal = owners.ordinals()[index];
    Supplier<BsonDocument> document =
        () -> {
          if (whole.unwound == null) {
            whole.unwound = new UnwoundDocument(stage, whole.deferred.document().get());
          }
          return whole.unwound.at(ordinal);
        };
    return new Frame.Deferred(document, whole.deferred.heldBytes());
  }
}
