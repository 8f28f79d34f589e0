package dev.sheaf.topology.write;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.topology.log.CommandBatches;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.log.WriteCommand.Inserted;
import dev.sheaf.topology.log.WriteCommand.Target;
import dev.sheaf.topology.log.WriteCommand.WriteFailure;
import dev.sheaf.topology.write.RoutedInsert.InsertItem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;

/**
 * Takes an insert's documents to their shards, and keeps track of those that no shard has taken.
 */
final class InsertDelivery {
  private final String collection;
  private final Map<Integer, InsertItem> unsent = new TreeMap<>();
  private final WriteExecution execution;
  private final BiFunction<Target, List<byte[]>, WriteCommand> commandOf;
  private final Map<Integer, Refusal> errors = new HashMap<>();

  InsertDelivery(
      String collection,
      List<InsertItem> items,
      WriteExecution execution,
      BiFunction<Target, List<byte[]>, WriteCommand> commandOf) {
    this.commandOf = commandOf;
    this.collection = collection;
    this.execution = execution;
    items.forEach(item -> unsent.put(item.index(), item));
  }

  /**
   * Sends the documents, and returns the refusals by position in the insert. Each shard gets one
   * batch at a time, so that other clients' writes get their turns. After a refusal for an outdated
   * layout, call it again to send the rest.
   */
  Map<Integer, Refusal> send() {
    CollectionLayout layout = execution.layout(collection);
    Map<Integer, Iterator<List<InsertItem>>> batches = new TreeMap<>();
    byShard(layout)
        .forEach(
            (shard, all) ->
                batches.put(
                    shard, CommandBatches.of(all, item -> item.document().length).iterator()));
    while (!batches.isEmpty()) {
      Map<Integer, List<InsertItem>> round = new TreeMap<>();
      batches.forEach((shard, rest) -> round.put(shard, rest.next()));
      batches.values().removeIf(rest -> !rest.hasNext());
      send(layout, round);
    }
    return errors;
  }

  private Map<Integer, List<InsertItem>> byShard(CollectionLayout layout) {
    Map<Integer, List<InsertItem>> byShard = new TreeMap<>();
    Map<Integer, Refusal> unplaced = new HashMap<>();
    for (InsertItem item : unsent.values()) {
      try {
        byShard
            .computeIfAbsent(layout.place(item.document()).shard(), none -> new ArrayList<>())
            .add(item);
      } catch (Refusal unplaceable) {
        unplaced.put(item.index(), unplaceable);
      }
    }
    if (!unplaced.isEmpty() && execution.isMisled()) throw Target.outdated();
    errors.putAll(unplaced);
    unplaced.keySet().forEach(unsent::remove);
    return byShard;
  }

  private void send(CollectionLayout layout, Map<Integer, List<InsertItem>> round) {
    Map<Integer, WriteCommand> commands = new TreeMap<>();
    round.forEach(
        (shard, batch) ->
            commands.put(
                shard,
                commandOf.apply(
                    Target.of(layout, shard), batch.stream().map(InsertItem::document).toList())));
    SortedMap<Integer, Outcome> outcomes = execution.round(commands);
    outcomes.forEach(
        (shard, outcome) -> {
          if (outcome.refusal() != null) return;
          List<InsertItem> batch = requireNonNull(round.get(shard));
          batch.forEach(item -> unsent.remove(item.index()));
          for (WriteFailure failure : outcome.answerAs(Inserted.class).failures()) {
            errors.put(batch.get(failure.index()).index(), Refusal.fromBson(failure.refusal()));
          }
        });
    outcomes.values().forEach(Outcome::check);
  }
}
