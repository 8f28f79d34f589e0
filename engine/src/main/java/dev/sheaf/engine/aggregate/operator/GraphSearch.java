package dev.sheaf.engine.aggregate.operator;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.Rewriter;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.stage.ForeignRows;
import dev.sheaf.engine.aggregate.stage.GraphStage;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Allowance;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.PathValues;
import dev.sheaf.engine.vector.BatchTooLarge;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * {@code $graphLookup}: a breadth-first search for each row. Many rows go a level at a time, so
 * that one read serves them all.
 */
final class GraphSearch {
  private static final String STAGE = "$graphLookup";
  private static final int ROWS_AT_ONCE = 256;
  private static final int KEYS_PER_READ = 4096;

  /** Estimates a value or a document's place in a set and a map. */
  private static final int NODE_BYTES = 128;

  private final GraphStage stage;
  private final PlanRun run;
  private final Deadline deadline;
  private final Allowance held;

  /** The documents that each value leads to, by the value's key. */
  private final Map<ByteKey, List<Keyed>> edges = new HashMap<>();

  private long bytes;

  /** One row's search. */
  private static final class Walk {
    final PipelineRow row;
    final Set<ByteKey> followed = new HashSet<>();
    final Set<ByteKey> reached = new HashSet<>();
    final BsonArray found = new BsonArray();
    Map<ByteKey, BsonValue> frontier = new TreeMap<>();

    Walk(PipelineRow row) {
      this.row = row;
    }
  }

  GraphSearch(GraphStage stage, PlanRun run) {
    this.stage = stage;
    this.run = run;
    this.deadline = run.limits().deadline();
    this.held = new Allowance(run.limits().memory());
    run.onClose(held::close);
  }

  RowStream<PipelineRow> apply(RowStream<PipelineRow> rows) {
    boolean[] ended = {false};
    RowStream<List<PipelineRow>> some =
        () -> {
          List<PipelineRow> taken = new ArrayList<>();
          for (long size = 0;
              !ended[0] && taken.size() < ROWS_AT_ONCE && size < held.floorBytes(); ) {
            PipelineRow row = rows.next();
            ended[0] = row == null;
            if (row != null && taken.add(row)) size += row.encoded().heldBytes();
          }
          return taken.isEmpty() ? null : taken;
        };
    return some.flatMap(this::searched);
  }

  /** Halves the rows while what they reach together is too much. */
  private RowStream<PipelineRow> searched(List<PipelineRow> rows) {
    try {
      return RowStream.of(search(rows))
          .map(
              walk ->
                  PipelineRow.of(
                      new Keyed(
                          walk.row.position(),
                          Documents.bytesOf(
                              Documents.withPath(walk.row.document(), stage.as(), walk.found)))));
    } catch (BatchTooLarge large) {
      return RowStream.of(
              List.of(rows.subList(0, rows.size() / 2), rows.subList(rows.size() / 2, rows.size())))
          .flatMap(this::searched);
    }
  }

  private List<Walk> search(List<PipelineRow> rows) {
    edges.clear();
    held.close();
    bytes = 0;
    List<Walk> walks = rows.stream().map(Walk::new).toList();
    for (Walk walk : walks) {
      BsonValue start = stage.startWith().evaluate(walk.row.document(), deadline);
      if (start == null) continue;
      (start instanceof BsonArray values ? values : List.of(start))
          .forEach(value -> follow(walk, value));
    }
    for (long depth = 0;
        depth <= stage.maxDepth() && walks.stream().anyMatch(walk -> !walk.frontier.isEmpty());
        depth++) {
      Map<ByteKey, BsonValue> unknown = new TreeMap<>();
      walks.forEach(walk -> unknown.putAll(walk.frontier));
      unknown.keySet().removeIf(edges::containsKey);
      List<BsonValue> values = List.copyOf(unknown.values());
      for (int from = 0; from < values.size(); from += KEYS_PER_READ) {
        read(values.subList(from, Math.min(values.size(), from + KEYS_PER_READ)), rows.size());
      }
      for (Walk walk : walks) advance(walk, depth, rows.size());
    }
    return walks;
  }

  private void read(List<BsonValue> values, int rows) {
    Map<ByteKey, List<Keyed>> found = new HashMap<>();
    values.forEach(value -> found.put(keyOf(value), new ArrayList<>(1)));
    ForeignRows foreign =
        Rewriter.filtered(
            stage.foreign(),
            List.of(Filter.specOfAny(stage.connectTo(), values)),
            stage.collation());
    try (PlanRun nested = run.nested()) {
      RowStream<Keyed> documents = nested.open(foreign, Exchange.Rows.ALL, false);
      for (Keyed document = documents.next(); document != null; document = documents.next()) {
        hold(document.heldBytes(), rows);
        List<@Nullable BsonValue> own = new ArrayList<>(1);
        Filter.forEachValue(
            stage.connectTo(), new RawBsonDocument(document.value()), deadline, own::add);
        // As in MongoDB, null reaches an item that lacks the field, but not a document that has it
        // nowhere.
        if (own.stream().allMatch(Objects::isNull)) continue;
        for (BsonValue value : own) {
          List<Keyed> targets = found.get(keyOf(Objects.requireNonNullElse(value, BsonNull.VALUE)));
          if (targets != null) targets.add(document);
        }
      }
    }
    hold((long) NODE_BYTES * values.size(), rows);
    edges.putAll(found);
  }

  private void advance(Walk walk, long depth, int rows) {
    Set<ByteKey> keys = walk.frontier.keySet();
    walk.frontier = new TreeMap<>();
    for (ByteKey key : keys) {
      deadline.check();
      for (Keyed target : Objects.requireNonNull(edges.get(key))) {
        if (!walk.reached.add(new ByteKey(target.key()))) continue;
        hold(NODE_BYTES + 2L * target.value().length, rows);
        BsonDocument document = new RawBsonDocument(target.value());
        walk.found.add(
            stage.depthField() == null
                ? document
                : Documents.withPath(document, stage.depthField(), new BsonInt64(depth)));
        PathValues.forEach(document, stage.connectFrom(), value -> follow(walk, value));
      }
    }
  }

  private void follow(Walk walk, BsonValue value) {
    ByteKey key = keyOf(value);
    if (walk.followed.add(key)) walk.frontier.put(key, value);
  }

  private ByteKey keyOf(BsonValue value) {
    return ByteKey.of(stage.collation().keyOf(value));
  }

  private void hold(long more, int rows) {
    bytes += more;
    if (rows == 1) {
      held.require(bytes, STAGE);
    } else if (!held.covers(bytes)) {
      throw new BatchTooLarge();
    }
  }
}
