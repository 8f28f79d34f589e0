package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.aggregate.stage.RowSequence;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.limit.Allowance;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.DeadlineCheck;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.projection.Projection;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.vector.Containers;
import dev.sheaf.engine.vector.SinkValues;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * {@code $setWindowFields}. A partition's documents may spill, but the values that its functions
 * read must fit in memory.
 */
public final class Windows implements RowSequence {
  private static final String STAGE = "$setWindowFields";

  /** Estimates a value's object and its places in a list and in a function's state. */
  private static final int VALUE_BYTES = 48;

  private final Expression partitionBy;
  private final Collation collation;
  private final Map<FieldPath, WindowFunction> outputs = new LinkedHashMap<>();
  private final List<Expression> inputs;

  /** The rows must come sorted by their partition, and then by {@code sortBy}. */
  public Windows(Expression partitionBy, SortOrder sortBy, BsonDocument specs) {
    this.partitionBy = partitionBy;
    this.collation = sortBy.collation();
    // An exclusion of the same paths refuses those that overlap.
    if (!specs.isEmpty()) {
      Projection.forUnset(new BsonArray(specs.keySet().stream().map(BsonString::new).toList()));
    }
    Documents.forEach(
        specs,
        (name, spec) ->
            outputs.put(FieldPath.parse(name), new WindowParser(name, spec, sortBy).parse()));
    this.inputs =
        outputs.values().stream()
            .flatMap(function -> function.inputs().stream())
            .distinct()
            .toList();
  }

  public static Refusal partitionIsArray() {
    return new Refusal(
        ErrorCode.WRONG_TYPE,
        "'partitionBy' gives an array for one document. Put it inside an object, or $unwind it first.");
  }

  @Override
  public List<Expression> expressions() {
    return Stream.concat(Stream.of(partitionBy), inputs.stream()).toList();
  }

  @Override
  public RowStream<PipelineRow> apply(
      RowStream<PipelineRow> rows, QueryLimits limits, Consumer<Runnable> closings) {
    PartitionReader partitions = new PartitionReader(rows, limits);
    closings.accept(partitions::close);
    return partitions.flatMap(partition -> partition);
  }

  /** Sets a path as {@code $addFields} does: in each item of any array on the way. */
  private static BsonValue with(
      @Nullable BsonValue parent, FieldPath path, int depth, BsonValue value) {
    if (depth == path.length()) return value;
    if (parent instanceof BsonArray items) {
      return new BsonArray(items.stream().map(item -> with(item, path, depth, value)).toList());
    }
    BsonDocument copy =
        parent instanceof BsonDocument object ? Documents.shallowCopy(object) : new BsonDocument();
    return copy.append(path.part(depth), with(copy.get(path.part(depth)), path, depth + 1, value));
  }

  /** Gives each partition's rows with their new fields. The last must have been read to its end. */
  private final class PartitionReader implements RowStream<RowStream<PipelineRow>> {
    private final RowStream<PipelineRow> rows;
    private final Deadline deadline;
    private final DeadlineCheck deadlineCheck;
    private final Spool spool;
    private final Allowance held;
    private @Nullable PipelineRow ahead;

    PartitionReader(RowStream<PipelineRow> rows, QueryLimits limits) {
      this.rows = rows;
      this.deadline = limits.deadline();
      this.deadlineCheck = new DeadlineCheck(deadline);
      this.spool = new Spool(limits);
      this.held = new Allowance(limits.memory());
      this.ahead = rows.next();
    }

    @Override
    public @Nullable RowStream<PipelineRow> next() {
      close();
      PipelineRow row = ahead;
      if (row == null) return null;
      BsonValue key = keyOf(row);
      Map<Expression, List<@Nullable BsonValue>> columns = new HashMap<>();
      List<List<@Nullable BsonValue>> inOrder =
          inputs.stream()
              .map(input -> columns.computeIfAbsent(input, first -> new ArrayList<>()))
              .toList();
      long bytes = 0;
      for (; row != null && collation.compare(key, keyOf(row)) == 0; row = rows.next()) {
        deadlineCheck.step();
        for (int input = 0; input < inputs.size(); input++) {
          BsonValue value = inputs.get(input).evaluate(row.document(), deadline);
          byte[] copy =
              value != null
                      && (value.isString() || value.isBinary() || value.getBsonType().isContainer())
                  ? SinkValues.encode(value)
                  : null;
          // An object is a view of its document, which would otherwise stay in memory with it.
          inOrder.get(input).add(copy == null ? value : SinkValues.decode(copy, 0));
          bytes += VALUE_BYTES + (copy == null ? 0 : 2L * copy.length);
        }
        held.require(bytes, STAGE);
        spool.add(row);
      }
      ahead = row;
      return withOutputs(
          new WindowFunction.PartitionValues(Math.toIntExact(spool.count()), columns));
    }

    void close() {
      spool.clear();
      held.close();
    }

    private RowStream<PipelineRow> withOutputs(WindowFunction.PartitionValues values) {
      Map<FieldPath, IntFunction<BsonValue>> results = new LinkedHashMap<>();
      outputs.forEach((path, function) -> results.put(path, function.results().apply(values)));
      int[] index = {0};
      return spool
          .read()
          .map(
              row -> {
                deadline.check();
                BsonDocument document = row.document();
                for (Map.Entry<FieldPath, IntFunction<BsonValue>> result : results.entrySet()) {
                  document =
                      with(document, result.getKey(), 0, result.getValue().apply(index[0]))
                          .asDocument();
                }
                index[0]++;
                return PipelineRow.of(
                    new Keyed(
                        row.position(),
                        Containers.checkedDepth(Documents.bytesOf(document), STAGE)));
              });
    }

    private BsonValue keyOf(PipelineRow row) {
      BsonValue key =
          Objects.requireNonNullElse(
              partitionBy.evaluate(row.document(), deadline), BsonNull.VALUE);
      if (key.isArray()) throw partitionIsArray();
      return key;
    }
  }
}
