package dev.sheaf.engine.view;

import static dev.sheaf.engine.view.ViewPipeline.invalid;
import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.group.Aggregation;
import dev.sheaf.engine.aggregate.group.GroupOutput;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import dev.sheaf.engine.view.ViewUpdate.RowChange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/**
 * Keeps one row for each group, or whatever the stages after the group make of it. A document's
 * <i>contribution</i> has the group's {@code _id} and, under each output's name, the value that it
 * takes. A group's {@link GroupState} has a {@link ReversibleAccumulator} for each of those fields.
 * The accumulator of {@code _id} picks among equal forms, such as 1 and 1.0, and is empty when the
 * group's last document has gone.
 */
final class GroupedRows implements ViewShape {
  private static final List<String> TOTALS = List.of("$sum", "$avg");
  private static final List<String> EXTREMES = List.of("$min", "$max");
  private static final List<String> RANKED = List.of("$top", "$bottom", "$topN", "$bottomN");
  private static final String SET = "$addToSet";

  /** These two limits keep a group's row within a document, and its state within a Kafka record. */
  private static final int MAX_OUTPUTS = 100;

  private static final int MAX_VALUE_BYTES = 16 << 10;

  /** Ends the key of a group's own note. Each field's members follow under the next byte. */
  private static final int GROUP_NOTE = 0;

  /** The same where {@link PlainRows} stores the rows, whose own notes go on with a lower byte. */
  private static final int GROUP_NOTE_BESIDE_ROWS = 0x80;

  /**
   * The last part of the state of a group that gives no row, because of its size or a stage after
   * it.
   */
  private static final byte[] SKIPPED = {1};

  private final Aggregation aggregation;
  private final List<String> counted;
  private final ViewStages after;

  /**
   * Whether a group gives at most one row, with its own {@code _id}. Otherwise its rows are stored
   * as a plain view's are.
   */
  private final boolean keepsKey;

  private final Map<String, Long> counts = new HashMap<>();

  GroupedRows(Stage.Group group, ViewStages after) {
    this.aggregation = group.aggregation();
    this.counted = group.counted();
    this.after = after;
    this.keepsKey =
        after.preserve(FieldPath.ID)
            && after.stages().stream().noneMatch(Stage.Unwind.class::isInstance);
    if (aggregation.outputs().size() > MAX_OUTPUTS) {
      throw invalid(
          "A view's $group can compute %d fields. Split it into several views."
              .formatted(MAX_OUTPUTS));
    }
    for (GroupOutput output : aggregation.outputs()) {
      String operator = output.operator();
      if (Stream.of(TOTALS, EXTREMES, RANKED, List.of(SET))
          .noneMatch(kind -> kind.contains(operator))) {
        throw invalid(
            "A view cannot keep %s, in the field '%s', up to date. Use $sum, $count, $avg, $min, $max, $top, $bottom, $topN, $bottomN or $addToSet."
                .formatted(operator, output.name()));
      }
      if (!operator.endsWith("N")) continue;
      BsonValue count =
          Expression.parse(
                  group
                      .spec()
                      .asDocument()
                      .getDocument(output.name())
                      .getDocument(operator)
                      .get("n", BsonNull.VALUE))
              .constant();
      if (count == null || !Members.isWhole(count, 1, Long.MAX_VALUE)) {
        throw invalid("In a view, 'n' in %s must be a constant of at least 1.".formatted(operator));
      }
      counts.put(output.name(), Values.exact(count).longValue());
    }
  }

  boolean needsSecondRelease() {
    return !after.stages().isEmpty()
        || aggregation.outputs().stream()
            .anyMatch(
                output ->
                    !TOTALS.contains(output.operator()) && !EXTREMES.contains(output.operator()));
  }

  @Override
  public CollectionLayout fit(CollectionLayout layout) {
    for (FieldPath path : layout.key().pattern().paths()) {
      if (!path.startsWith(FieldPath.ID)) {
        throw invalid(
            "A grouped view cannot be sharded on '%s', since only its _id stays the same. Use _id or a field within it, and index the others."
                .formatted(path));
      }
      if (!after.preserve(path)) {
        throw invalid(
            "The stages after $group change _id, by which the view is sharded. Keep _id as it is, or give the view no shardKey.");
      }
    }
    return keepsKey ? layout : layout.withRepeatedKeys();
  }

  @Override
  public byte[] valueOf(PipelineRow row, Deadline budget) {
    BsonValue id = aggregation.idOf(aggregation.key().evaluate(row.document(), budget));
    BsonDocument contribution = new BsonDocument("_id", shortEnough("_id", id));
    for (GroupOutput output : aggregation.outputs()) {
      BsonValue value = output.argument().evaluate(row.document(), budget);
      if (output.order() != null) {
        value =
            RankedValues.contribution(
                output.order().keyOf(row.document()),
                row.position(),
                value == null ? BsonNull.VALUE : value);
      }
      if (value == null || (value.isNull() && !output.operator().equals(SET))) continue;
      if (!TOTALS.contains(output.operator())) {
        contribution.put(output.name(), shortEnough(output.name(), value));
      } else if (Arithmetic.isNumber(value)) {
        contribution.put(output.name(), value);
      }
    }
    return ViewShape.storable(contribution);
  }

