package dev.sheaf.engine.projection;

import dev.sheaf.engine.expression.EvaluationScope;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.FieldPath;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** A parsed projection. It is immutable and safe for many threads. */
public final class Projection {
  private static final int BYTES_PER_STEP = 16;
  private static final int STEPS_PER_MEMBER = 4;

  private final FieldRule.Branch root;
  private final boolean keepsOthers;
  private final @Nullable Positional positional;
  private final boolean onlySelects;
  private final boolean computes;

  Projection(FieldRule.Branch root, boolean keepsOthers, @Nullable Positional positional) {
    this.root = root;
    this.keepsOthers = keepsOthers;
    this.positional = positional;
    this.onlySelects = root.leaves().allMatch(FieldRule.Select.class::isInstance);
    this.computes = root.computes();
  }

  /** The filter gives the position for {@code "a.$"}. An empty projection changes nothing. */
  public static Projection forFind(BsonDocument spec, Filter filter, Collation collation) {
    return ProjectionParser.find(spec, filter, collation);
  }

  public static Projection forProjectStage(BsonDocument spec, Collation collation) {
    return ProjectionParser.project(spec, collation);
  }

  /** For {@code $addFields} and {@code $set}. */
  public static Projection forAddFields(BsonDocument spec, Collation collation) {
    return ProjectionParser.addFields(spec, collation);
  }

  /** {@code spec} is a path or an array of them. */
  public static Projection forUnset(BsonValue spec) {
    return ProjectionParser.unset(spec);
  }

  /** The result may share parts with the document, and must not be changed. */
  public BsonDocument apply(BsonDocument document, Deadline deadline) {
    BsonDocument projected = reshape(document, deadline);
    return positional == null ? projected : positional.narrow(projected, document, deadline);
  }

  /** Whether the projection leaves the path unchanged, as far as a filter or a sort can see. */
  public boolean preserves(FieldPath path) {
    FieldRule rule = root.child(path.part(0));
    if (rule == null) return keepsOthers;
    // A nested rule may change the arrays on its path, so only whole top-level fields count.
    return rule instanceof FieldRule.Select && !keepsOthers && positional == null;
  }

  /**
   * What becomes of a field. Only for a stage's projection, which has none of a find's operators.
   */
  public FieldFate fateOf(String name) {
    FieldRule rule = root.child(name);
    if (rule instanceof FieldRule.Compute compute) {
      return new FieldFate.ComputedField(compute.expression());
    }
    if (rule instanceof FieldRule.Branch inner) {
      return new FieldFate.NestedField(new Projection(inner, keepsOthers, null));
    }
    return keepsOthers == (rule == null) ? FieldFate.Untouched.KEPT : FieldFate.Untouched.DROPPED;
  }

  /** What a projection makes of one field. */
  public sealed interface FieldFate {
    enum Untouched implements FieldFate {
      KEPT,
      DROPPED
    }

    record ComputedField(Expression expression) implements FieldFate {}

    /** The field's own fields are projected. Expressions there still read the whole document. */
    record NestedField(Projection inner) implements FieldFate {}
  }

  /** The expressions that it computes, at any depth. */
  public List<Expression> expressions() {
    return root.leaves()
        .flatMap(
            leaf ->
                leaf instanceof FieldRule.Compute compute
                    ? Stream.of(compute.expression())
                    : Stream.empty())
        .toList();
  }

  /** Whether the fields that it does not name stay. */
  public boolean keepsOthers() {
    return keepsOthers;
  }

  /** The paths that it includes, excludes or computes. */
  public List<FieldPath> paths() {
    return root.leaves().map(FieldRule.Leaf::path).toList();
  }

  /** What a nested projection that computes nothing makes of its field. Null is a missing value. */
  public @Nullable BsonValue applyWithin(@Nullable BsonValue field, Deadline deadline) {
    if (field == null) return null;
    return new Reshaper(keepsOthers, new EvaluationScope(new BsonDocument(), deadline), deadline)
        .nested(root, field);
  }

  private BsonDocument reshape(BsonDocument document, Deadline deadline) {
    if (keepsOthers && root.isEmpty()) return document;
    // Even a projection that names one field goes through them all.
    int steps =
        document instanceof RawBsonDocument raw
            ? raw.getByteLength() / BYTES_PER_STEP
            : document.size() * STEPS_PER_MEMBER;
    if (steps >= Deadline.FREE_STEPS) deadline.spend(steps);
    if (onlySelects && document instanceof RawBsonDocument raw) {
      return RawSelector.select(raw, root, keepsOthers);
    }
    EvaluationScope scope = new EvaluationScope(document, deadline);
    BsonDocument result = new Reshaper(keepsOthers, scope, deadline).document(root, document);
    if (computes) scope.checkResult(result);
    return result;
  }
}
