package dev.sheaf.engine.aggregate.operator;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.group.GroupInputs;
import dev.sheaf.engine.aggregate.group.GroupRun;
import dev.sheaf.engine.aggregate.group.Partitions;
import dev.sheaf.engine.aggregate.join.ChunkWriter;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.plan.Fragment;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.column.ColumnScan;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.kernel.Formula;
import dev.sheaf.engine.kernel.KernelCompiler;
import dev.sheaf.engine.kernel.Positions;
import dev.sheaf.engine.kernel.RowShape;
import dev.sheaf.engine.kernel.Selector;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.PositionedDocuments;
import dev.sheaf.engine.vector.Vector;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.bson.BsonType;

/** One thread's chain of operators for a fragment. It takes rows in any order, from any sources. */
public final class Driver {
  /**
   * Each field takes a pass over a block's documents to build, so more are read faster from rows.
   */
  private static final int MAX_COLUMNS = 256;

  private final PlanRun run;
  private final Meters meters;
  private final Deadline deadline;
  private final KernelCompiler kernels;
  private final int sourceNode;
  private final Function<PlannedJoin, ForeignSide> sides;
  private final List<ForeignSide> opened = new ArrayList<>();
  private final Operator first;

  /**
   * @param sourceNode the node that makes its rows
   * @param sides gives the foreign side of each join that is not broadcast
   */
  Driver(PlanRun run, Fragment fragment, int sourceNode, Function<PlannedJoin, ForeignSide> sides) {
    this.sides = sides;
    this.run = run;
    this.meters = run.meters();
    this.deadline = run.limits().deadline();
    this.kernels = new KernelCompiler(deadline);
    this.sourceNode = sourceNode;
    this.first = meters.after(sourceNode, deadline, chain(fragment, RowShape.ofFrame()));
  }

  /** Whether it reads few enough fields for columns to be the better source. */
  public boolean suitsColumns() {
    return kernels.pathsRead().size() <= MAX_COLUMNS;
  }

  public void addColumns(ColumnScan scan) {
    feed(sink -> scan.forEachBatch(List.copyOf(kernels.pathsRead()), sink));
    scan.fallbacks().forEach(meters.fallbacksOf(sourceNode));
  }

  /** Adds documents under their stored keys. */
  public void addStored(RowStream<Keyed> documents) {
    feed(
        sink -> PositionedDocuments.forEachBatch(documents, KeySpace.PREFIX_BYTES, deadline, sink));
  }

  /** The items of the fragment's exchange. Add nothing afterwards. */
  public RowStream<Keyed> finish() {
    RowStream<Keyed> items = meters.timed(sourceNode, deadline, first).finish();
    opened.forEach(ForeignSide::close);
    return items;
  }

  /** Runs a source, which is given where to put its batches. */
  void feed(Consumer<Consumer<Batch>> source) {
    meters.time(sourceNode, deadline, () -> source.accept(first::add));
  }

  /**
   * Compiles the stages in order, and then links them from the last, so that a long chain needs no
   * deep stack.
   */
  private Operator chain(Fragment fragment, RowShape source) {
    List<ChainLink> links = new ArrayList<>();
    RowShape rows = source;
    for (Stage stage : fragment.stages()) {
      ChainLink link =
          linkOf(
              stage, rows, kernels.fork(meters.fallbacksOf(fragment.firstNode() + links.size())));
      links.add(link);
      rows = link.rows();
    }
    int node = fragment.exchangeNode();
    Operator operator =
        meters.timed(node, deadline, sink(fragment, rows, kernels.fork(meters.fallbacksOf(node))));
    for (int i = links.size() - 1; i >= 0; i--) {
      node--;
      operator =
          meters.timed(
              node, deadline, links.get(i).before().apply(meters.after(node, deadline, operator)));
    }
    return operator;
  }

  /**
   * A compiled stage.
   *
   * @param rows those that it gives
   * @param before makes its operator, given the next
   */
  private record ChainLink(RowShape rows, UnaryOperator<Operator> before) {
    /** A stage that only changes what the rows mean needs no operator. */
    ChainLink(RowShape rows) {
      this(rows, UnaryOperator.identity());
    }
  }

  private ChainLink linkOf(Stage stage, RowShape rows, KernelCompiler compiler) {
    if (stage instanceof Stage.Transform transform && transform.needsRows()) {
      return byRows(transform, rows, compiler);
    }
    if (stage instanceof PlannedJoin planned) return join(planned, rows, compiler);
    if (stage instanceof Stage.UnionInput input) {
      return new ChainLink(rows.numbered(input.number()));
    }
    if (stage instanceof Stage.Narrow narrow) {
      return new ChainLink(rows.builtOf(narrow.fields(), compiler));
    }
    if (stage instanceof Stage.Reshape reshape) {
      return new ChainLink(rows.projected(reshape.projection(), deadline));
    }
    if (stage instanceof Stage.Sort sort) {
      return new ChainLink(rows.sorted(sort.order(), sort.reversesTies()));
    }
    if (stage instanceof Stage.ReplaceRoot replace) return replaceRoot(replace, rows, compiler);
    if (stage instanceof Stage.Group group) return localGroups(group, rows, compiler);
    if (stage instanceof Stage.Match match) {
      Selector selector = new Selector(match.filter(), rows, compiler);
      return new ChainLink(
          rows,
          next -> Operator.of(compiler, batch -> next.add(selector.select(batch)), next::finish));
    }
    if (!(stage instanceof Stage.Unwind unwind)) return new ChainLink(rows.shuffled());
    Unwinding unwinding = new Unwinding(unwind, rows, compiler);
    return new ChainLink(
        rows.unwound(unwind.path(), unwind.indexPath(), unwinding::documentAt),
        next -> Operator.of(compiler, batch -> unwinding.add(batch, next), next::finish));
  }

