package dev.sheaf.engine.column.select;

import dev.sheaf.engine.column.block.Bitmaps;
import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.column.table.BlockView;
import dev.sheaf.engine.filter.Condition;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.kernel.BatchSplitter;
import dev.sheaf.engine.kernel.KernelCompiler;
import dev.sheaf.engine.kernel.RowShape;
import dev.sheaf.engine.kernel.Selector;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.vector.Batch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** Compiles filters into operations on bitmaps, and notes the columns that they read. */
public final class FilterCompiler {
  /**
   * Each condition takes a pass over a block, and each field a pass over its documents. With more
   * conditions than this, one pass over the rows costs less.
   */
  private static final int MAX_CONDITIONS = 256;

  private final Function<FieldPath, ColumnPath> columns;
  private final KernelCompiler compiler;
  private final Deadline deadline;
  private final Set<ColumnPath> fields = new HashSet<>();

  /** For a block's rows. */
  public FilterCompiler(KernelCompiler compiler) {
    this(path -> new ColumnPath(null, path.parts()), compiler);
  }

  /** For the items of an {@code $elemMatch}, whose filter has no expression. */
  FilterCompiler(Function<FieldPath, ColumnPath> columns, KernelCompiler compiler) {
    this.columns = columns;
    this.compiler = compiler;
    this.deadline = compiler.deadline();
  }

  /**
   * Whether columns can be the better way: the filter is short, and needs no whole documents for a
   * text search.
   */
  public static boolean suits(Filter filter) {
    return filter.size() <= MAX_CONDITIONS && filter.textSearch() == null;
  }

  public BlockFilter compile(Filter filter) {
    if (filter instanceof Filter.Field field) return ofField(field);
    if (filter instanceof Filter.Expr expr) return ofExpression(expr);
    if (filter instanceof Filter.Not not) {
      BlockFilter negated = compile(not.clause());
      return (block, among) -> Bitmaps.minus(among, negated.select(block, among));
    }
    // Clauses keep their order, since one may guard the next against an error.
    if (filter instanceof Filter.Or or) {
      return new AnyClause(or.clauses().stream().map(this::compile).toList());
    }
    List<Filter> clauses = new ArrayList<>(filter.conjuncts());
    // Where none can fail, patterns go last, to be tried on the fewest rows.
    if (!filter.hasExpr()) clauses.sort(Comparator.comparing(FilterCompiler::hasPattern));
    return new AllClauses(clauses.stream().map(this::compile).toList());
  }

  public Set<ColumnPath> fields() {
    return fields;
  }

  private BlockFilter ofField(Filter.Field filter) {
    ColumnPath field = columns.apply(filter.path());
    fields.add(field);
    return new FieldFilter(field, filter.condition(), deadline);
  }

  private BlockFilter ofExpression(Filter.Expr filter) {
    KernelCompiler kernels = compiler.fork();
    Selector selector = new Selector(filter, RowShape.ofFrame(), kernels);
    for (List<String> path : kernels.pathsRead()) fields.add(new ColumnPath(null, path));
    BatchSplitter splitter = new BatchSplitter(kernels);
    return (block, among) -> {
      long[] found = new long[among.length];
      Consumer<Batch> test =
          batch -> {
            Batch matches = selector.select(batch);
            for (int i = 0; i < matches.count(); i++) Bitmaps.set(found, matches.rows()[i]);
          };
      BlockFrame.forEachBatch(block, among, deadline, batch -> splitter.run(batch, test));
      return found;
    };
  }

  private static boolean hasPattern(Filter filter) {
    if (filter instanceof Filter.Not not) return hasPattern(not.clause());
    if (filter instanceof Filter.Or or) {
      return or.clauses().stream().anyMatch(FilterCompiler::hasPattern);
    }
    return filter instanceof Filter.Field field && field.condition() instanceof Condition.Matches;
  }

  private record AllClauses(List<BlockFilter> clauses) implements BlockFilter {
    @Override
    public long[] select(BlockView block, long[] among) {
      long[] left = among;
      for (BlockFilter clause : clauses) {
        if (Bitmaps.isEmpty(left)) break;
        left = clause.select(block, left);
      }
      return left;
    }

    @Override
    public boolean mayMatch(BlockView block) {
      for (BlockFilter clause : clauses) {
        if (!clause.mayMatch(block)) return false;
      }
      return true;
    }
  }

  private record AnyClause(List<BlockFilter> clauses) implements BlockFilter {
    @Override
    public long[] select(BlockView block, long[] among) {
      long[] failed = among;
      for (BlockFilter clause : clauses) {
        if (Bitmaps.isEmpty(failed)) break;
        failed = Bitmaps.minus(failed, clause.select(block, failed));
      }
      return Bitmaps.minus(among, failed);
    }

    @Override
    public boolean mayMatch(BlockView block) {
      return clauses.stream().anyMatch(clause -> clause.mayMatch(block));
    }
  }

  /** A filter compiled for columns. For one thread. */
  @FunctionalInterface
  public interface BlockFilter {
    /** The positions in {@code among} that match. */
    long[] select(BlockView block, long[] among);

    /** False if it is plain, without reading a column, that no row of a block matches. */
    default boolean mayMatch(BlockView block) {
      return true;
    }
  }
}
