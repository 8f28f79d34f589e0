package dev.sheaf.topology.metadata;

import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.view.EvaluatorVersion;
import dev.sheaf.engine.view.ViewPipeline;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * The collection that a view follows, and the pipeline that makes its rows.
 *
 * @param evaluator the version of the evaluator that computed the rows, or null if it was not
 *     recorded
 */
public record ViewSpec(
    @BsonProperty("of") String of,
    @BsonProperty("pipeline") BsonArray pipeline,
    @BsonProperty("evaluator") @Nullable String evaluator) {
  /**
   * The {@code evaluator} of a view whose rows may come from several versions, so that it must be
   * refilled.
   */
  public static final String DISTRUSTED = "distrusted";

  public static ViewSpec parse(BsonValue spec) {
    Members members = Members.of("'view'", spec, "of", "pipeline");
    return new ViewSpec(
        members.string("of").orElseThrow(() -> members.missing("of")),
        members.array("pipeline").orElseGet(BsonArray::new),
        null);
  }

  /** Refuses a pipeline that a view cannot follow. */
  public ViewPipeline compile() {
    return ViewPipeline.parse(pipeline);
  }

  public ViewSpec builtWith(String version) {
    return new ViewSpec(of, pipeline, version);
  }

  public ViewSpec following(String renamed) {
    return new ViewSpec(renamed, pipeline, evaluator);
  }

  public String versionUnder(EvaluatorVersion version) {
    return version.asUsedBy(pipeline);
  }

  /**
   * Whether that evaluator computes the same rows as the view holds, which it must do to retract
   * them.
   */
  public boolean isCurrentUnder(EvaluatorVersion version) {
    return versionUnder(version)
        .equals(evaluator != null ? evaluator : versionUnder(EvaluatorVersion.UNNOTED));
  }

  public BsonDocument describe() {
    return new BsonDocument("of", new BsonString(of)).append("pipeline", pipeline);
  }
}
