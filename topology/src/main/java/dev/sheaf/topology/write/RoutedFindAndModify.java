package dev.sheaf.topology.write;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.query.QueryEngine;
import dev.sheaf.engine.query.task.FindQuery;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.metadata.FormatLevel;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/**
 * An update or a delete of the first match, which answers with that document. On one shard, finding
 * it is part of the command.
 */
final class RoutedFindAndModify implements WriteRouter.RoutedWrite {
  private final CheckedUpdate update;
  private final QueryEngine queries;
  private final BsonDocument sort;
  private final BsonDocument projection;
  private final boolean returnsNew;
  private final FindQuery candidates;

  RoutedFindAndModify(
      CheckedUpdate update, WriteRequest.FindAndModifyRequest request, QueryEngine queries) {
    this.update = update;
    this.queries = queries;
    this.sort = update.bound().sort(request.sort());
    this.projection =
        update.bound().projection(update.variables().inProjection(request.projection()));
    this.returnsNew = request.returnsNew();
    this.candidates = update.asFind(sort, new BsonDocument());
    // Refuses a bad projection before anything is written.
    update.asFind(sort, projection);
  }

  @Override
  public int idsNeeded() {
    return update.idsNeeded();
  }

  @Override
  public WriteResult.Acknowledged carryOut(WriteExecution execution) {
    if (execution.formatLevel() < FormatLevel.SECOND) throw Refusal.needsUpgrade("findAndModify");
    WriteCommand.Modification modification = update.stampedBy(execution);
    Optional<WriteCommand.ModifiedDocument> done =
        execution.rerouting(
            () -> {
              CollectionLayout layout = execution.layout(update.collection());
              List<Integer> shards = update.route(layout).shards();
              if (shards.size() == 1) {
                WriteCommand.Target target = WriteCommand.Target.of(layout, shards.get(0));
                return Optional.of(
                    execution.call(
                        shards.get(0),
                        new WriteCommand.FindAndModify(
                            target, modification, sort, projection, returnsNew, null, 0),
                        WriteCommand.ModifiedDocument.class));
              }
              return new SingleUpdate(layout, candidates, queries, execution)
                  .until(
                      (target, shard, match) -> {
                        Command command =
                            new WriteCommand.FindAndModify(
                                target,
                                modification,
                                sort,
                                projection,
                                returnsNew,
                                match.found(),
                                Objects.requireNonNullElse(match.digest(), 0L));
                        return Optional.of(
                                execution.call(shard, command, WriteCommand.ModifiedDocument.class))
                            .filter(answer -> answer.modified().matched() > 0);
                      });
            });
    return execution.acknowledge(
        new WriteResult.FoundAndModified(
            done.map(WriteCommand.ModifiedDocument::document)
                .map(RawBsonDocument::new)
                .orElse(null),
            update.resultOf(
                done.map(WriteCommand.ModifiedDocument::modified)
                    .orElse(WriteCommand.Modified.NOTHING))));
  }
}
