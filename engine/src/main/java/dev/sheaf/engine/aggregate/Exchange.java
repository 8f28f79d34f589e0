package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.Source;
import dev.sheaf.engine.aggregate.group.Groups;
import dev.sheaf.engine.aggregate.stage.Chain;
import dev.sheaf.engine.aggregate.stage.Row;
import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.aggregate.stage.Workspace;
import dev.sheaf.engine.sort.KeyMerge;
import dev.sheaf.engine.sort.Keyed;
import java.util.List;
import java.util.function.Consumer;

/** What travels from the shards to the router, and how it merges on the way. */
sealed interface Exchange {
  /** The items of one shard. */
  Source<Keyed> send(Chain rows, Workspace work);

  Source<Keyed> merge(List<Source<Keyed>> parts, Workspace work);

  Chain receive(Source<Keyed> items, Workspace work);

  /** Documents under their positions, in order, of which only the first so many matter. */
  record Rows(long limit) implements Exchange {
    @Override
    public Source<Keyed> send(Chain rows, Workspace work) {
      return rows.inOrder().map(Row::encoded);
    }

    @Override
    public Source<Keyed> merge(List<Source<Keyed>> parts, Workspace work) {
      return KeyMerge.of(parts, Keyed::key).limit(limit);
    }

    @Override
    public Chain receive(Source<Keyed> items, Workspace work) {
      return Chain.ordered(items.map(Row::of), work);
    }
  }

  /** Batches of unfinished groups, with empty keys and in no order. */
  record Partials(Stage.Group group) implements Exchange {
    private static final byte[] NO_KEY = {};

    @Override
    public Source<Keyed> send(Chain rows, Workspace work) {
      return batches(groups -> Stage.Group.addAll(rows.inAnyOrder(), groups), work);
    }

    @Override
    public Source<Keyed> merge(List<Source<Keyed>> parts, Workspace work) {
      if (parts.size() == 1) return parts.get(0);
      return batches(groups -> parts.forEach(part -> mergeAll(part, groups)), work);
    }

    @Override
    public Chain receive(Source<Keyed> items, Workspace work) {
      return Chain.unordered(group.finish(groups -> mergeAll(items, groups), work), work);
    }

    Source<Keyed> batches(Consumer<Groups> feed, Workspace work) {
      Groups groups = work.groups(group.aggregation());
      return Source.lazy(
          () -> {
            feed.accept(groups);
            return groups.partials().map(batch -> new Keyed(NO_KEY, batch));
          });
    }

    private static void mergeAll(Source<Keyed> batches, Groups groups) {
      for (Keyed batch = batches.next(); batch != null; batch = batches.next()) {
        groups.merge(batch.value());
      }
    }
  }
}
