package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * What to group by, and what to compute for each group.
 *
 * @param stage the stage's name, for refusals
 */
public record Aggregation(String stage, Expression key, List<GroupOutput> outputs) {
  /** {@code outputs} maps each field's name to its accumulator. */
  public static Aggregation parse(
      String stage, Expression key, BsonDocument outputs, Collation collation) {
    List<GroupOutput> parsed = new ArrayList<>();
    Documents.forEach(
        outputs, (name, spec) -> parsed.add(GroupOutputParser.parse(name, spec, collation)));
    if (outputs.containsKey("_id")) {
      throw new Refusal(
          ErrorCode.INVALID_STAGE,
          "%s cannot compute a field named _id. Choose another name.".formatted(stage));
    }
    return new Aggregation(stage, key, List.copyOf(parsed));
  }

  /** Whether any result depends on the order of the rows. */
  public boolean dependsOnOrder() {
    return outputs.stream().anyMatch(output -> output.order() != null);
  }

  /** The same, except that these {@code $addToSet} outputs give only the sizes of their sets. */
  public Aggregation counting(Collection<String> sets) {
    return new Aggregation(
        stage,
        key,
        outputs.stream().map(each -> sets.contains(each.name()) ? each.counted() : each).toList());
  }

  /** The key and each output's argument. */
  public List<Expression> expressions() {
    return Stream.concat(Stream.of(key), outputs.stream().map(GroupOutput::argument)).toList();
  }

  /** Whether all rows of a group have the same value at this path. */
  public boolean fixes(FieldPath path) {
    return fixes(key, path);
  }

  /** The group's {@code _id}, given what the key evaluates to. */
  public BsonValue idOf(@Nullable BsonValue evaluated) {
    if (evaluated == null) return BsonNull.VALUE;
    // MongoDB treats a key object of one field like that field alone, so missing becomes null.
    if (key instanceof Expression.ObjectOf object
        && object.names().size() == 1
        && evaluated.asDocument().isEmpty()) {
      return new BsonDocument(object.names().get(0), BsonNull.VALUE);
    }
    return evaluated;
  }

  private static boolean fixes(Expression key, FieldPath path) {
    if (key instanceof Expression.FieldReference field) return path.startsWith(field.path());
    return (key instanceof Expression.ObjectOf || key instanceof Expression.ArrayOf)
        && key.arguments().stream().anyMatch(part -> fixes(part, path));
  }
}
