package dev.sheaf.engine.update;

import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.PositionMatcher;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.update.Update.UpdateForm;
import dev.sheaf.engine.value.Documents;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import org.bson.BsonDocument;

/** An update by operators. {@code positions} finds the item for {@code $}. */
record OperatorUpdate(
    List<FieldEdit> edits,
    List<Rename> renames,
    ArrayFilters arrayFilters,
    PositionMatcher positions,
    Deadline deadline)
    implements UpdateForm {

  /** The document that has just these fields. */
  static BsonDocument documentOf(List<Filter.Equality> fields) {
    List<FieldEdit> edits =
        fields.stream()
            .map(field -> FieldEdit.set("An upsert", field.path(), field.value()))
            .toList();
    BsonDocument document = new BsonDocument();
    new DocumentEditor(ArrayFilters.NONE, OptionalInt.empty(), 0, Deadline.never())
        .edit(document, edits);
    return document;
  }

  @Override
  public BsonDocument apply(byte[] document, long now, boolean inserting) {
    // Decoding and encoding cost about a step for each byte.
    deadline.spend(document.length);
    BsonDocument tree = Documents.treeOf(document);
    List<FieldEdit> due = new ArrayList<>();
    for (FieldEdit edit : edits) {
      if (inserting || !edit.onlyOnInsert()) due.add(edit);
    }
    for (Rename rename : renames) due.addAll(rename.edits(tree));
    OptionalInt matched = inserting ? OptionalInt.empty() : positions.position(tree);
    new DocumentEditor(arrayFilters, matched, now, deadline).edit(tree, due);
    return tree;
  }

  @Override
  public boolean impliesId() {
    return false;
  }
}
