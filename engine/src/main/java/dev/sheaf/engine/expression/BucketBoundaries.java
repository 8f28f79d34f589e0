package dev.sheaf.engine.expression;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Values;
import java.util.Collections;
import java.util.List;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * The ranges of a {@code $bucket}, each from one boundary up to the next and named by the first.
 *
 * @param otherwise the bucket for values outside them, if there is one
 */
public record BucketBoundaries(
    Expression value,
    List<BsonValue> boundaries,
    @Nullable BsonValue otherwise,
    Collation collation)
    implements Evaluator {
  public BucketBoundaries {
    if (boundaries.size() < 2) {
      throw invalid(Flaw.WRONG_COUNT, "$bucket needs at least two boundaries.");
    }
    for (int i = 1; i < boundaries.size(); i++) {
      BsonValue lower = boundaries.get(i - 1);
      BsonValue upper = boundaries.get(i);
      if (Values.rankOf(lower) != Values.rankOf(upper) || collation.compare(lower, upper) >= 0) {
        throw invalid(
            Values.rankOf(lower) != Values.rankOf(upper) ? Flaw.CONFLICT : Flaw.UNSORTED,
            "The boundaries of $bucket must be of one type and ascend, but %s follows %s."
                .formatted(Excerpt.of(upper), Excerpt.of(lower)));
      }
    }
    if (otherwise != null && rangeOf(otherwise, boundaries, collation) >= 0) {
      throw invalid(
          Flaw.OUT_OF_RANGE,
          "The default of $bucket must lie outside its boundaries, but it is %s."
              .formatted(Excerpt.of(otherwise)));
    }
  }

  /** The expression that gives the bucket. {@code spec} is the stage's argument. */
  public Expression asCall(BsonValue spec) {
    Expression.CallSource source =
        new Expression.CallSource(
            spec,
            0,
            0,
            others -> new BucketBoundaries(others.get(0), boundaries, otherwise, collation));
    return new Expression.OperatorCall("$bucket", List.of(value), this, source, collation);
  }

  @Override
  public BsonValue evaluate(EvaluationScope scope) {
    BsonValue found = value.evaluate(scope);
    int range = found == null ? -1 : rangeOf(found, boundaries, collation);
    if (range >= 0) return boundaries.get(range);
    if (otherwise != null) return otherwise;
    throw new Refusal(
        ErrorCode.NO_BUCKET,
        "$bucket has no bucket for %s. Widen its boundaries, or give it a default."
            .formatted(found == null ? "a missing value" : Excerpt.of(found)));
  }

  /** The index of the range's lower boundary, or -1. */
  private static int rangeOf(BsonValue value, List<BsonValue> boundaries, Collation collation) {
    int found = Collections.binarySearch(boundaries, value, collation::compare);
    int lower = found >= 0 ? found : ~found - 1;
    return lower < boundaries.size() - 1 ? lower : -1;
  }

  private static Refusal invalid(Flaw flaw, String detail) {
    return new Refusal(ErrorCode.INVALID_STAGE, detail).because(flaw);
  }
}