  private ChainLink localGroups(Stage.Group group, RowShape rows, KernelCompiler compiler) {
    GroupRun groups = run.groups(group);
    groups.keepLocal();
    GroupInputs inputs = new GroupInputs(group.aggregation(), rows, compiler);
    Function<Operator, RowStream<Keyed>> finish =
        next -> {
          groups.finish(next::add);
          return next.finish();
        };
    return new ChainLink(
        RowShape.ofMadeRows(),
        next ->
            Operator.of(compiler, batch -> groups.add(batch, inputs), () -> finish.apply(next)));
  }

  private ChainLink join(PlannedJoin planned, RowShape rows, KernelCompiler compiler) {
    ForeignSide side =
        planned.site() instanceof PlannedJoin.Broadcast
            ? keys -> run.broadcast(planned)
            : sides.apply(planned);
    opened.add(side);
    Joining joining = new Joining(planned.join(), side, rows, compiler, run);
    return new ChainLink(
        joining.rowsAfter(rows),
        next -> Operator.of(compiler, batch -> joining.add(batch, next), next::finish));
  }

  /**
   * Builds the rows' documents, puts them through the stage just once, and goes on from what it
   * makes.
   */
  private ChainLink byRows(Stage.Transform stage, RowShape rows, KernelCompiler compiler) {
    Positions.PositionReader positions = rows.positions().reader(compiler);
    Function<Batch, RowStream<Keyed>> changed =
        batch -> {
          compiler.noteFallback("whole documents");
          ObjIntConsumer<KeyBuilder> keys = positions.load(batch);
          RowStream<PipelineRow> documents =
              RowStream.of(() -> IntStream.range(0, batch.count()).iterator())
                  .map(
                      index -> {
                        KeyBuilder position = new KeyBuilder();
                        keys.accept(position, index);
                        return new PipelineRow(
                            position.build(), rows.documents().at(batch, index).document().get());
                      });
          return stage.apply(documents, deadline).map(PipelineRow::encoded);
        };
    return new ChainLink(
        RowShape.ofMadeRows(),
        next ->
            Operator.of(
                compiler,
                batch ->
                    PositionedDocuments.forEachBatch(changed.apply(batch), 0, deadline, next::add),
                next::finish));
  }

  private Operator sink(Fragment fragment, RowShape rows, KernelCompiler compiler) {
    int node = fragment.exchangeNode();
    if (fragment.exchange() instanceof Exchange.Partials partials) {
      GroupRun groups = run.groups(partials.group());
      GroupInputs inputs = new GroupInputs(partials.group().aggregation(), rows, compiler);
      return Operator.of(
          compiler,
          batch -> groups.add(batch, inputs),
          () -> meters.timed(node, deadline, groups.partials().map(Exchange::chunk)));
    }
    if (fragment.exchange() instanceof Exchange.JoinInput input) {
      ChunkWriter writer = new ChunkWriter(input.layout(), rows, compiler);
      Partitions chunks = run.partitions();
      return Operator.of(
          compiler,
          batch -> chunks.add(writer.chunkOf(batch)),
          () -> chunks.take(0, 1).atEnd(chunks::close).map(Exchange::chunk));
    }
    if (fragment.exchange() instanceof Exchange.Rows exchange) {
      FirstRows firstRows =
          run.closing(new FirstRows(exchange.limit(), rows, compiler, run.limits()));
      return Operator.of(
          compiler, firstRows::add, () -> meters.timed(node, deadline, firstRows.inOrder()));
    }
    Collection<List<Fragment>> branches =
        ((Exchange.Branches) fragment.exchange()).byName().values();
    return fork(
        branches.stream()
            .map(branch -> meters.beside(node, deadline, chain(branch.get(0), rows)))
            .toList(),
        compiler);
  }

  private ChainLink replaceRoot(Stage.ReplaceRoot stage, RowShape rows, KernelCompiler compiler) {
    RowShape replaced =
        rows.replaced(stage.expression(), document -> stage.apply(document, deadline));
    if (stage.expression() instanceof Expression.ObjectOf) return new ChainLink(replaced);
    Formula roots = new Formula(stage.expression(), rows, compiler);
    Consumer<Batch> check =
        batch -> {
          Vector values = roots.evaluate(batch);
          for (int i = 0; i < batch.count(); i++) {
            if (!values.isEntryOf(i, BsonType.DOCUMENT)) throw stage.notAnObject(values.valueAt(i));
          }
        };
    return new ChainLink(
        replaced, next -> Operator.of(compiler, check.andThen(next::add), next::finish));
  }

  /** A facet's branches share one scan: each batch goes to all of them. */
  private static Operator fork(List<Operator> branches, KernelCompiler compiler) {
    Supplier<RowStream<Keyed>> finish =
        () -> {
          List<RowStream<Keyed>> tagged = new ArrayList<>();
          for (Operator branch : branches) {
            int number = tagged.size();
            tagged.add(branch.finish().map(item -> Exchange.Branches.tagged(number, item)));
          }
          return RowStream.of(tagged).flatMap(items -> items);
        };
    return Operator.of(compiler, batch -> branches.forEach(branch -> branch.add(batch)), finish);
  }
}
