package dev.sheaf.engine.aggregate.stage;

import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.FieldPath;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * A {@code $lookup}, taken apart. The <i>foreign</i> rows are worked out once, whatever the
 * <i>outer</i> rows are. Each outer row finds its matches among them by the keys. Whatever is left
 * of the pipeline runs on those matches, row by row.
 *
 * @param spec the stage's argument, as it was written
 * @param keys of which only the first may have several values in a row
 * @param rest those stages, with the variables of {@code let} still in them
 * @param isCorrelated whether they use any of the variables
 * @param unwind the {@code $unwind} of {@code as} that followed, if any
 * @param moved the filters that followed that, and are now among the foreign rows' stages
 */
public record JoinStage(
    BsonDocument spec,
    ForeignRows foreign,
    List<JoinKey> keys,
    Map<String, Expression> let,
    BsonArray rest,
    boolean isCorrelated,
    FieldPath as,
    Stage.@Nullable Unwind unwind,
    Stage.Match moved,
    Collation collation)
    implements Stage {
  public JoinStage(
      BsonDocument spec,
      ForeignRows foreign,
      List<JoinKey> keys,
      Map<String, Expression> let,
      BsonArray rest,
      FieldPath as,
      Collation collation) {
    this(
        spec,
        foreign,
        keys,
        let,
        rest,
        !Variables.asFields(let.keySet()).inPipeline(rest).equals(rest),
        as,
        null,
        new Stage.Match(List.of()),
        collation);
  }

  /** An equality between a value of the outer row and a path of the foreign one. */
  public record JoinKey(KeyMatch match, Expression outer, FieldPath foreign) {}

  public enum KeyMatch {
    /**
     * {@code localField} and {@code foreignField}: an array on either side stands for its items,
     * and missing is null.
     */
    FIELDS,
    /** {@code $eq}: whole values. */
    VALUES,
    /** {@code $in}: the foreign value is an item of the outer one. */
    ITEM
  }

  public JoinStage with(ForeignRows filtered, Stage.Match filter) {
    Stage.Match all =
        new Stage.Match(
            Stream.concat(moved.clauses().stream(), filter.clauses().stream()).toList());
    return new JoinStage(spec, filtered, keys, let, rest, isCorrelated, as, unwind, all, collation);
  }

  public JoinStage unwound(Stage.Unwind next) {
    return new JoinStage(spec, foreign, keys, let, rest, isCorrelated, as, next, moved, collation);
  }

  /** Whether it has no foreign rows but those that each outer row's variables make. */
  public boolean hasOwnDocuments() {
    return foreign.collection() == null && foreign.documents() == null;
  }

  /** Whether both its sides can be split by their keys. */
  public boolean canBeSplit() {
    return !keys.isEmpty() && !hasOwnDocuments();
  }

  @Override
  public boolean preserves(FieldPath path) {
    return unwind == null ? !path.part(0).equals(as.part(0)) : unwind.preserves(path);
  }
}
