package dev.sheaf.topology.write;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.topology.log.WriteCommand.Modified;
import dev.sheaf.topology.log.WriteCommand.Step;
import dev.sheaf.topology.log.WriteCommand.Target;
import dev.sheaf.topology.log.WriteCommand.Transact;
import dev.sheaf.topology.log.WriteCommand.Transacted;
import dev.sheaf.topology.write.WriteRequest.InsertRequest;
import dev.sheaf.topology.write.WriteRequest.TransactionWrite;
import dev.sheaf.topology.write.WriteResult.Acknowledged;
import dev.sheaf.topology.write.WriteRouter.RoutedWrite;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Operations that all concern one shard, and become one command in its log. */
final class RoutedTransaction implements RoutedWrite {

  private sealed interface TransactionStep {
    int idsNeeded();

    RoutedStep route(WriteExecution execution);
  }

  private record RoutedStep(int shard, Step step, Function<Modified, WriteResult> result) {}

  private final List<TransactionStep> parts = new ArrayList<>();

  RoutedTransaction(List<TransactionWrite> writes, WriteSetting setting) {
    if (writes.isEmpty()) {
      throw new Refusal(
          ErrorCode.INVALID_TRANSACTION, "A transaction needs at least one operation.");
    }
    TransactionWrite.checkCount(writes.size());
    for (TransactionWrite write : writes) {
      parts.add(TransactionWrite.at(parts.size(), () -> check(write, setting)));
    }
  }

  private static TransactionStep check(TransactionWrite write, WriteSetting setting) {
    if (write.request() instanceof InsertRequest insert) {
      TransactionWrite.checkCount(insert.documents().size());
      return new Inserting(
          new RoutedInsert(
              setting.layout(write.collection()), insert.documents(), setting.documentLimit()));
    }
    CheckedUpdate update = setting.check(write.collection(), write.request());
    return new Updating(update, write.expectMatched());
  }

  @Override
  public int idsNeeded() {
    return parts.stream().mapToInt(TransactionStep::idsNeeded).sum();
  }

  @Override
  public Acknowledged carryOut(WriteExecution execution) {
    return execution.rerouting(() -> attempt(execution));
  }

  private Acknowledged attempt(WriteExecution execution) {
    List<RoutedStep> routed = new ArrayList<>();
    for (TransactionStep part : parts) {
      RoutedStep next = TransactionWrite.at(routed.size(), () -> part.route(execution));
      if (!routed.isEmpty() && next.shard() != routed.get(0).shard()) {
        String reason =
            "It is for shard %d, and operation 0 for shard %d."
                .formatted(next.shard(), routed.get(0).shard());
        throw Transact.refusalAt(routed.size(), spansShards(reason));
      }
      routed.add(next);
    }
    Transact command = new Transact(routed.stream().map(RoutedStep::step).toList());
    List<Modified> done = execution.call(routed.get(0).shard(), command, Transacted.class).steps();
    List<WriteResult> results = new ArrayList<>();
    for (int i = 0; i < done.size(); i++) results.add(routed.get(i).result().apply(done.get(i)));
    return execution.acknowledge(new WriteResult.Committed(results));
  }

  private record Inserting(RoutedInsert insert) implements TransactionStep {
    @Override
    public int idsNeeded() {
      return insert.idsNeeded();
    }

    @Override
    public RoutedStep route(WriteExecution execution) {
      List<RoutedInsert.InsertItem> items =
          IntStream.range(0, insert.size()).mapToObj(i -> insert.prepare(i, execution)).toList();
      CollectionLayout layout = execution.layout(insert.collection());
      List<Integer> shards =
          items.stream()
              .map(item -> layout.place(item.document()).shard())
              .distinct()
              .sorted()
              .toList();
      if (shards.size() > 1) {
        throw spansShards("Its documents are for shards %s.".formatted(shards));
      }
      List<byte[]> documents = items.stream().map(RoutedInsert.InsertItem::document).toList();
      Step step = new Step(Target.of(layout, shards.get(0)), documents, null, null);
      return new RoutedStep(shards.get(0), step, done -> RoutedInsert.resultOf(items));
    }
  }

  private record Updating(CheckedUpdate update, @Nullable Long expectMatched)
      implements TransactionStep {
    @Override
    public int idsNeeded() {
      return update.idsNeeded();
    }

    @Override
    public RoutedStep route(WriteExecution execution) {
      CollectionLayout layout = execution.layout(update.collection());
      List<Integer> shards = update.route(layout).shards();
      if (shards.size() > 1) {
        throw spansShards(
            "Its filter does not pin the shard key %s, so it reaches shards %s."
                .formatted(layout.key().pattern(), shards));
      }
      Target target = Target.of(layout, shards.get(0));
      Step step = new Step(target, List.of(), update.stampedBy(execution), expectMatched);
      return new RoutedStep(shards.get(0), step, update::resultOf);
    }
  }

  private static Refusal spansShards(String reason) {
    return new Refusal(
        ErrorCode.TRANSACTION_SPANS_SHARDS,
        reason
            + " A transaction works on one shard: give every operation the same value of the shard"
            + " key, in collections that are hashed on it.");
  }
}
