package dev.sheaf.engine.query.task;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.group.GroupRun;
import dev.sheaf.engine.aggregate.group.Partitions;
import dev.sheaf.engine.aggregate.operator.ForeignReads;
import dev.sheaf.engine.aggregate.operator.Meters;
import dev.sheaf.engine.aggregate.operator.PlanRun;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.plan.Fragment;
import dev.sheaf.engine.query.scatter.ReadTask;
import dev.sheaf.engine.query.scatter.TaskAttempt;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.Collation;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt64;

/**
 * Runs one fragment of an aggregation's plan on an instance, and sends the items of its exchange.
 * Very many partial groups, or rows of a join, are not sent, but held until the instances that will
 * finish them take them. See {@link Repartition}.
 */
public abstract class FragmentTask implements ReadTask<Keyed> {

  final Fragment fragment;
  final TaskContext context;

  /**
   * What all the tasks of one aggregation have in common on an instance.
   *
   * @param heldFromBytes partial groups, or a join's rows, of at least this size are held
   */
  public record TaskContext(
      Meters meters, HeldPartitions held, long heldFromBytes, Collation collation) {
    static TaskContext fromBson(BsonDocument task, HeldPartitions held) {
      return new TaskContext(
          new Meters(task.getBoolean("explain").getValue()),
          held,
          task.getInt64("heldFrom").getValue(),
          ReadTasks.collationOf(task));
    }

    BsonDocument toBson(ReadTasks.TaskKind kind) {
      return kind.toBson(collation)
          .append("explain", BsonBoolean.valueOf(meters.areOn()))
          .append("heldFrom", new BsonInt64(heldFromBytes));
    }

    PlanRun start(TaskAttempt attempt, ForeignReads foreign) {
      PlanRun run =
          new PlanRun(attempt.limits(), meters, new Repartition(this, attempt, foreign), foreign);
      attempt.onClose(run::close);
      return run;
    }
  }

  FragmentTask(Fragment fragment, TaskContext context) {
    this.fragment = fragment;
    this.context = context;
  }

  @Override
  public final RowStream<Keyed> merge(List<RowStream<Keyed>> parts, TaskAttempt attempt) {
    return fragment.exchange().merge(parts);
  }

  @Override
  public final void write(Keyed item, DataOutputStream out) throws IOException {
    item.write(out);
  }

  @Override
  public final Keyed read(DataInputStream in) throws IOException {
    return Keyed.read(in);
  }

  @Override
  public final long heldBytes(Keyed item) {
    return item.heldBytes();
  }

  @Override
  public final boolean isShort() {
    return fragment.exchange().isShort();
  }

  @Override
  public final boolean precedesWait(Keyed item) {
    return fragment.exchange() instanceof Exchange.Chunks && Exchange.isReceipt(item);
  }

  @Override
  public final void writeSummary(DataOutputStream out) throws IOException {
    context.meters().drainTo(out);
  }

  @Override
  public final void readSummary(DataInputStream in) throws IOException {
    context.meters().addFrom(in);
  }

  /** What the router gets of the merged items of this instance's threads. */
  final RowStream<Keyed> handOver(RowStream<Keyed> items, PlanRun run, TaskAttempt attempt) {
    if (fragment.exchange() instanceof Exchange.JoinInput input
        && context.heldFromBytes() < Long.MAX_VALUE
        && input.planned().join().canBeSplit()) {
      return RowStream.lazy(
          () -> {
            Partitions chunks = run.collectChunks(items, receipt -> {});
            if (chunks.bytes() < context.heldFromBytes()) {
              return chunks.take(0, 1).map(Exchange::chunk);
            }
            Partitions split = run.split(input, chunks);
            HeldPartitions.Hold hold = context.held().tryHold(split, attempt);
            return hold == null ? split.take(0, 1).map(Exchange::chunk) : receiptOf(hold);
          });
    }
    if (!(fragment.exchange() instanceof Exchange.Partials)) return items;
    return RowStream.lazy(
        () -> {
          GroupRun groups = run.collect(fragment, items, receipt -> {});
          boolean areMany =
              groups.isPartitioned() && groups.partitioned().bytes() >= context.heldFromBytes();
          HeldPartitions.Hold hold =
              areMany ? context.held().tryHold(groups.partitioned(), attempt) : null;
          if (hold == null) return groups.partials().map(Exchange::chunk);
          return receiptOf(hold);
        });
  }

  private static RowStream<Keyed> receiptOf(HeldPartitions.Hold hold) {
    return RowStream.of(List.of(Exchange.receipt(hold.receipt()))).atEnd(hold::awaitTaken);
  }
}
