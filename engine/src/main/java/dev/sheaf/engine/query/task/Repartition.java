package dev.sheaf.engine.query.task;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.group.Partitions;
import dev.sheaf.engine.aggregate.operator.ExchangedJoin;
import dev.sheaf.engine.aggregate.operator.ForeignReads;
import dev.sheaf.engine.aggregate.operator.PlanRun;
import dev.sheaf.engine.aggregate.operator.Workers;
import dev.sheaf.engine.aggregate.plan.Exchange;
import dev.sheaf.engine.aggregate.plan.Fragment;
import dev.sheaf.engine.query.scatter.ReadTask;
import dev.sheaf.engine.query.scatter.TaskAttempt;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.Collation;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonInt32;

/**
 * Finishes very many groups on all the instances that have some, so that the router is no ceiling.
 * A large join goes the same way, with its two sides in place of the groups.
 *
 * <ol>
 *   <li>An instance with many partial groups keeps them in {@link HeldPartitions}, and gives the
 *       router a receipt. Its reply stays open, so the groups are freed if the router gives up.
 *   <li>The router sends each holder a {@link MergeTask} for one share of the partitions.
 *   <li>Each holder gets its share from all of them with a {@link TakeTask}, finishes those groups,
 *       runs the plan's next fragment on them, and answers with that fragment's items.
 * </ol>
 *
 * If an instance fails meanwhile, the whole read starts again, and merges on the router.
 */
record Repartition(FragmentTask.TaskContext context, TaskAttempt attempt, ForeignReads foreign)
    implements Workers {
  @Override
  public int threads() {
    return attempt.scanThreads();
  }

  @Override
  public RowStream<Keyed> inBackground(RowStream<Keyed> items) {
    return attempt.readAhead(items, Keyed::heldBytes);
  }

  @Override
  public RowStream<Keyed> repartition(List<HeldRows> inputs, Fragment from, Fragment next) {
    List<List<byte[]>> receipts = new ArrayList<>();
    for (HeldRows input : inputs) {
      receipts.add(new ArrayList<>(input.receipts()));
      if (input.own().bytes() > 0) {
        receipts.get(receipts.size() - 1).add(context.held().hold(input.own(), attempt).receipt());
      }
    }
    List<String> holders =
        receipts.stream()
            .flatMap(List::stream)
            .map(each -> HeldPartitions.PartitionsHandle.of(each).instance())
            .distinct()
            .limit(Partitions.COUNT)
            .toList();
    Map<String, ReadTask<Keyed>> tasks = new HashMap<>();
    for (String holder : holders) {
      List<HeldShare> shares =
          receipts.stream().map(each -> new HeldShare(each, tasks.size(), holders.size())).toList();
      tasks.put(
          holder,
          new MergeTask(
              new Fragment(from.exchangeNode(), List.of(), from.exchange()),
              next,
              shares,
              context,
              (deadline, collation) -> foreign.branch()));
    }
    return next.exchange().merge(attempt.callInstances(tasks));
  }

  /** One of so many equal shares of the partitions that some receipts name. */
  record HeldShare(List<byte[]> receipts, int number, int of) {
    BsonDocument toBson() {
      return new BsonDocument(
              "receipts", new BsonArray(receipts.stream().map(BsonBinary::new).toList()))
          .append("number", new BsonInt32(number))
          .append("of", new BsonInt32(of));
    }

    static HeldShare fromBson(BsonDocument bson) {
      List<byte[]> receipts =
          bson.getArray("receipts").stream().map(each -> each.asBinary().getData()).toList();
      return new HeldShare(
          receipts, bson.getInt32("number").getValue(), bson.getInt32("of").getValue());
    }
  }

  /**
   * Finishes one share of the groups that left a fragment, or joins one share of two sides, and
   * runs the next fragment on that.
   */
  static final class MergeTask extends FragmentTask {
    private final Fragment from;
    private final List<HeldShare> shares;
    private final ReadTasks.ForeignAccess foreign;

    private MergeTask(
        Fragment from,
        Fragment next,
        List<HeldShare> shares,
        TaskContext context,
        ReadTasks.ForeignAccess foreign) {
      super(next, context);
      this.from = from;
      this.shares = shares;
      this.foreign = foreign;
    }

    static MergeTask fromBson(
        BsonDocument bson, HeldPartitions held, ReadTasks.ForeignAccess foreign) {
      TaskContext context = TaskContext.fromBson(bson, held);
      return new MergeTask(
          Fragment.fromBson(bson.getDocument("from"), context.collation()),
          Fragment.fromBson(bson.getDocument("next"), context.collation()),
          bson.getArray("shares").stream()
              .map(each -> HeldShare.fromBson(each.asDocument()))
              .toList(),
          context,
          foreign);
    }

    @Override
    public BsonDocument toBson() {
      return context
          .toBson(ReadTasks.TaskKind.MERGE)
          .append("from", from.toBson())
          .append("next", fragment.toBson())
          .append("shares", new BsonArray(shares.stream().map(HeldShare::toBson).toList()));
    }

    @Override
    public InstanceWork<Keyed> start(TaskAttempt attempt) {
      return InstanceWork.withoutShards(
          () -> {
            PlanRun run =
                context.start(
                    attempt, foreign.open(attempt.limits().deadline(), context.collation()));
            IntFunction<RowStream<Keyed>> chunks =
                input -> from.exchange().merge(attempt.callInstances(takes(shares.get(input))));
            RowStream<Keyed> items =
                from.exchange() instanceof Exchange.Partials
                    ? run.onGroups(
                        run.collect(from, chunks.apply(0), receipt -> {}), from, fragment)
                    : new ExchangedJoin(run, from, fragment)
                        .byPartition(
                            run.collectChunks(chunks.apply(0), receipt -> {}),
                            run.collectChunks(chunks.apply(1), receipt -> {}));
            return handOver(items, run, attempt);
          });
    }

    private Map<String, ReadTask<Keyed>> takes(HeldShare share) {
      Map<String, ReadTask<Keyed>> takes = new HashMap<>();
      share.receipts().stream()
          .collect(
              Collectors.groupingBy(each -> HeldPartitions.PartitionsHandle.of(each).instance()))
          .forEach(
              (holder, own) ->
                  takes.put(
                      holder,
                      new TakeTask(
                          new HeldShare(own, share.number(), share.of()), context.held())));
      return takes;
    }
  }

  /** Takes one share of what an instance holds. */
  record TakeTask(HeldShare share, HeldPartitions held) implements ReadTask<Keyed> {
    @Override
    public BsonDocument toBson() {
      return ReadTasks.TaskKind.TAKE.toBson(Collation.SIMPLE).append("share", share.toBson());
    }

    @Override
    public InstanceWork<Keyed> start(TaskAttempt attempt) {
      return InstanceWork.withoutShards(
          () ->
              RowStream.of(share.receipts())
                  .flatMap(
                      receipt ->
                          held.take(
                              HeldPartitions.PartitionsHandle.of(receipt).id(),
                              share.number(),
                              share.of()))
                  .map(Exchange::chunk));
    }

    @Override
    public RowStream<Keyed> merge(List<RowStream<Keyed>> parts, TaskAttempt attempt) {
      return RowStream.of(parts).flatMap(part -> part);
    }

    @Override
    public void write(Keyed chunk, DataOutputStream out) throws IOException {
      chunk.write(out);
    }

    @Override
    public Keyed read(DataInputStream in) throws IOException {
      return Keyed.read(in);
    }

    @Override
    public long heldBytes(Keyed chunk) {
      return chunk.heldBytes();
    }

    @Override
    public boolean isShort() {
      return true;
    }
  }
}
