package dev.sheaf.engine.aggregate.plan;

import dev.sheaf.engine.aggregate.StageCodec;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Collation;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;

/**
 * The part of a plan that each shard runs: a scan with a filter, and the fragment that it feeds.
 */
public record ScanFragment(Stage.Match match, Fragment fragment) {
  /** The scan's number among the plan's nodes. */
  public static final int SCAN_NODE = 0;

  /** The order of a leading sort, which an index may give, or none. */
  public SortOrder order() {
    List<Stage> stages = fragment.stages();
    return !stages.isEmpty() && stages.get(0) instanceof Stage.Sort sort
        ? sort.order()
        : SortOrder.NONE;
  }

  /** What is left to do on documents that come in the {@link #order}, if that keeps their order. */
  public Optional<Fragment> afterOrder() {
    return Optional.of(order().isEmpty() ? fragment : fragment.rest()).filter(Fragment::keepsOrder);
  }

  /** Whether it reads no field of the documents, so that an index alone may do. */
  public boolean onlyCounts() {
    return fragment.stages().isEmpty()
        && fragment.exchange() instanceof Exchange.Partials partials
        && !partials.group().aggregation().dependsOnOrder()
        && partials.group().aggregation().expressions().stream()
            .allMatch(Expression.Literal.class::isInstance);
  }

  public BsonDocument toBson() {
    return fragment.toBson().append("match", StageCodec.toBson(match));
  }

  public static ScanFragment fromBson(BsonDocument bson, Collation collation) {
    return new ScanFragment(
        (Stage.Match) StageCodec.fromBson(bson.getDocument("match"), collation),
        Fragment.fromBson(bson, collation));
  }
}
