package dev.sheaf.engine.update;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.Scope;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.projection.Projection;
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
record Stages(List<UnaryOperator<BsonDocument>> stages) implements Change {
  /** Each stage has its own bound on work, and a shard serves no other write meanwhile. */
  private static final int MAX_STAGES = 50;

  static Stages parse(BsonArray specs) {
    if (specs.size() > MAX_STAGES) {
      throw Refusals.invalid("An update has more than %d stages. Use fewer.".formatted(MAX_STAGES));
    }
    return new Stages(specs.stream().map(Stages::stage).toList());
  }

  @Override
  public BsonDocument apply(byte[] document, long now, boolean inserting) {
    BsonDocument result = new RawBsonDocument(document);
    for (UnaryOperator<BsonDocument> stage : stages) result = stage.apply(result);
    return result;
  }

  @Override
  public boolean impliesId() {
    return true;
  }

  private static UnaryOperator<BsonDocument> stage(BsonValue spec) {
    if (!(spec instanceof BsonDocument stage) || stage.size() != 1) {
      throw Refusals.invalid(
          "A stage of an update is an object with one field, but got %s."
              .formatted(Excerpt.of(spec)));
    }
    String name = stage.getFirstKey();
    BsonValue argument = Documents.shallowCopy(stage).values().iterator().next();
    return switch (name) {
      case "$set", "$addFields" ->
          reshape(Projection.forAddFields(Refusals.object(name, argument)));
      case "$project" -> reshape(Projection.forProjectStage(Refusals.object(name, argument)));
      case "$unset" -> reshape(Projection.forUnset(argument));
      case "$replaceWith" -> replace(name, argument);
      case "$replaceRoot" -> {
        Members members = Members.of(name, argument, "newRoot");
        yield replace(name, members.value("newRoot").orElseThrow(() -> members.missing("newRoot")));
      }
      default ->
          throw Refusal.badRequest(
              "unknown_operator",
              ("An update cannot have the stage %s. Use $set, $addFields, $unset, $project,"
                      + " $replaceRoot or $replaceWith.")
                  .formatted(name));
    };
  }

  private static UnaryOperator<BsonDocument> reshape(Projection projection) {
    return document -> projection.apply(document, Deadline.never());
  }

  private static UnaryOperator<BsonDocument> replace(String name, BsonValue spec) {
    Expression root = Expression.parse(spec);
    return document -> {
      BsonValue value = new Scope(document, Deadline.never()).keep(root);
      if (value instanceof BsonDocument replacement) return replacement;
      throw Refusals.invalid(
          "%s needs an object, but its expression gave %s."
              .formatted(name, value == null ? "nothing" : Excerpt.of(value)));
    };
  }
}