  private static BsonValue shortEnough(String field, BsonValue value) {
    if (Documents.bytesOf(new BsonDocument("", value)).length <= MAX_VALUE_BYTES) return value;
    throw new Refusal(
        ErrorCode.VALUE_TOO_LARGE,
        "The group's field '%s' gets a value of more than %d bytes. Shorten it in the pipeline."
            .formatted(field, MAX_VALUE_BYTES));
  }

  @Override
  public byte[] keyOf(byte[] placed, int ordinal) {
    return placed;
  }

  /** Each group is read, finished and written once, however many of the changes are for it. */
  @Override
  public void apply(List<RowChange> changes, RowStore store) {
    Map<ByteKey, List<RowChange>> byGroup = new LinkedHashMap<>();
    for (RowChange change : changes) {
      byGroup.computeIfAbsent(new ByteKey(change.key()), none -> new ArrayList<>()).add(change);
    }
    byGroup.forEach((key, ofGroup) -> applyToGroup(key.bytes(), ofGroup, store));
  }

  private void applyToGroup(byte[] key, List<RowChange> changes, RowStore store) {
    int firstNote = keepsKey ? GROUP_NOTE : GROUP_NOTE_BESIDE_ROWS;
    byte[] noteKey = store.noteKey(key).put(firstNote).build();
    GroupState note = new GroupState(store.notes().get(noteKey));
    IntFunction<byte[]> members = field -> store.noteKey(key).put(firstNote + 1 + field).build();
    CountedValues ids = new CountedValues(store, members.apply(0), false, note.nextPart());
    Map<String, ReversibleAccumulator> fields = new LinkedHashMap<>(Map.of("_id", ids));
    for (GroupOutput output : aggregation.outputs()) {
      fields.put(
          output.name(),
          accumulatorOf(output, store, members.apply(fields.size()), note.nextPart()));
    }
    boolean wasSkipped = note.nextPart().length > 0;
    if (wasSkipped) store.countSkipped(null);
    List<RowChange> old =
        keepsKey || wasSkipped || ids.isEmpty() ? List.of() : rowsOf(fields, store, false);
    for (RowChange change : changes) {
      int sign = change.adds() ? 1 : -1;
      Documents.forEach(
          new RawBsonDocument(change.value()),
          (field, value) -> requireNonNull(fields.get(field)).change(value, sign));
    }
    List<byte[]> parts =
        new ArrayList<>(fields.values().stream().map(ReversibleAccumulator::save).toList());
    List<RowChange> now = List.of();
    try {
      if (!ids.isEmpty()) now = rowsOf(fields, store, true);
    } catch (Refusal refusal) {
      store.countSkipped(
          refusal.withDetail(
              "The group %s: %s".formatted(Excerpt.of(ids.result()), refusal.detail())));
      parts.add(SKIPPED);
    }
    store.setNote(noteKey, ids.isEmpty() ? null : GroupState.join(parts));
    if (!keepsKey) {
      new PlainRows().apply(ViewUpdate.difference(old, now), store);
    } else if (now.isEmpty()) {
      store.deleteRow(key);
    } else {
      store.putRow(key, now.get(0).value());
    }
  }

  private ReversibleAccumulator accumulatorOf(
      GroupOutput output, RowStore store, byte[] members, byte[] saved) {
    String operator = output.operator();
    if (TOTALS.contains(operator)) {
      return new ReversibleAccumulator.Total(saved, operator.equals("$avg"));
    }
    if (EXTREMES.contains(operator)) {
      return new CountedValues(store, members, operator.equals("$max"), saved);
    }
    if (operator.equals(SET)) {
      return new ReversibleSet(
          new MemberCounts(store, members), counted.contains(output.name()), saved);
    }
    return new RankedValues(
        new MemberCounts(store, members),
        operator.startsWith("$bottom"),
        counts.getOrDefault(output.name(), 0L));
  }

  private List<RowChange> rowsOf(
      Map<String, ReversibleAccumulator> fields, RowStore store, boolean adds) {
    BsonDocument group = new BsonDocument();
    fields.forEach((field, accumulator) -> group.put(field, accumulator.result()));
    return after.rowsOf(new PlainRows(), store.layout(), group, adds, () -> false);
  }

  @Override
  public Optional<FieldPath> originOf(FieldPath path) {
    if (!path.startsWith(FieldPath.ID) || !after.preserve(path)) return Optional.empty();
    Expression source = aggregation.key();
    int part = 1;
    while (part < path.length()
        && source instanceof Expression.ObjectOf object
        && object.names().contains(path.part(part))) {
      source = object.arguments().get(object.names().indexOf(path.part(part++)));
    }
    return part == path.length() && source instanceof Expression.FieldReference field
        ? Optional.of(field.path())
        : Optional.empty();
  }
}
