package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.aggregate.stage.RowSequence;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.DateUnit;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.PathReader;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.DeadlineCheck;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.MemberFinder;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * {@code $densify}: adds a document for each step of a range that no document of a partition has.
 */
public final class Densifier implements RowSequence {
  /** MongoDB's limit. */
  private static final int MAX_ADDED = 500_000;

  private final FieldPath field;
  private final List<FieldPath> partition;
  private final Collation collation;
  private final BsonValue step;
  private final @Nullable DateUnit unit;
  private final BsonValue bounds;

  /** The rows must come sorted by their partition, and then by the field. */
  public Densifier(
      FieldPath field, List<FieldPath> partition, BsonDocument range, Collation collation) {
    Members members = Members.of("'range' in $densify", range, "step", "unit", "bounds");
    this.field = field;
    this.partition = partition;
    this.collation = collation;
    this.unit = members.string("unit").map(name -> DateUnit.named("$densify", name)).orElse(null);
    this.step = members.value("step").orElseThrow(() -> members.missing("step"));
    this.bounds = members.value("bounds").orElseThrow(() -> members.missing("bounds"));
    if (unit == null
        ? !Arithmetic.isNumber(step) || !(Arithmetic.doubleOf(step) > 0)
        : !Members.isWhole(step, 1, Long.MAX_VALUE)) {
      throw members.wrongType("step", "a positive number, and a whole one with a 'unit'");
    }
    boolean isPair =
        bounds instanceof BsonArray pair
            && pair.size() == 2
            && pair.stream().allMatch(this::fits)
            && Values.compare(pair.get(0), pair.get(1)) <= 0;
    if (!isPair
        && !bounds.equals(new BsonString("full"))
        && !(bounds.equals(new BsonString("partition")) && !partition.isEmpty())) {
      throw members.wrongType(
          "bounds",
          "\"full\", \"partition\" with partitionByFields, or two ascending numbers (dates, with a 'unit')");
    }
    if (partition.stream().anyMatch(path -> path.startsWith(field) || field.startsWith(path))) {
      throw new Refusal(
          ErrorCode.INVALID_STAGE,
          "$densify cannot partition by '%s', the field that it fills.".formatted(field));
    }
  }

  @Override
  public List<Expression> expressions() {
    return Stream.concat(Stream.of(field), partition.stream())
        .<Expression>map(Expression.FieldReference::new)
        .toList();
  }

  @Override
  public RowStream<PipelineRow> apply(
      RowStream<PipelineRow> rows, QueryLimits limits, Consumer<Runnable> closings) {
    if (bounds instanceof BsonArray pair) {
      return new GapFiller(rows, pair.get(0), pair.get(1), limits.deadline());
    }
    if (bounds.equals(new BsonString("partition"))) {
      return new GapFiller(rows, null, null, limits.deadline());
    }
    TreeSet<BsonValue> ends = new TreeSet<>(Values::compare);
    Spool spool =
        Spool.of(
            rows.map(
                row -> {
                  BsonValue value = valueOf(row);
                  if (value != null && ends.add(value) && ends.size() > 2) {
                    ends.remove(ends.higher(ends.first()));
                  }
                  return row;
                }),
            limits,
            closings);
    return ends.isEmpty()
        ? spool.read()
        : new GapFiller(spool.read(), ends.first(), ends.last(), limits.deadline());
  }

  private boolean fits(BsonValue value) {
    return unit == null ? Arithmetic.isNumber(value) : value.isDateTime();
  }

  /** Null for a row that lacks the field, which just passes. */
  private @Nullable BsonValue valueOf(PipelineRow row) {
    BsonValue value = row.document();
    for (int part = 0; part < field.length(); part++) {
      value = value instanceof BsonDocument object ? Documents.member(object, field, part) : null;
    }
    if (value == null || value.isNull()) return null;
    if (fits(value)) return value;
    throw new Refusal(
        ErrorCode.WRONG_TYPE,
        "$densify fills numbers, or dates if it has a 'unit', but one document has %s in '%s'."
            .formatted(Excerpt.of(value), field));
  }

  private final class GapFiller implements RowStream<PipelineRow> {
    private final RowStream<PipelineRow> rows;
    private final @Nullable BsonValue lowest;
    private final @Nullable BsonValue highest;
    private final DeadlineCheck deadlineCheck;
    private @Nullable PipelineRow ahead;

    /** The open partition's fields, and its next step. That is null between partitions. */
    private BsonDocument shared = new BsonDocument();

    private @Nullable BsonValue due;
    private long given;
    private int added;

    GapFiller(
        RowStream<PipelineRow> rows,
        @Nullable BsonValue lowest,
        @Nullable BsonValue highest,
        Deadline deadline) {
      this.rows = rows;
      this.lowest = lowest;
      this.highest = highest;
      this.deadlineCheck = new DeadlineCheck(deadline);
      this.ahead = rows.next();
      this.due = partition.isEmpty() ? lowest : null;
    }

    @Override
    public @Nullable PipelineRow next() {
      deadlineCheck.step();
      PipelineRow row = ahead;
      BsonValue value = row == null ? null : valueOf(row);
      boolean continues =
          row != null
              && due != null
              && collation.compare(keyOf(row.document()), keyOf(shared)) == 0;
      if (!continues) {
        if (due != null && highest != null && isInBounds(due)) return add(due);
        if (row == null) return null;
        shared = fieldsOf(row.document());
        due = value == null || lowest == null ? value : lowest;
      }
      if (value != null && due != null) {
        int order = Values.compare(due, value);
        if (order < 0 && isInBounds(due)) return add(due);
        if (order == 0) due = after(due);
      }
      ahead = rows.next();
      return numbered(Objects.requireNonNull(row).document());
    }

    /** Given bounds leave out their end. The documents' own range includes it. */
    private boolean isInBounds(BsonValue value) {
      return highest == null || Values.compare(value, highest) < (bounds.isArray() ? 0 : 1);
    }

    private PipelineRow add(BsonValue value) {
      if (++added > MAX_ADDED) {
        throw new Refusal(
            ErrorCode.TOO_MANY_ROWS,
            "$densify would add more than %d documents. Take longer steps, or narrow its bounds."
                .formatted(MAX_ADDED));
      }
      due = after(value);
      return numbered(Documents.withPath(shared, field, value));
    }

    private BsonValue after(BsonValue value) {
      return unit == null
          ? Arithmetic.add(value, step)
          : unit.moved(value.asDateTime(), step.asNumber().longValue());
    }

    private PipelineRow numbered(BsonDocument document) {
      return new PipelineRow(new KeyBuilder().unsigned(given++, Long.BYTES).build(), document);
    }

    private BsonDocument fieldsOf(BsonDocument document) {
      BsonDocument fields = new BsonDocument();
      for (FieldPath path : partition) {
        BsonValue value = PathReader.read(document, path, MemberFinder.PLAIN);
        if (value != null) fields = Documents.withPath(fields, path, value);
      }
      return fields;
    }

    private BsonValue keyOf(BsonDocument document) {
      return new BsonArray(
          partition.stream()
              .map(
                  path ->
                      Objects.<BsonValue>requireNonNullElse(
                          PathReader.read(document, path, MemberFinder.PLAIN), BsonNull.VALUE))
              .toList());
    }
  }
}
