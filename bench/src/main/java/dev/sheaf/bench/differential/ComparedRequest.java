package dev.sheaf.bench.differential;

import dev.sheaf.bench.client.Likeness;
import dev.sheaf.bench.differential.CaseOutcome.Answered;
import dev.sheaf.bench.differential.CaseOutcome.TurnedDown;
import dev.sheaf.bench.differential.Difference.Symptom;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** One request that was sent to both engines, and what each made of it. */
final class ComparedRequest {
  private static final int CHARACTERS_SHOWN = 600;

  /** How much MongoDB had to say. An empty answer or a refusal proves less than a full one. */
  enum Yield {
    FULL,
    EMPTY,
    REFUSED
  }

  private final Twin sheaf;
  private final Oracle oracle;
  private final String collection;
  private final CaseKind kind;
  private final BsonDocument request;
  private final CaseOutcome<Expected> expected;
  private final CaseOutcome<List<BsonValue>> actual;

  ComparedRequest(
      Twin sheaf, Oracle oracle, String collection, CaseKind kind, BsonDocument request) {
    this.sheaf = sheaf;
    this.oracle = oracle;
    this.collection = collection;
    this.kind = kind;
    this.request = request;
    expected = CaseOutcome.of(() -> oracle.expect(collection, kind, request));
    actual = CaseOutcome.of(() -> sheaf.send(collection, kind.route, request));
  }

  boolean metDuplicateKey() {
    return expected.isDuplicateKey() || actual.isDuplicateKey();
  }

  Yield yieldOfMongoDb() {
    if (!(expected instanceof Answered<Expected> right)) return Yield.REFUSED;
    boolean empty = right.value().oneRightAnswer().stream().allMatch(this::countsNothing);
    return empty && kind != CaseKind.OUTPUT ? Yield.EMPTY : Yield.FULL;
  }

  /**
   * @param byName whether the fields of an object may come in any order
   */
  Optional<Difference> difference(boolean byName) {
    if (expected instanceof Answered<Expected> right) {
      if (actual instanceof Answered<List<BsonValue>> answer) {
        return compare(right.value(), answer.value(), byName);
      }
      List<BsonValue> wanted = right.value().oneRightAnswer();
      if (reasonOf(actual).contains("invalid_operand")
          && Leeway.mayRefuse(kind, request, wanted, this::sheafRefuses)) {
        return Optional.empty();
      }
      return differ(Symptom.REFUSED, reasonOf(actual) + "\n  MongoDB: " + show(wanted));
    }
    if (actual instanceof Answered<List<BsonValue>> answer
        && !Leeway.mayAnswer(reasonOf(expected))) {
      return differ(Symptom.ACCEPTED, reasonOf(expected) + "\n  Sheaf: " + show(answer.value()));
    }
    return Optional.empty();
  }

  private Optional<Difference> compare(Expected right, List<BsonValue> answer, boolean byName) {
    UnaryOperator<BsonValue> fold = folding(right, answer);
    UnaryOperator<BsonValue> form =
        value -> Forms.withSortedBags(fold.apply(byName ? Forms.byName(value) : value));
    Expected wanted = right.in(form);
    List<BsonValue> given = answer.stream().map(form).toList();
    return wanted
        .faultOf(given, Leeway.likenessOf(kind, request))
        .flatMap(fault -> differ(Symptom.ANSWER, fault + contrast(wanted.oneRightAnswer(), given)));
  }

  private UnaryOperator<BsonValue> folding(Expected right, List<BsonValue> answer) {
    if (!Leeway.mayPickAmongEqualStrings(kind, request)) return UnaryOperator.identity();
    List<BsonValue> both = new ArrayList<>(answer);
    both.addAll(right.oneRightAnswer());
    return oracle.folding(both, request.getDocument("collation"));
  }

  private boolean sheafRefuses(BsonDocument other) {
    return CaseOutcome.of(() -> sheaf.send(collection, kind.route, other)) instanceof TurnedDown;
  }

  private boolean countsNothing(BsonValue value) {
    return switch (kind) {
      case COUNT, DELETE -> value.asNumber().intValue() == 0;
      case UPDATE ->
          value.asDocument().isNull("upsertedId")
              && value.asDocument().getNumber("matched").intValue() == 0;
      case BULK ->
          value.asDocument().values().stream()
              .noneMatch(count -> count.isNumber() && count.asNumber().intValue() > 0);
      default -> false;
    };
  }

  /** Leaves out the values that both have, unless they differ only in order. */
  private static String contrast(List<BsonValue> mongoDb, List<BsonValue> sheaf) {
    List<BsonValue> missing = without(mongoDb, sheaf);
    List<BsonValue> extra = without(sheaf, mongoDb);
    return missing.isEmpty() && extra.isEmpty()
        ? "\n  MongoDB: %s\n  Sheaf: %s".formatted(show(mongoDb), show(sheaf))
        : "\n  Only MongoDB: %s\n  Only Sheaf: %s".formatted(show(missing), show(extra));
  }

  private static List<BsonValue> without(List<BsonValue> values, List<BsonValue> others) {
    return values.stream()
        .filter(value -> others.stream().noneMatch(other -> Likeness.STRICT.same(value, other)))
        .toList();
  }

  private static String reasonOf(CaseOutcome<?> outcome) {
    return cut(String.valueOf(((TurnedDown<?>) outcome).refusal().getMessage()));
  }

  private static String show(List<BsonValue> values) {
    return cut(Case.show(new BsonArray(values)));
  }

  private static String cut(String text) {
    return text.length() > CHARACTERS_SHOWN ? text.substring(0, CHARACTERS_SHOWN) + "..." : text;
  }

  private static Optional<Difference> differ(Symptom symptom, String detail) {
    return Optional.of(new Difference(symptom, detail));
  }
}
