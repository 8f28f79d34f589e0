package dev.sheaf.bench.differential;

import dev.sheaf.bench.client.Likeness;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** The documented differences from MongoDB that the grammars cannot steer clear of. */
final class Leeway {
  private static final Set<String> FIELD_SETTERS =
      Set.of("$addFields", "$set", "$project", "$unset", "$unwind", "$replaceWith", "$replaceRoot");

  private static final Pattern BRANCH = Pattern.compile("\\$(cond|ifNull|switch|map|filter)");
  private static final Pattern POWER = Pattern.compile("\\$(pow|log)");
  private static final Pattern PICK = Pattern.compile("\\$(set[UID]|min|max|sortArray)");

  private Leeway() {}

  /** MongoDB evaluates constants ahead, even in a branch that no document takes. */
  static boolean mayAnswer(String mongoDbReason) {
    return mongoDbReason.contains("Failed to optimize");
  }

  /**
   * Sheaf checks some constants ahead, even in a branch that no document takes.
   *
   * @param sheafRefuses tries a request
   */
  static boolean mayRefuse(
      CaseKind kind,
      BsonDocument request,
      List<BsonValue> mongoDbAnswer,
      Predicate<BsonDocument> sheafRefuses) {
    if (kind != CaseKind.EXPRESSION) return false;
    if (!mongoDbAnswer.isEmpty() && !BRANCH.matcher(request.toJson()).find()) return false;
    BsonDocument onNoDocument = request.clone();
    onNoDocument.getArray("pipeline").set(0, BsonDocument.parse("{$match: {_id: {$in: []}}}"));
    return sheafRefuses.test(onNoDocument);
  }

  /** In MongoDB, a field that one stage removes and another sets may return to its old place. */
  static boolean mayReorderFields(CaseKind kind, BsonDocument request) {
    BsonValue stages = request.get(request.containsKey("update") ? "update" : "pipeline");
    return kind != CaseKind.EXPRESSION
        && stages instanceof BsonArray array
        && array.stream().filter(Leeway::setsFields).count() > 1;
  }

  /** The trailing zeros of a decimal's power or logarithm may differ. */
  static Likeness likenessOf(CaseKind kind, BsonDocument request) {
    return POWER.matcher(request.toJson()).find() ? Likeness.GATHERED : kind.likeness;
  }

  /**
   * MongoDB puts the fields that an upsert takes from its filter in no fixed order, and promises
   * none for those that {@code $merge} adds.
   */
  static boolean mayStoreInAnyOrder(CaseKind kind, BsonDocument request, boolean grew) {
    return kind == CaseKind.BULK || merges(request) || (grew && request.containsKey("upsert"));
  }

  static boolean merges(BsonDocument request) {
    return request.getArray("pipeline", new BsonArray()).stream()
        .anyMatch(stage -> stage.asDocument().containsKey("$merge"));
  }

  /** Under a collation, any of several equal strings may stand for a group, an extreme or a set. */
  static boolean mayPickAmongEqualStrings(CaseKind kind, BsonDocument request) {
    return request.containsKey("collation")
        && (kind.likeness == Likeness.GATHERED
            || (kind == CaseKind.EXPRESSION && PICK.matcher(request.toJson()).find()));
  }

  private static boolean setsFields(BsonValue stage) {
    return FIELD_SETTERS.contains(stage.asDocument().getFirstKey());
  }
}
