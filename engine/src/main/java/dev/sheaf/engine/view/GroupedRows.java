package dev.sheaf.engine.view;

import static dev.sheaf.engine.view.ViewPipeline.invalid;
import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.group.Aggregation;
import dev.sheaf.engine.aggregate.group.Output;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * Keeps one row for each group. A document's <i>contribution</i> has the group's {@code _id} and,
 * under each output's name, the value that it takes. A group's {@link GroupNote} has a {@link
 * Tally} for each of those fields. That of {@code _id} picks among its spellings, such as 1 and
 * 1.0, and is empty when the group's last document has gone.
 */
final class GroupedRows implements Shape {
  private static final List<String> TOTALS = List.of("$sum", "$avg");
  private static final List<String> EXTREMES = List.of("$min", "$max");

  /** These two keep a group's row within a document, and its note within a Kafka record. */
  private static final int MAX_OUTPUTS = 100;

  private static final int MAX_VALUE_BYTES = 16 << 10;

  /** How the keys of a group's notes go on: its own, and then one prefix for each field. */
  private static final int GROUP_NOTE = 0;

  private static final int ID_MEMBERS = 1;
  private static final int FIRST_OUTPUT_MEMBERS = 2;

  private final Aggregation aggregation;

  GroupedRows(Aggregation aggregation) {
    this.aggregation = aggregation;
    if (aggregation.outputs().size() > MAX_OUTPUTS) {
      throw invalid(
          "A view's $group can compute %d fields. Split it into several views."
              .formatted(MAX_OUTPUTS));
    }
    for (Output output : aggregation.outputs()) {
      if (!TOTALS.contains(output.operator()) && !EXTREMES.contains(output.operator())) {
        throw invalid(
            "A view cannot keep %s, in the field '%s', up to date. Use $sum, $count, $avg, $min or $max."
                .formatted(output.operator(), output.name()));
      }
    }
  }

  @Override
  public CollectionLayout fit(CollectionLayout layout) {
    for (FieldPath path : layout.key().pattern().paths()) {
      if (!path.startsWith(FieldPath.ID)) {
        throw invalid(
            "A grouped view cannot be sharded on '%s', since only its _id stays the same. Use _id or a field within it, and index the others."
                .formatted(path));
      }
    }
    return layout;
  }

  @Override
  public byte[] valueOf(BsonDocument row, Deadline budget) {
    BsonValue id = aggregation.idOf(aggregation.key().evaluate(row, budget));
    BsonDocument contribution = new BsonDocument("_id", shortEnough("_id", id));
    for (Output output : aggregation.outputs()) {
      BsonValue value = output.argument().evaluate(row, budget);
      if (value == null || value.isNull()) continue;
      if (EXTREMES.contains(output.operator())) {
        contribution.put(output.name(), shortEnough(output.name(), value));
      } else if (Arithmetic.isNumber(value)) {
        contribution.put(output.name(), value);
      }
    }
    return Shape.storable(contribution);
  }

  private static BsonValue shortEnough(String field, BsonValue value) {
    if (Documents.bytesOf(new BsonDocument("", value)).length <= MAX_VALUE_BYTES) return value;
    throw Refusal.badRequest(
        "value_too_large",
        "The group's field '%s' gets a value of more than %d bytes. Shorten it in the pipeline."
            .formatted(field, MAX_VALUE_BYTES));
  }

  @Override
  public byte[] keyOf(byte[] placed, int ordinal) {
    return placed;
  }

  @Override
  public void apply(RowChange change, RowStore store) {
    byte[] noteKey = store.noteKey(change.key()).put(GROUP_NOTE).build();
    GroupNote note = new GroupNote(store.notes().get(noteKey));
    BsonDocument contribution = Documents.treeOf(change.value());
    int sign = change.adds() ? 1 : -1;

    byte[] idPrefix = store.noteKey(change.key()).put(ID_MEMBERS).build();
    CountedValues ids = new CountedValues(store, idPrefix, false, note.nextPart());
    ids.change(requireNonNull(contribution.get("_id")), sign);
    BsonDocument row = new BsonDocument("_id", ids.result());
    List<byte[]> parts = new ArrayList<>(List.of(ids.save()));
    int members = FIRST_OUTPUT_MEMBERS;
    for (Output output : aggregation.outputs()) {
      byte[] prefix = store.noteKey(change.key()).put(members++).build();
      String operator = output.operator();
      Tally tally =
          TOTALS.contains(operator)
              ? new Tally.Total(note.nextPart(), operator.equals("$avg"))
              : new CountedValues(store, prefix, operator.equals("$max"), note.nextPart());
      BsonValue value = contribution.get(output.name());
      if (value != null) tally.change(value, sign);
      row.put(output.name(), tally.result());
      parts.add(tally.save());
    }

    store.setNote(noteKey, ids.isEmpty() ? null : GroupNote.join(parts));
    if (ids.isEmpty()) store.deleteRow(change.key());
    else store.putRow(change.key(), Documents.bytesOf(row));
  }

  @Override
  public Optional<FieldPath> originOf(FieldPath path) {
    if (!path.startsWith(FieldPath.ID)) return Optional.empty();
    Expression source = aggregation.key();
    int part = 1;
    while (part < path.length()
        && source instanceof Expression.ObjectOf object
        && object.names().contains(path.part(part))) {
      source = object.arguments().get(object.names().indexOf(path.part(part++)));
    }
    return part == path.length() && source instanceof Expression.Field field
        ? Optional.of(field.path())
        : Optional.empty();
  }
}
