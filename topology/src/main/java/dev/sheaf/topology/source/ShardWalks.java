package dev.sheaf.topology.source;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.RequestId;
import dev.sheaf.topology.log.WalkCommand;
import dev.sheaf.topology.log.WalkCommand.WalkStep;
import dev.sheaf.topology.log.WriteCommand.Target;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.store.CollectionMetadata;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Takes shards through a collection's keys, one {@link WalkCommand} at a time. */
record ShardWalks(SourceSettings settings, String name, int lineage) {
  interface StepMaker {
    WalkCommand stepOn(int shard, Target target, byte[] from);
  }

  /**
   * Runs the work, and repeats it if the chunk map changed meanwhile, since a chunk that moves
   * between shards could be missed on both.
   */
  void underOneMap(Consumer<CollectionMetadata> work) {
    while (true) {
      CollectionMetadata metadata = current();
      try {
        work.accept(metadata);
        CollectionMetadata now = current();
        if (now.id() == metadata.id()
            && now.layout().chunks().version() == metadata.layout().chunks().version()) {
          return;
        }
      } catch (Refusal refusal) {
        if (!Target.isOutdated(refusal)) throw refusal;
      }
    }
  }

  private CollectionMetadata current() {
    CollectionMetadata metadata = settings.catalog().current(name, Deadlines.standard());
    if (metadata.entry().lineage() != lineage) throw CollectionEntry.notFound(name);
    return metadata;
  }

  /** Walks every shard, since one that owns no chunk may still be the home of ids. */
  void walk(CollectionMetadata metadata, StepMaker steps) {
    walk(metadata, steps, (shard, step) -> {});
  }

  void walk(CollectionMetadata metadata, StepMaker steps, BiConsumer<Integer, WalkStep> onStep) {
    Map<Integer, WalkCommand> next = new TreeMap<>();
    BiConsumer<Integer, byte[]> goOn =
        (shard, from) ->
            next.put(shard, steps.stepOn(shard, Target.of(metadata.layout(), shard), from));
    settings.catalog().plan().allShards().forEach(shard -> goOn.accept(shard, new byte[0]));
    while (!next.isEmpty()) {
      Map<Integer, WalkStep> done = call(next);
      next.clear();
      done.forEach(
          (shard, step) -> {
            onStep.accept(shard, step);
            if (step.next() != null) goOn.accept(shard, step.next());
          });
    }
  }

  Map<Integer, WalkStep> call(Map<Integer, WalkCommand> commands) {
    Map<Integer, WalkStep> steps = new TreeMap<>();
    settings
        .commandClient()
        .call(commands, RequestId.fresh(System.currentTimeMillis()), Deadlines.standard())
        .forEach((shard, outcome) -> steps.put(shard, outcome.answerAs(WalkStep.class)));
    return steps;
  }
}
