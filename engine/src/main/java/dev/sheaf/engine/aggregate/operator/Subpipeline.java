package dev.sheaf.engine.aggregate.operator;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.JoinParser;
import dev.sheaf.engine.aggregate.StageParser;
import dev.sheaf.engine.aggregate.join.JoinKeys;
import dev.sheaf.engine.aggregate.join.RowTable;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.kernel.Formula;
import dev.sheaf.engine.kernel.KernelCompiler;
import dev.sheaf.engine.kernel.RowShape;
import dev.sheaf.engine.limit.Allowance;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.BatchTooLarge;
import dev.sheaf.engine.vector.Items;
import dev.sheaf.engine.vector.Vector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Runs what is left of a {@code $lookup}'s pipeline on each outer row's matches. For one thread.
 */
final class Subpipeline {
  private static final long MAX_BATCH_BYTES = 4 << 20;

  private final JoinStage join;
  private final PlanRun run;
  private final KernelCompiler compiler;
  private final Map<String, Formula> let = new LinkedHashMap<>();
  private final Allowance held;

  /** Null if they depend on the row. */
  private final @Nullable List<Stage> stages;

  /** All that a row's result depends on. */
  private record RowInputs(List<Integer> matches, List<@Nullable BsonValue> values) {}

  Subpipeline(JoinStage join, RowShape rows, KernelCompiler compiler, PlanRun run) {
    this.join = join;
    this.run = run;
    this.compiler = compiler;
    this.held = new Allowance(run.limits().memory());
    this.stages = join.isCorrelated() ? null : new StageParser(join.collation()).parse(join.rest());
    if (join.isCorrelated()) {
      join.let().forEach((name, value) -> let.put(name, new Formula(value, rows, compiler)));
    }
    run.onClose(held::close);
  }

  /**
   * {@code matches} is null if the whole pipeline has to run for each row. Throws {@link
   * BatchTooLarge} only for several rows.
   */
  Items resultsOf(Batch batch, JoinKeys keys, @Nullable Items matches) {
    compiler.noteFallback("pipeline");
    Map<String, Vector> values = new LinkedHashMap<>();
    let.forEach((name, formula) -> values.put(name, formula.evaluate(batch)));
    held.close();
    RowTable results = new RowTable(PlannedJoin.RowLayout.DOCUMENTS);
    Map<RowInputs, int[]> known = new HashMap<>();
    IntStream.Builder rows = IntStream.builder();
    int[] starts = new int[batch.count() + 1];
    for (int i = 0; i < batch.count(); i++) {
      compiler.deadline().check();
      Variables variables = Variables.NONE;
      List<@Nullable BsonValue> given = new ArrayList<>();
      for (Map.Entry<String, Vector> value : values.entrySet()) {
        given.add(value.getValue().valueAt(i));
        variables = variables.with(value.getKey(), given.get(given.size() - 1));
      }
      int[] own =
          matches == null
              ? new int[0]
              : Arrays.copyOfRange(matches.rows(), matches.starts()[i], matches.starts()[i + 1]);
      RowInputs inputs =
          matches == null || join.keys().isEmpty()
              ? null
              : new RowInputs(Arrays.stream(own).boxed().toList(), given);
      int[] found = inputs == null ? null : known.get(inputs);
      if (found == null) {
        found =
            collect(
                variables,
                matches == null ? null : new Batch(matches.frame(), own, own.length),
                keys.ofRow(i),
                results,
                batch.count());
        if (inputs != null) known.put(inputs, found);
      }
      Arrays.stream(found).forEach(rows);
      starts[i + 1] = starts[i] + found.length;
      Items.checkSize(starts[i + 1], batch.count());
    }
    return new Items(results, new byte[batch.count()], starts, rows.build().toArray());
  }

  private int[] collect(
      Variables variables,
      @Nullable Batch matches,
      JoinKeys keys,
      RowTable results,
      int batchRows) {
    int first = results.size();
    try (PlanRun own = run.nested()) {
      RowStream<Keyed> documents;
      if (matches == null) {
        documents =
            own.open(
                JoinParser.foreignOf(join, variables, keys.asFilters(join)),
                Exchange.Rows.ALL,
                false);
      } else {
        RowStream<BsonDocument> inputs =
            RowStream.of(() -> Arrays.stream(matches.rows()).iterator())
                .map(row -> ((RowTable) matches.frame()).document(row).document().get());
        documents =
            own.over(
                inputs,
                stages != null
                    ? stages
                    : new StageParser(join.collation()).parse(variables.inPipeline(join.rest())),
                Exchange.Rows.ALL);
      }
      for (Keyed document = documents.next(); document != null; document = documents.next()) {
        results.add(new RawBsonDocument(document.value()));
        if (batchRows == 1) {
          held.require(results.bytes(), "$lookup");
        } else if (results.bytes() > MAX_BATCH_BYTES || !held.covers(results.bytes())) {
          throw new BatchTooLarge();
        }
      }
    }
    return Batch.range(first, results.size());
  }
}
