package dev.sheaf.engine.aggregate.join;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.kernel.Formula;
import dev.sheaf.engine.kernel.KernelCompiler;
import dev.sheaf.engine.kernel.RowShape;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.PathValues;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.Items;
import dev.sheaf.engine.vector.Vector;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;

/** Works out the keys of one side of a join. For one thread. */
public final class KeyExtractor {
  private final List<Formula> parts;
  private final Deadline deadline;
  private final boolean isForeign;
  private final JoinStage.@Nullable JoinKey first;

  /**
   * The top-level field in which the path of a {@code localField} or a {@code foreignField} starts.
   */
  private final @Nullable Supplier<Formula> field;

  private @Nullable Formula fieldValues;

  public KeyExtractor(JoinStage join, boolean isForeign, RowShape rows, KernelCompiler compiler) {
    this.isForeign = isForeign;
    this.deadline = compiler.deadline();
    this.parts =
        join.keys().stream()
            .map(
                key ->
                    new Formula(
                        isForeign ? new Expression.FieldReference(key.foreign()) : key.outer(),
                        rows,
                        compiler))
            .toList();
    this.first = join.keys().isEmpty() ? null : join.keys().get(0);
    this.field =
        first == null || first.match() != JoinStage.KeyMatch.FIELDS
            ? null
            : () ->
                new Formula(
                    new Expression.FieldReference(FieldPath.parse(path().part(0))), rows, compiler);
  }

  /** Valid until the next call. Throws {@link BatchTooLarge} only for a batch of several rows. */
  public JoinKeys keysOf(Batch batch) {
    Vector[] values = parts.stream().map(part -> part.evaluate(batch)).toArray(Vector[]::new);
    if (!isListed(values)) return new JoinKeys(values, null, batch.count());
    ValueColumn[] listed = new ValueColumn[values.length];
    Arrays.setAll(listed, part -> new ValueColumn(false));
    int[] starts = new int[batch.count() + 1];
    for (int i = 0; i < batch.count(); i++) {
      addFirsts(batch, values[0], i, listed[0]);
      starts[i + 1] = listed[0].size();
      Items.checkSize(starts[i + 1], batch.count());
      for (int part = 1; part < values.length; part++) {
        while (listed[part].size() < starts[i + 1]) listed[part].add(values[part], i);
      }
    }
    return new JoinKeys(
        Arrays.stream(listed).map(ValueColumn::all).toArray(Vector[]::new), starts, batch.count());
  }

  /** Whether any value of the first key stands for something other than itself. */
  private boolean isListed(Vector[] values) {
    if (field == null) {
      return first != null && first.match() == JoinStage.KeyMatch.ITEM && !isForeign;
    }
    Vector own = values[0];
    return own.has(Vector.MISSING)
        || (own.has(Vector.ENTRY)
            && IntStream.range(0, own.count()).anyMatch(i -> own.isEntryOf(i, BsonType.ARRAY)));
  }

  private void addFirsts(Batch batch, Vector values, int index, ValueColumn keys) {
    boolean isArray = values.isEntryOf(index, BsonType.ARRAY);
    if (field == null) {
      if (!isArray) {
        throw new Refusal(
            ErrorCode.INVALID_OPERAND,
            "$in, in the pipeline of $lookup, needs an array, but one document's variable is not one. Use $ifNull in 'let'.");
      }
      Objects.requireNonNull(values.valueAt(index)).asArray().forEach(keys::add);
    } else if (isArray) {
      if (fieldValues == null) fieldValues = field.get();
      BsonDocument partial =
          new BsonDocument(
              path().part(0), Objects.requireNonNull(fieldValues.evaluate(batch).valueAt(index)));
      int before = keys.size();
      if (isForeign) {
        Filter.forEachValue(
            path(), partial, deadline, value -> keys.add(value == null ? BsonNull.VALUE : value));
      } else {
        PathValues.forEach(partial, path(), keys::add);
      }
      if (!isForeign && keys.size() == before) keys.add(BsonNull.VALUE);
    } else if (values.kindAt(index) == Vector.MISSING) {
      keys.add(BsonNull.VALUE);
    } else {
      keys.add(values, index);
    }
  }

  private FieldPath path() {
    JoinStage.JoinKey key = Objects.requireNonNull(first);
    return isForeign ? key.foreign() : ((Expression.FieldReference) key.outer()).path();
  }
}
