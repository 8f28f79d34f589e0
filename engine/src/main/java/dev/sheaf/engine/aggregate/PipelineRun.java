package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.Source;
import dev.sheaf.engine.aggregate.group.Groups;
import dev.sheaf.engine.aggregate.stage.Chain;
import dev.sheaf.engine.aggregate.stage.Row;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.aggregate.stage.Workspace;
import dev.sheaf.engine.sort.Keyed;
import dev.sheaf.engine.value.Documents;
import java.util.List;
import java.util.function.Consumer;

/**
 * The steps of a split pipeline, under one query's limits on one instance. No step reads anything
 * until its result is pulled, and each may be pulled by a different thread. Closing frees the
 * memory and the files of all, and must wait until none is being pulled.
 */
public final class PipelineRun implements AutoCloseable {
  private final SplitPipeline plan;
  private final Workspace work;

  PipelineRun(SplitPipeline plan, Workspace work) {
    this.plan = plan;
    this.work = work;
  }

  /** A shard's items, from the scan's documents, which come in order under their positions. */
  public Source<Keyed> onShard(Source<Keyed> documents) {
    return plan.exchange.send(
        Chain.ordered(documents.map(Row::of), work).through(plan.onShard), work);
  }

  /** The same items, from a feed that does the scan and the {@link SplitPipeline#grouping}. */
  public Source<Keyed> onShardGroups(Consumer<Groups> feed) {
    if (!plan.groupsAreLocal()) return ((Exchange.Partials) plan.exchange).batches(feed, work);
    int index = plan.perDocumentStages();
    Source<Row> groups = ((Stage.Group) plan.onShard.get(index)).finish(feed, work);
    List<Stage> after = plan.onShard.subList(index + 1, plan.onShard.size());
    return plan.exchange.send(Chain.unordered(groups, work).through(after), work);
  }

  /** Merges the items of shards, or the results of such merges. */
  public Source<Keyed> merge(List<Source<Keyed>> parts) {
    return plan.exchange.merge(parts, work);
  }

  /** The result's documents as BSON, from the merged items of all shards. */
  public Source<byte[]> finish(Source<Keyed> merged) {
    return plan.exchange
        .receive(merged, work)
        .through(plan.onRouter)
        .inOrder()
        .map(row -> Documents.bytesOf(row.document()));
  }

  @Override
  public void close() {
    work.close();
  }
}
