package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import java.util.function.Function;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Resolves what a query leaves to its collections' indexes: text search and nearness. The result
 * means the same on any shard, whether or not that has the indexes.
 *
 * @param layouts is asked only about a collection that has such a search
 */
public record IndexBinding(Function<String, CollectionLayout> layouts, Deadline deadline) {
  /**
   * @param score the expression for a match's text score, or null if the filter has no search
   * @param order the sort that the filter brings with it, which is empty for most
   */
  public record BoundFilter(BsonDocument filter, @Nullable BsonValue score, BsonDocument order) {
    public BsonDocument sort(BsonDocument given) {
      return given.isEmpty() ? order : projection(given);
    }

    public BsonDocument projection(BsonDocument given) {
      return score == null ? given : TextBinding.withScore(given, score).asDocument();
    }
  }

  public BoundFilter inFilter(String collection, BsonDocument filter) {
    GeoBinding.OrderedFilter near = geo(collection).inFilter(filter);
    TextBinding.ScoredFilter text = text(collection).inFilter(near.filter());
    return new BoundFilter(text.filter(), text.score(), near.order());
  }

  public BsonArray inPipeline(String collection, BsonArray given) {
    BsonArray stages = new BsonArray(given.stream().map(this::inJoins).toList());
    return geo(collection).inPipeline(text(collection).inPipeline(stages));
  }

  private TextBinding text(String collection) {
    return new TextBinding(() -> layouts.apply(collection).textIndex());
  }

  private GeoBinding geo(String collection) {
    return new GeoBinding(() -> layouts.apply(collection).geoIndexes(), deadline);
  }

  private BsonValue inJoins(BsonValue stage) {
    String name = TextBinding.nameOf(stage);
    if (!(TextBinding.argumentOf(stage, name) instanceof BsonDocument parts)) return stage;
    if (name.equals("$facet")) {
      return new BsonDocument(
          name,
          Documents.mapValues(
              parts,
              (branch, value) ->
                  value instanceof BsonArray stages
                      ? new BsonArray(stages.stream().map(this::inJoins).toList())
                      : value));
    }
    BsonValue from =
        name.equals("$lookup")
            ? parts.get("from")
            : name.equals("$unionWith") ? parts.get("coll") : null;
    if (!(from instanceof BsonString collection)
        || !(parts.get("pipeline") instanceof BsonArray pipeline)) {
      return stage;
    }
    return new BsonDocument(
        name,
        Documents.shallowCopy(parts)
            .append("pipeline", inPipeline(collection.getValue(), pipeline)));
  }
}
