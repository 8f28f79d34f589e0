package dev.sheaf.topology.write;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.QueryEngine;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.log.WriteCommand.Modification;
import dev.sheaf.topology.log.WriteCommand.Modified;
import dev.sheaf.topology.write.WriteResult.Acknowledged;
import dev.sheaf.topology.write.WriteRouter.RoutedWrite;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;

/** An update or a delete, which follows its documents wherever they move meanwhile. */
record RoutedUpdate(CheckedUpdate update, QueryEngine queries, Deadline wanted)
    implements RoutedWrite {
  @Override
  public int idsNeeded() {
    return update.idsNeeded();
  }

  @Override
  public Acknowledged carryOut(WriteExecution execution) {
    return execution.acknowledge(update.resultOf(modify(update.stampedBy(execution), execution)));
  }

  Modified modify(Modification modification, WriteExecution execution) {
    MultiUpdate onEachShard = new MultiUpdate(update, modification, execution, wanted);
    return execution.rerouting(
        () -> {
          CollectionLayout layout = execution.layout(update.collection());
          List<Integer> shards = update.route(layout).shards();
          return update.multi() || shards.size() == 1
              ? onEachShard.over(layout, shards)
              : new SingleUpdate(
                      layout,
                      update.asFind(new BsonDocument(), new BsonDocument()),
                      queries,
                      execution)
                  .until(
                      (target, shard, match) ->
                          Optional.of(
                                  execution.call(
                                      shard,
                                      new WriteCommand.ModifyOne(
                                          target, modification, match.storedKey()),
                                      Modified.class))
                              .filter(done -> done.matched() > 0))
                  .orElse(Modified.NOTHING);
        });
  }
}
