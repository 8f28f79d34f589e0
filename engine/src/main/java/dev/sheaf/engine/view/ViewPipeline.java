package dev.sheaf.engine.view;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.layout.Periods;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.view.ViewUpdate.RowChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.bson.BsonArray;
import org.bson.RawBsonDocument;

/**
 * A view's pipeline, whose result can be maintained one document at a time. A document's rows
 * depend only on that document, so the rows to remove are recomputed and need not be remembered. It
 * is immutable and safe for many threads.
 */
public final class ViewPipeline {
  static final List<String> PER_DOCUMENT =
      List.of(
          "$match",
          "$project",
          "$addFields",
          "$set",
          "$unset",
          "$replaceRoot",
          "$replaceWith",
          "$unwind",
          "$redact");

  private final ViewStages stages;
  private final ViewShape shape;

  private ViewPipeline(List<Stage> stages, ViewShape shape) {
    this.stages = ViewStages.of(stages);
    this.shape = shape;
  }

  /** Refuses a pipeline that cannot be maintained incrementally. */
  public static ViewPipeline parse(BsonArray specs) {
    Pipeline pipeline = Pipeline.parse(specs);
    List<String> names = specs.stream().map(spec -> spec.asDocument().getFirstKey()).toList();
    for (int i = 0; i < names.size(); i++) {
      if (PER_DOCUMENT.contains(names.get(i)) || i == names.indexOf("$group")) continue;
      throw invalid(
          "A view cannot use %s here. It takes %s, and among them at most one $group. Run the rest in a query on the view."
              .formatted(names.get(i), String.join(", ", PER_DOCUMENT)));
    }
    if (EvaluatorVersion.has(specs, (name, value) -> name.equals("$rand"))) {
      throw invalid(
          "A view cannot use $rand, since it takes a document's rows back by working them out again.");
    }
    List<Stage> stages = new ArrayList<>(List.of(pipeline.match()));
    stages.addAll(pipeline.rest());
    for (int i = 0; i < stages.size(); i++) {
      if (stages.get(i) instanceof Stage.Group group) {
        return new ViewPipeline(
            stages.subList(0, i),
            new GroupedRows(group, ViewStages.of(stages.subList(i + 1, stages.size()))));
      }
    }
    return new ViewPipeline(stages, new PlainRows());
  }

  /** Adapts a layout to the view's rows. Refuses a layout that could not hold them. */
  public CollectionLayout fit(CollectionLayout layout) {
    if (layout.unique()) throw cannotBeUnique();
    if (layout.periods().filter(Periods::expire).isPresent()) {
      throw invalid(
          "A view's rows go when their base documents do. Give 'retain' to the base, and leave it out here.");
    }
    layout.indexes().forEach(ViewPipeline::checkIndex);
    return shape.fit(layout);
  }

  public static void checkIndex(IndexSpec index) {
    if (index.unique()) throw cannotBeUnique();
    if (index.options().expireAfterSeconds().isPresent()) {
      throw invalid(
          "A view's rows go when their base documents do. Give the base the index with expireAfterSeconds.");
    }
  }

  private static Refusal cannotBeUnique() {
    return invalid(
        "A view cannot have a unique key or index, since it cannot refuse a write to its base. Leave 'unique' out.");
  }

  /** Whether an older release could keep it too. */
  public boolean isOfFirstRelease() {
    return stages.stages().stream().noneMatch(Stage.Redact.class::isInstance)
        && !(shape instanceof GroupedRows grouped && grouped.needsSecondRelease());
  }

  /**
   * The rows that the view gains or loses with a base document. Refuses the whole document if any
   * row fails.
   */
  List<RowChange> rowsOf(
      CollectionLayout layout, byte[] document, boolean adds, BooleanSupplier abandoned) {
    return stages.rowsOf(shape, layout, new RawBsonDocument(document), adds, abandoned);
  }

  /** Applies row changes to the store. A row's removal must come after its addition. */
  public void apply(List<RowChange> changes, RowStore store) {
    shape.apply(changes, store);
  }

  /** The base field from which this view field is copied unchanged, if there is one. */
  Optional<FieldPath> originOf(FieldPath path) {
    return shape.originOf(path).filter(stages::preserve);
  }

  static Refusal invalid(String detail) {
    return new Refusal(ErrorCode.INVALID_VIEW, detail);
  }
}
