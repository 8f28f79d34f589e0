package dev.sheaf.engine.update;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Applies edits to one document's tree, in place. It walks all their paths together, a level at a
 * time, so that new fields come in a fixed order and two edits that meet at one field are caught,
 * as {@code "a.$"} and {@code "a.0"} may. No edit ever goes inside a value that another has set,
 * which is why operands can be shared between documents.
 */
final class DocumentEditor {
  /**
   * Stops a wildcard or a huge array index long before it fills the heap. The limit is above the
   * document limit because writes may replace existing data, and their size is only estimated.
   */
  private static final long MAX_WRITTEN_BYTES = 8L * Documents.MAX_BYTES;

  /** About a second of a shard's time. Only wildcards come near this limit. */
  private static final long MAX_STEPS = 10_000_000;

  private static final int DEADLINE_STEPS_PER_EDIT = 32;

  /**
   * The size of a null that pads an array: a type byte, an index of six digits and its terminator.
   */
  private static final int NULL_ITEM_BYTES = 8;

  private final ArrayFilters arrayFilters;
  private final OptionalInt matched;
  private final long now;
  private final Deadline deadline;
  private long writtenBytes;
  private long steps;

  DocumentEditor(ArrayFilters arrayFilters, OptionalInt matched, long now, Deadline deadline) {
    this.deadline = deadline;
    this.arrayFilters = arrayFilters;
    this.matched = matched;
    this.now = now;
  }

  void edit(BsonDocument document, List<FieldEdit> edits) {
    editFields(document, edits, 0);
  }

  static Refusal deadEnd(String operator, FieldPath path, int depth, BsonValue found) {
    String cure =
        found.isArray() ? "Name a position, or use $ or $[]" : "Set that field as a whole";
    return UpdateErrors.inapplicable(
            "%s cannot reach '%s', since the document has %s at '%s'. %s."
                .formatted(operator, path, UpdateErrors.shown(found), prefix(path, depth), cure))
        .because(Flaw.MISPLACED)
        .at("update");
  }

  private void editFields(BsonValue container, List<FieldEdit> edits, int depth) {
    Map<PathPart, List<FieldEdit>> byPart = new TreeMap<>();
    for (FieldEdit edit : edits) {
      PathPart part = partOf(edit.path(), depth);
      if (part.fits(container)) {
        byPart.computeIfAbsent(part, unused -> new ArrayList<>()).add(edit);
      } else if (!edit.skipsDeadEnds()) {
        throw deadEnd(edit.operator(), edit.path(), depth, container);
      }
    }
    byPart.forEach((part, group) -> editField(container, part, group, depth));
  }

  private void editItems(BsonArray items, List<FieldEdit> edits, int depth) {
    for (int index = 0; index < items.size(); index++) {
      count(edits.size());
      BsonValue item = items.get(index);
      List<FieldEdit> group =
          edits.stream()
              .filter(edit -> arrayFilters.accepts(edit.path().part(depth), item))
              .toList();
      if (!group.isEmpty()) editField(items, PathPart.at(index), group, depth);
    }
  }

  private void editField(BsonValue container, PathPart part, List<FieldEdit> group, int depth) {
    count(group.size());
    BsonValue current = part.getFrom(container);
    FieldEdit first = group.get(0);
    for (FieldEdit other : group.subList(1, group.size())) {
      if (!goOnAlike(first.path(), other.path(), depth + 1)) {
        throw UpdateErrors.collision(first.path(), other.path());
      }
    }
    BsonValue updated =
        first.path().length() == depth + 1
            ? modify(current, first)
            : editInside(current, group, depth + 1);
    if (updated != null) {
      if (current == null) {
        write(part.name().length() + (part.gapIn(container) + 1L) * NULL_ITEM_BYTES);
      }
      part.putIn(container, updated);
    } else if (current != null) {
      part.removeFrom(container);
    }
  }

  private @Nullable BsonValue modify(@Nullable BsonValue current, FieldEdit edit) {
    write(edit.operandBytes());
    return edit.modifier().apply(current, now);
  }

  /**
   * Applies edits below a field. A missing object is created only if an edit puts something in it.
   */
  private @Nullable BsonValue editInside(
      @Nullable BsonValue current, List<FieldEdit> edits, int depth) {
    FieldPath path = edits.get(0).path();
    if (PathPart.isWildcard(path.part(depth))) {
      if (!(current instanceof BsonArray items)) {
        throw UpdateErrors.inapplicable(
            "'%s' needs an array at '%s', but the document has %s. Filter such documents out."
                .formatted(
                    path,
                    prefix(path, depth),
                    current == null ? "nothing" : UpdateErrors.shown(current)));
      }
      editItems(items, edits, depth);
      return items;
    }
    BsonValue container = current == null ? new BsonDocument() : current;
    editFields(container, edits, depth);
    return current == null && container.asDocument().isEmpty() ? null : container;
  }

  private PathPart partOf(FieldPath path, int depth) {
    if (!PathPart.isMatched(path.part(depth))) return PathPart.of(path, depth);
    if (matched.isPresent()) return PathPart.at(matched.getAsInt());
    throw UpdateErrors.inapplicable(
        "The filter matched no item for the '$' in '%s'. Put a condition on that array in it."
            .formatted(path));
  }

  private void write(long bytes) {
    writtenBytes += bytes;
    if (writtenBytes > MAX_WRITTEN_BYTES) throw UpdateErrors.tooLarge();
    deadline.spend(bytes);
  }

  private void count(int edits) {
    deadline.spend((long) DEADLINE_STEPS_PER_EDIT * edits);
    steps += edits;
    if (steps > MAX_STEPS) {
      throw new Refusal(
          ErrorCode.TOO_COSTLY,
          "The update visits more than %d fields of one document. Split it into smaller updates."
              .formatted(MAX_STEPS));
    }
  }

  /** Whether both paths continue at this depth, either both with a wildcard or both without. */
  private static boolean goOnAlike(FieldPath one, FieldPath other, int depth) {
    return depth < one.length()
        && depth < other.length()
        && PathPart.isWildcard(one.part(depth)) == PathPart.isWildcard(other.part(depth));
  }

  private static String prefix(FieldPath path, int depth) {
    return String.join(".", path.parts().subList(0, depth));
  }
}
