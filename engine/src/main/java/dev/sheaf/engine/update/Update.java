package dev.sheaf.engine.update;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.value.Values;
import java.util.Arrays;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * A parsed update. Its result depends only on the document and the time that it is given, so every
 * copy of a shard reaches the same one. It is for one thread.
 */
public final class Update {
  private static final String ID = "_id";

  private final UpdateForm change;
  private final Filter filter;

  private Update(UpdateForm change, Filter filter) {
    this.change = change;
    this.filter = filter;
  }

  /**
   * {@code update} is an object of operators, a replacement, or an array of stages. The filter
   * gives the position for {@code "a.$"}, and the fields that an upsert starts from.
   *
   * @param arrayFilters the conditions that paths such as {@code "a.$[x]"} name
   * @param deadline bounds the conditions and expressions of all its applications together
   */
  public static Update parse(
      BsonValue update,
      Filter filter,
      List<BsonValue> arrayFilters,
      Collation collation,
      Deadline deadline) {
    if (update instanceof BsonDocument spec && !spec.isEmpty() && isOperator(spec.getFirstKey())) {
      return new Update(EditParser.parse(spec, filter, arrayFilters, collation, deadline), filter);
    }
    if (!arrayFilters.isEmpty()) {
      throw UpdateErrors.invalid("arrayFilters go only with update operators. Leave them out.");
    }
    if (update instanceof BsonArray stages) {
      return new Update(PipelineUpdate.parse(stages, collation, deadline), filter);
    }
    if (update instanceof BsonDocument spec) {
      return new Update(ReplacementUpdate.parse(spec), filter);
    }
    throw UpdateErrors.invalid(
        "An update is an object of operators, a replacement or an array of stages, but got %s."
            .formatted(Excerpt.of(update)));
  }

  /** Refuses a replacement that is asked of many documents. */
  public void checkFor(boolean multi) {
    if (multi && isReplacement()) {
      throw UpdateErrors.invalid(
          "A replacement is for one document. Leave out 'multi', or use $set.");
    }
  }

  public boolean isReplacement() {
    return change instanceof ReplacementUpdate;
  }

  /**
   * The document after the update, or the very same array if nothing in it changes.
   *
   * @param document BSON that the filter matches
   * @param now epoch milliseconds, for {@code $currentDate}
   */
  public byte[] apply(byte[] document, long now) {
    byte[] updated = finish(document, change.apply(document, now, false));
    return Arrays.equals(updated, document) ? document : updated;
  }

  /**
   * The document to insert when nothing matched. It has an {@code _id} only if the filter or the
   * update gives one, and still needs the checks of any insert.
   */
  public byte[] upsert(long now) {
    List<Filter.Equality> given =
        filter.givenValues().stream()
            .filter(equality -> !isReplacement() || equality.path().startsWith(FieldPath.ID))
            .toList();
    byte[] seed = Documents.bytesOf(OperatorUpdate.documentOf(given));
    return finish(seed, change.apply(seed, now, true));
  }

  static boolean isOperator(String name) {
    return name.startsWith("$");
  }

  private byte[] finish(byte[] before, BsonDocument after) {
    BsonValue oldId = Documents.member(new RawBsonDocument(before), FieldPath.ID, 0);
    BsonValue newId = after.get(ID, change.impliesId() ? oldId : null);
    checkSameId(oldId, newId);
    BsonDocument idFirst = newId == null ? new BsonDocument() : new BsonDocument(ID, newId);
    Documents.forEach(after, idFirst::put);
    byte[] bson = Documents.bytesOf(idFirst);
    if (bson.length > Documents.MAX_BYTES) throw UpdateErrors.tooLarge();
    if (RawBson.depthOf(bson, 0) > Documents.MAX_DEPTH) {
      throw new Refusal(
          ErrorCode.TOO_DEEP,
          "The update would make a document more than %d levels deep. Nest it less."
              .formatted(Documents.MAX_DEPTH));
    }
    return bson;
  }

  private static void checkSameId(@Nullable BsonValue before, @Nullable BsonValue after) {
    if (before == null || (after != null && Values.equal(before, after))) return;
    throw new Refusal(
        ErrorCode.IMMUTABLE_FIELD,
        "The update would change the _id %s. Insert a new document and delete this one instead."
            .formatted(Excerpt.of(before)));
  }

  /** One of the three forms that an update takes. */
  sealed interface UpdateForm permits OperatorUpdate, ReplacementUpdate, PipelineUpdate {
    /** The new document. It may share parts with the update, and so must not be altered. */
    BsonDocument apply(byte[] document, long now, boolean inserting);

    /** Whether a result without {@code _id} keeps the old one, rather than removing it. */
    boolean impliesId();
  }

  /** A whole new document under the same {@code _id}. */
  record ReplacementUpdate(BsonDocument replacement) implements UpdateForm {
    static ReplacementUpdate parse(BsonDocument spec) {
      BsonDocument replacement = Documents.shallowCopy(spec);
      for (String name : replacement.keySet()) {
        if (Update.isOperator(name)) throw UpdateErrors.mixed(name, replacement.getFirstKey());
      }
      return new ReplacementUpdate(replacement);
    }

    @Override
    public BsonDocument apply(byte[] document, long now, boolean inserting) {
      return replacement;
    }

    @Override
    public boolean impliesId() {
      return true;
    }
  }
}
