package dev.sheaf.engine.aggregate.stage;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.group.Aggregation;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.DeadlineCheck;
import dev.sheaf.engine.projection.Projection;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** A parsed stage. It is immutable and safe for many threads. */
public sealed interface Stage
    permits Stage.Transform,
        Stage.Sort,
        Stage.Shuffle,
        Stage.Limit,
        Stage.Skip,
        Stage.Group,
        Stage.Facet,
        Stage.Union,
        Stage.Sequential,
        Stage.Narrow,
        JoinStage,
        PlannedJoin,
        GraphStage {
  /** Whether the stage handles each row on its own, so that any shard can run it. */
  default boolean isPerDocument() {
    return true;
  }

  /** Whether the stage leaves the value at this path unchanged. */
  default boolean preserves(FieldPath path) {
    return true;
  }

  /**
   * A stage that makes documents of one document, and keeps their order. Besides its vector form it
   * has one on rows, for documents that are needed whole anyway, as an answer's and a view's are.
   */
  sealed interface Transform extends Stage {
    /** Nothing is read until the result is. */
    RowStream<PipelineRow> apply(RowStream<PipelineRow> rows, Deadline deadline);

    /**
     * True if it has no vector form. That works a value out wherever it is read, which a random one
     * cannot be.
     */
    default boolean needsRows() {
      if (this instanceof Reshape reshape) {
        return reshape.projection().expressions().stream().anyMatch(Expression::isRandom);
      }
      return this instanceof Redact
          || (this instanceof ReplaceRoot replace && replace.expression().isRandom());
    }

    static RowStream<PipelineRow> applyAll(
        List<Transform> stages, RowStream<PipelineRow> rows, Deadline deadline) {
      RowStream<PipelineRow> result = rows;
      for (Transform stage : stages) result = stage.apply(result, deadline);
      return result;
    }
  }

  /**
   * One part of a {@code $match}, as it was written and parsed. Parts move through a pipeline
   * apart.
   */
  record MatchClause(BsonDocument spec, Filter filter) {}

  record Match(List<MatchClause> clauses) implements Transform {
    /** The text of its whole filter. */
    public BsonDocument spec() {
      return clauses.isEmpty()
          ? new BsonDocument()
          : new BsonDocument(
              "$and", new BsonArray(clauses.stream().map(MatchClause::spec).toList()));
    }

    public Filter filter() {
      return Filter.allOf(clauses.stream().map(MatchClause::filter).toList());
    }

    @Override
    public RowStream<PipelineRow> apply(RowStream<PipelineRow> rows, Deadline deadline) {
      FilterMatcher matcher = filter().matcher(deadline);
      DeadlineCheck deadlineCheck = new DeadlineCheck(deadline);
      return () -> {
        for (PipelineRow row = rows.next(); row != null; row = rows.next()) {
          deadlineCheck.step();
          if (matcher.matches(row.document())) return row;
        }
        return null;
      };
    }
  }

  /** {@code $project}, {@code $addFields}, {@code $set} or {@code $unset}. */
  record Reshape(String name, BsonValue spec, Projection projection) implements Transform {
    public static Reshape parse(String name, BsonValue spec, Collation collation) {
      Projection projection =
          switch (name) {
            case "$project" -> Projection.forProjectStage(spec.asDocument(), collation);
            case "$unset" -> Projection.forUnset(spec);
            default -> Projection.forAddFields(spec.asDocument(), collation);
          };
      return new Reshape(name, spec, projection);
    }

    @Override
    public RowStream<PipelineRow> apply(RowStream<PipelineRow> rows, Deadline deadline) {
      return rows.map(row -> row.with(projection.apply(row.document(), deadline)));
    }

    @Override
    public boolean preserves(FieldPath path) {
      return projection.preserves(path);
    }
  }

  /** {@code $replaceRoot} or {@code $replaceWith}. {@code spec} is that of the expression. */
  record ReplaceRoot(String name, BsonValue spec, Expression expression) implements Transform {
    public static ReplaceRoot parse(String name, BsonValue spec, Collation collation) {
      return new ReplaceRoot(name, spec, Expression.parse(spec, collation));
    }

    @Override
    public RowStream<PipelineRow> apply(RowStream<PipelineRow> rows, Deadline deadline) {
      return rows.map(row -> row.with(apply(row.document(), deadline)));
    }

    public BsonDocument apply(BsonDocument document, Deadline deadline) {
      BsonValue root = expression.evaluate(document, deadline);
      if (root instanceof BsonDocument object) return object;
      throw notAnObject(root);
    }

    @Override
    public boolean preserves(FieldPath path) {
      return false;
    }

    public Refusal notAnObject(@Nullable BsonValue root) {
      return new Refusal(
              ErrorCode.WRONG_TYPE,
              "%s needs an object, but for one document it got %s. Match such documents out, or use $ifNull."
                  .formatted(name, root == null ? "a missing value" : Excerpt.of(root)))
          .because(Flaw.WRONG_TYPE)
          .within(name);
    }
  }

  /**
   * @param preservesEmpty whether a row passes when the path is missing, null or an empty array
   */
  record Unwind(FieldPath path, boolean preservesEmpty, @Nullable FieldPath indexPath)
      implements Transform {
    @Override
    public RowStream<PipelineRow> apply(RowStream<PipelineRow> rows, Deadline deadline) {
      DeadlineCheck deadlineCheck = new DeadlineCheck(deadline);
      KeyBuilder positions = new KeyBuilder();
      return rows.flatMap(
          row ->
              new UnwoundDocument(this, row.document())
                  .rows(row.position(), positions, deadlineCheck));
    }

    @Override
    public boolean preserves(FieldPath other) {
      String field = other.part(0);
      return !field.equals(path.part(0)) && (indexPath == null || !field.equals(indexPath.part(0)));
    }
  }

  /**
   * Gives rows new positions. They are sorted only where something needs them in order, so a sort
   * before a limit holds only the winners, and a sort before a group holds nothing.
   *
   * @param reversesTies whether rows that tie come in the reverse of their earlier order
   */
  record Sort(SortOrder order, boolean reversesTies) implements Stage {}

  /** Puts rows in a random order, of which {@code $sample} takes the start. */
  record Shuffle() implements Stage {}

  record Limit(long count) implements Stage {
    @Override
    public boolean isPerDocument() {
      return false;
    }
  }

  record Skip(long count) implements Stage {
    @Override
    public boolean isPerDocument() {
      return false;
    }
  }

  /**
   * {@code $group}, or a shorthand for one. A group's position is its {@code _id}.
   *
   * @param spec the argument of the stage that the aggregation names
   * @param counted the {@code $addToSet} outputs that give only the sizes of their sets
   */
  record Group(BsonValue spec, Aggregation aggregation, List<String> counted) implements Stage {
    public Group counting(List<String> sets) {
      return new Group(spec, aggregation.counting(sets), sets);
    }

    @Override
    public boolean isPerDocument() {
      return false;
    }

    @Override
    public boolean preserves(FieldPath path) {
      return false;
    }
  }

  /** {@code $facet}: one document, with the results of several pipelines over the same rows. */
  record Facet(Map<String, List<Stage>> branches) implements Stage {
    @Override
    public boolean isPerDocument() {
      return false;
    }

    @Override
    public boolean preserves(FieldPath path) {
      return false;
    }
  }

  /**
   * {@code $redact}: keeps or drops each object of a document, from the top down, by an expression
   * on that object.
   */
  record Redact(BsonValue spec, Expression expression) implements Transform {
    private static final Variables VERDICTS =
        Variables.NONE
            .with("DESCEND", new BsonString("descend"))
            .with("PRUNE", new BsonString("prune"))
            .with("KEEP", new BsonString("keep"));

    /**
     * The expression's paths are those of the object at hand, while {@code $$ROOT} stays the
     * document.
     */
    public static Redact parse(BsonValue spec, Collation collation) {
      return new Redact(spec, Expression.parseWithin(VERDICTS.inExpression(spec), collation));
    }

    @Override
    public RowStream<PipelineRow> apply(RowStream<PipelineRow> rows, Deadline deadline) {
      return rows.flatMap(
          row ->
              redacted(row.document(), row.document(), deadline) instanceof BsonDocument kept
                  ? RowStream.of(List.of(row.with(kept)))
                  : () -> null);
    }

    @Override
    public boolean preserves(FieldPath path) {
      return false;
    }

    private @Nullable BsonValue redacted(BsonValue value, BsonDocument root, Deadline deadline) {
      if (value instanceof BsonArray items) {
        return new BsonArray(
            items.stream()
                .map(item -> redacted(item, root, deadline))
                .filter(Objects::nonNull)
                .toList());
      }
      if (!(value instanceof BsonDocument object)) return value;
      deadline.spend(Deadline.FREE_STEPS);
      BsonValue verdict = expression.evaluateWithin(object, root, deadline);
      String word = verdict instanceof BsonString text ? text.getValue() : "";
      if (word.equals("keep") || word.equals("prune")) return word.equals("keep") ? object : null;
      if (!word.equals("descend")) {
        throw new Refusal(
                ErrorCode.WRONG_TYPE,
                "$redact needs $$KEEP, $$PRUNE or $$DESCEND, but its expression gave %s."
                    .formatted(verdict == null ? "nothing" : Excerpt.of(verdict)))
            .within("$redact");
      }
      BsonDocument kept = new BsonDocument();
      Documents.forEach(
          object,
          (name, member) -> {
            BsonValue left = redacted(member, root, deadline);
            if (left != null) kept.put(name, left);
          });
      return kept;
    }
  }

  /**
   * {@code $unionWith}. The plan runs the stages after it on both inputs, up to the next exchange.
   */
  record Union(ForeignRows foreign) implements Stage {
    @Override
    public boolean isPerDocument() {
      return false;
    }
  }

  /** Marks rows as those of a union's first input or its second, which orders them so. */
  record UnionInput(int number) implements Transform {
    @Override
    public RowStream<PipelineRow> apply(RowStream<PipelineRow> rows, Deadline deadline) {
      return rows.map(
          row ->
              new PipelineRow(
                  new KeyBuilder().put(number).bytes(row.position()).build(), row.document()));
    }
  }

  /** A stage that runs on the router, over all rows in their order. */
  record Sequential(String name, BsonValue spec, RowSequence sequence) implements Stage {
    @Override
    public boolean isPerDocument() {
      return false;
    }

    @Override
    public boolean preserves(FieldPath path) {
      return false;
    }
  }

  /**
   * Says that nothing later reads any but these top-level fields, so that documents can be built
   * from their columns alone.
   */
  record Narrow(List<String> fields) implements Stage {}
}
