package dev.sheaf.engine.update;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.EvaluationScope;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.projection.Projection;
import dev.sheaf.engine.update.Update.UpdateForm;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import java.util.List;
import java.util.function.UnaryOperator;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/** An update written as a pipeline, whose expressions can read the document. */
record PipelineUpdate(List<UpdateStage> stages) implements UpdateForm {

  /** Each stage may copy the whole document, and a shard serves no other write meanwhile. */
  private static final int MAX_STAGES = 50;

  @FunctionalInterface
  interface UpdateStage {
    BsonDocument apply(BsonDocument document, long now);
  }

  static PipelineUpdate parse(BsonArray specs, Collation collation, Deadline deadline) {
    if (specs.size() > MAX_STAGES) {
      throw UpdateErrors.invalid(
          "An update has more than %d stages. Use fewer.".formatted(MAX_STAGES));
    }
    return new PipelineUpdate(
        specs.stream().map(spec -> timed(spec, collation, deadline)).toList());
  }

  @Override
  public BsonDocument apply(byte[] document, long now, boolean inserting) {
    BsonDocument result = new RawBsonDocument(document);
    for (UpdateStage stage : stages) result = stage.apply(result, now);
    return result;
  }

  @Override
  public boolean impliesId() {
    return true;
  }

  /**
   * Expressions have no clock, so a stage that uses {@code $$NOW} is reparsed with the time filled
   * in.
   */
  private static UpdateStage timed(BsonValue spec, Collation collation, Deadline deadline) {
    BsonValue atEpoch = withTime(spec, 0);
    UnaryOperator<BsonDocument> checked = stage(atEpoch, collation, deadline);
    if (atEpoch.equals(spec)) return (document, now) -> checked.apply(document);
    return (document, now) -> stage(withTime(spec, now), collation, deadline).apply(document);
  }

  private static BsonValue withTime(BsonValue spec, long now) {
    return Variables.at(now).inExpression(spec);
  }

  private static UnaryOperator<BsonDocument> stage(
      BsonValue spec, Collation collation, Deadline deadline) {
    if (!(spec instanceof BsonDocument stage) || stage.size() != 1) {
      throw UpdateErrors.invalid(
          "A stage of an update is an object with one field, but got %s."
              .formatted(Excerpt.of(spec)));
    }
    String name = stage.getFirstKey();
    BsonValue argument = Documents.shallowCopy(stage).values().iterator().next();
    return switch (name) {
      case "$set", "$addFields" ->
          reshape(
              Projection.forAddFields(UpdateErrors.object(name, argument), collation), deadline);
      case "$project" ->
          reshape(
              Projection.forProjectStage(UpdateErrors.object(name, argument), collation), deadline);
      case "$unset" -> reshape(Projection.forUnset(argument), deadline);
      case "$replaceWith" -> replace(name, argument, collation, deadline);
      case "$replaceRoot" -> {
        Members members = Members.of(name, argument, "newRoot");
        yield replace(
            name,
            members.value("newRoot").orElseThrow(() -> members.missing("newRoot")),
            collation,
            deadline);
      }
      default ->
          throw new Refusal(
                  ErrorCode.UNKNOWN_OPERATOR,
                  ("An update cannot have the stage %s. Use $set, $addFields, $unset, $project,"
                          + " $replaceRoot or $replaceWith.")
                      .formatted(name))
              .because(Flaw.MISPLACED)
              .at("update stage");
    };
  }

  private static UnaryOperator<BsonDocument> reshape(Projection projection, Deadline deadline) {
    return document -> projection.apply(document, deadline);
  }

  private static UnaryOperator<BsonDocument> replace(
      String name, BsonValue spec, Collation collation, Deadline deadline) {
    Expression root = Expression.parse(spec, collation);
    return document -> {
      BsonValue value = new EvaluationScope(document, deadline).keep(root);
      if (value instanceof BsonDocument replacement) return replacement;
      throw UpdateErrors.invalid(
          "%s needs an object, but its expression gave %s."
              .formatted(name, value == null ? "nothing" : Excerpt.of(value)));
    };
  }
}
