package dev.sheaf.topology.write;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.topology.command.Batches;
import dev.sheaf.topology.command.Outcome;
import dev.sheaf.topology.command.WriteCommand.Failure;
import dev.sheaf.topology.command.WriteCommand.Insert;
import dev.sheaf.topology.command.WriteCommand.Inserted;
import dev.sheaf.topology.command.WriteCommand.Target;
import dev.sheaf.topology.write.Insertion.Item;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Takes an insert's documents to their shards, and keeps track of those that no shard has taken.
 */
final class Delivery {
  private final String collection;
  private final Map<Integer, Item> unsent = new TreeMap<>();
  private final Errand errand;
  private final Map<Integer, Refusal> errors = new HashMap<>();

  Delivery(String collection, List<Item> items, Errand errand) {
    this.collection = collection;
    this.errand = errand;
    items.forEach(item -> unsent.put(item.index(), item));
  }

  /**
   * Gives the refusals by position. One batch goes to each shard at a time, so that other clients'
   * writes get their turns. It may be called again after it has refused the layout as outdated.
   */
  Map<Integer, Refusal> send() {
    CollectionLayout layout = errand.layout(collection);
    Map<Integer, Iterator<List<Item>>> batches = new TreeMap<>();
    byShard(layout)
        .forEach(
            (shard, all) ->
                batches.put(shard, Batches.of(all, item -> item.document().length).iterator()));
    while (!batches.isEmpty()) {
      Map<Integer, List<Item>> round = new TreeMap<>();
      batches.forEach((shard, rest) -> round.put(shard, rest.next()));
      batches.values().removeIf(rest -> !rest.hasNext());
      send(layout, round);
    }
    return errors;
  }

  private Map<Integer, List<Item>> byShard(CollectionLayout layout) {
    Map<Integer, List<Item>> byShard = new TreeMap<>();
    Map<Integer, Refusal> unplaced = new HashMap<>();
    for (Item item : unsent.values()) {
      try {
        byShard
            .computeIfAbsent(layout.place(item.document()).shard(), none -> new ArrayList<>())
            .add(item);
      } catch (Refusal unplaceable) {
        unplaced.put(item.index(), unplaceable);
      }
    }
    if (!unplaced.isEmpty() && errand.isMisled()) throw Target.outdated();
    errors.putAll(unplaced);
    unplaced.keySet().forEach(unsent::remove);
    return byShard;
  }

  private void send(CollectionLayout layout, Map<Integer, List<Item>> round) {
    Map<Integer, Insert> commands = new TreeMap<>();
    round.forEach(
        (shard, batch) ->
            commands.put(
                shard,
                new Insert(Target.of(layout, shard), batch.stream().map(Item::document).toList())));
    SortedMap<Integer, Outcome> outcomes = errand.round(commands);
    outcomes.forEach(
        (shard, outcome) -> {
          if (outcome.refusal() != null) return;
          List<Item> batch = requireNonNull(round.get(shard));
          batch.forEach(item -> unsent.remove(item.index()));
          for (Failure failure : outcome.answerAs(Inserted.class).failures()) {
            errors.put(batch.get(failure.index()).index(), Refusal.fromBson(failure.refusal()));
          }
        });
    outcomes.values().forEach(Outcome::check);
  }
}
