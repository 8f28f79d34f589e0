package dev.sheaf.engine.view;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.DocumentValidator;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/**
 * The pipeline of a source: per-document stages that also see {@code $$RECORD}. As in a view, the
 * result depends on nothing but the input, since a record may be read twice. It is immutable and
 * safe for many threads.
 */
public final class RecordStages {
  /** All of a record's documents travel in one command. */
  public static final int MAX_DOCUMENTS = 10_000;

  private static final String RECORD = "RECORD";
  private static final List<String> RECORD_FIELDS =
      List.of("key", "headers", "timestamp", "topic", "partition", "offset");

  /**
   * One stage as it was written, and parsed. If it names {@code $$RECORD}, it is parsed again for
   * each record.
   */
  private record WrittenStage(BsonArray spec, ViewStages parsed, boolean seesRecord) {
    String name() {
      return spec.get(0).asDocument().getFirstKey();
    }
  }

  private final List<WrittenStage> steps;

  private RecordStages(List<WrittenStage> steps) {
    this.steps = steps;
  }

  public static RecordStages parse(BsonArray specs) {
    Variables standIn = new Variables(Map.of(RECORD, RecordStages::standIn));
    Pipeline.parse(standIn.inPipeline(specs));
    List<WrittenStage> steps = new ArrayList<>();
    for (BsonValue stage : specs) {
      BsonArray spec = new BsonArray(List.of(stage));
      String name = stage.asDocument().getFirstKey();
      if (!ViewPipeline.PER_DOCUMENT.contains(name)) {
        throw invalid(
            "A source's pipeline cannot use %s. It takes %s."
                .formatted(name, String.join(", ", ViewPipeline.PER_DOCUMENT)));
      }
      if (EvaluatorVersion.usesChance(spec)) {
        throw invalid(
            "A source's pipeline cannot use $rand, since a record that is read again must give the same documents.");
      }
      BsonArray bound = standIn.inPipeline(spec);
      steps.add(new WrittenStage(spec, compile(bound), !bound.equals(spec)));
    }
    return new RecordStages(steps);
  }

  private static BsonValue standIn(Optional<FieldPath> path) {
    if (path.isEmpty() || RECORD_FIELDS.contains(path.get().part(0))) {
      return new BsonString("$record");
    }
    throw invalid(
        "$$RECORD has no '%s'. It has: %s."
            .formatted(path.get().part(0), String.join(", ", RECORD_FIELDS)));
  }

  private static ViewStages compile(BsonArray spec) {
    Pipeline pipeline = Pipeline.parse(spec);
    return ViewStages.of(
        Stream.concat(Stream.of(pipeline.match()), pipeline.rest().stream()).toList());
  }

  /**
   * The same stages without {@code $match}, to work out the id of a document that is to be deleted.
   */
  public RecordStages withoutFilters() {
    return new RecordStages(steps.stream().filter(step -> !step.name().equals("$match")).toList());
  }

  public boolean preserves(FieldPath path) {
    return steps.stream().allMatch(step -> step.parsed().preserve(path));
  }

  /**
   * Whether a stage may look at the value of this top-level field, and not just keep or drop it.
   */
  public boolean examines(String field) {
    return steps.stream().anyMatch(step -> names(step.spec(), field, step.name().equals("$match")));
  }

  private static boolean names(BsonValue spec, String field, boolean isFilter) {
    if (spec instanceof BsonString text) {
      return (text.getValue() + ".").startsWith("$" + field + ".");
    }
    if (spec instanceof BsonArray items) {
      return items.stream().anyMatch(item -> names(item, field, isFilter));
    }
    return spec instanceof BsonDocument object
        && object.entrySet().stream()
            .anyMatch(
                member ->
                    (isFilter && (member.getKey() + ".").startsWith(field + "."))
                        || names(member.getValue(), field, isFilter));
  }

  /** The documents that the stages make of one, which take at most {@code maxBytes} together. */
  public List<byte[]> apply(byte[] document, Supplier<BsonDocument> record, int maxBytes) {
    Deadline budget = Deadline.afterChecks(ViewStages.MAX_CHECKS, () -> false);
    RowStream<PipelineRow> rows =
        RowStream.of(List.of(new PipelineRow(new byte[0], new RawBsonDocument(document))));
    for (WrittenStage step : steps) {
      ViewStages stages =
          step.seesRecord()
              ? compile(Variables.NONE.with(RECORD, record.get()).inPipeline(step.spec()))
              : step.parsed();
      rows = Stage.Transform.applyAll(stages.stages(), rows, budget);
    }
    List<byte[]> made = new ArrayList<>();
    long bytes = 0;
    try {
      for (PipelineRow row = rows.next(); row != null; row = rows.next()) {
        byte[] bson = Documents.bytesOf(row.document());
        DocumentValidator.check(bson);
        made.add(bson);
        bytes += bson.length;
        checkSize(made.size(), bytes, maxBytes);
      }
    } catch (Refusal refusal) {
      throw ViewStages.costOr(refusal);
    }
    return made;
  }

  public static void checkSize(int documents, long bytes, int maxBytes) {
    if (documents <= MAX_DOCUMENTS && bytes <= maxBytes) return;
    throw new Refusal(
        ErrorCode.DOCUMENT_TOO_LARGE,
        "A record may give %d documents, and they may take %d bytes together. Put less in one record."
            .formatted(MAX_DOCUMENTS, maxBytes));
  }

  private static Refusal invalid(String detail) {
    return new Refusal(ErrorCode.INVALID_SOURCE, detail);
  }
}
