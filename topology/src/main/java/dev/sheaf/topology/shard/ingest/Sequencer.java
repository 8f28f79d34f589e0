package dev.sheaf.topology.shard.ingest;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.SequencerCommand.Gather;
import dev.sheaf.topology.log.SequencerCommand.Gathered;
import dev.sheaf.topology.log.SequencerCommand.Item;
import dev.sheaf.topology.log.SequencerCommand.Locate;
import dev.sheaf.topology.log.SequencerCommand.Located;
import dev.sheaf.topology.log.SequencerCommand.Reply;
import dev.sheaf.topology.log.SequencerCommand.Request;
import dev.sheaf.topology.log.SequencerCommand.Settle;
import dev.sheaf.topology.log.SequencerCommand.Unanswered;
import dev.sheaf.topology.log.SequencerCommand.Unlock;
import dev.sheaf.topology.log.SequencerCommand.Verdict;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Relay;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.shard.outbox.RoundSender;
import dev.sheaf.topology.shard.write.DocumentWriter;
import dev.sheaf.topology.statemachine.ResumableWalk;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import dev.sheaf.topology.store.StoredQueue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.bson.BsonValue;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * Takes a collection's waiting records through the steps that {@link SequencerCommand} lists. One
 * batch is finished before the next begins, so the records take effect in the order of the queue.
 */
public final class Sequencer {
  private static final int BATCH_RECORDS = 2_000;
  private static final int BATCH_BYTES = 1 << 20;

  /** The stored form of records of one partition, from its reader or forwarded by a home. */
  public record WaitingEntry(
      @BsonProperty("origin") Origin origin,
      @BsonProperty("forwarded") boolean forwarded,
      @BsonProperty("items") List<Item> items) {
    boolean isLocated() {
      return items.isEmpty() || items.get(0).relay() != null;
    }

    WaitingEntry with(int index, Item item) {
      List<Item> changed = new ArrayList<>(items);
      changed.set(index, item);
      return new WaitingEntry(origin, forwarded, changed);
    }
  }

  /**
   * The stored form of the step that is under way.
   *
   * @param awaited how many replies are missing, or 0 if no step is under way
   * @param records how many records, from the head of the queue, the step covers
   * @param shards the shards that were asked
   * @param indexes the ids of the collection's indexes when the batch was requested
   * @param backlog the number of records in the queue
   */
  public record SequencerStatus(
      @BsonProperty("step") long step,
      @BsonProperty("awaited") int awaited,
      @BsonProperty("records") int records,
      @BsonProperty("shards") List<Integer> shards,
      @BsonProperty("indexes") List<Integer> indexes,
      @BsonProperty("backlog") long backlog) {
    private static final SequencerStatus IDLE =
        new SequencerStatus(0, 0, 0, List.of(), List.of(), 0);
  }

  private final int shard;
  private final MachineState state;
  private final Outbox outbox;
  private final DocumentWriter documents;
  private final Turn turn;

  Sequencer(int shard, MachineState state, Outbox outbox, DocumentWriter documents, Turn turn) {
    this.shard = shard;
    this.state = state;
    this.outbox = outbox;
    this.documents = documents;
    this.turn = turn;
  }

  public static byte[] statusKey(int collection) {
    return KeyPrefix.SEQUENCER.key(collection).build();
  }

  public static byte[] queueKey(int collection) {
    return KeyPrefix.SEQUENCED.key(collection).build();
  }

  void add(CollectionMetadata metadata, WaitingEntry entry) {
    SequencedRun run = new SequencedRun(metadata);
    run.queue.add(entry);
    run.backlog += entry.items().size();
    run.finish();
  }

  void take(CollectionMetadata metadata, Reply reply) {
    SequencedRun run = new SequencedRun(metadata);
    if (reply.step() != run.step || run.awaited == 0) return;
    run.awaited--;
    if (reply instanceof Unanswered) {
      run.abandon();
    } else if (reply instanceof Located located) {
      state.write(KeyPrefix.REPLY.key(metadata.id(), located.relay().home()), located);
      if (run.awaited == 0) run.place();
    } else if (reply instanceof Gathered gathered) {
      state.write(KeyPrefix.REPLY.key(metadata.id(), gathered.shard()), gathered);
      if (run.awaited == 0) run.decide();
    } else if (run.awaited == 0) {
      run.settle();
    }
    run.finish();
  }

  /** The sequencer's state for one collection, loaded for the duration of one command. */
  private final class SequencedRun {
    private final CollectionMetadata metadata;
    private final StoredQueue<WaitingEntry> queue;
    private final RoundSender roundSender = new RoundSender(shard, state, outbox);
    private long step;
    private int awaited;
    private int records;
    private List<Integer> shards;
    private List<Integer> indexes;
    private long backlog;

    SequencedRun(CollectionMetadata metadata) {
      this.metadata = metadata;
      this.queue = new StoredQueue<>(state, queueKey(metadata.id()), WaitingEntry.class);
      SequencerStatus status =
          state.read(statusKey(metadata.id()), SequencerStatus.class).orElse(SequencerStatus.IDLE);
      step = status.step();
      awaited = status.awaited();
      records = status.records();
      shards = status.shards();
      indexes = status.indexes();
      backlog = status.backlog();
    }

    /** Starts the next step unless one is under way, and stores where things stand. */
    void finish() {
      while (awaited == 0 && !queue.isEmpty()) {
        List<WaitingEntry> batch = nextBatch();
        records = batch.stream().mapToInt(entry -> entry.items().size()).sum();
        indexes = indexesNow();
        step++;
        Map<Integer, ? extends Request> requests =
            batch.get(0).isLocated() ? gathers(batch) : locates(batch);
        requests.forEach(outbox::send);
        shards = List.copyOf(requests.keySet());
        awaited = shards.size();
        if (awaited == 0) {
          decide();
          settle();
        }
      }
      state.write(
          statusKey(metadata.id()),
          new SequencerStatus(step, awaited, records, shards, indexes, backlog));
    }

    private List<Integer> indexesNow() {
      return metadata.layout().indexes().stream().map(IndexSpec::id).toList();
    }

    private List<WaitingEntry> nextBatch() {
      List<WaitingEntry> batch = new ArrayList<>();
      long bytes = 0;
      for (int count = 0;
          batch.size() < queue.size() && count < BATCH_RECORDS && bytes < BATCH_BYTES; ) {
        WaitingEntry entry = queue.get(batch.size());
        if (!batch.isEmpty() && entry.isLocated() != batch.get(0).isLocated()) break;
        batch.add(entry);
        count += entry.items().size();
        bytes += entry.items().stream().mapToLong(Item::bytes).sum();
      }
      return batch;
    }

    /** The entries that hold the step's records. */
    private List<WaitingEntry> batch() {
      List<WaitingEntry> batch = new ArrayList<>();
      for (int count = 0; count < records; count += batch.get(batch.size() - 1).items().size()) {
        batch.add(queue.get(batch.size()));
      }
      return batch;
    }

    private int takerOf(Item item) {
      byte[] document = item.change().document();
      return item.tracked()
          ? metadata.entry().homeOf(IdentityFields.idOf(document))
          : metadata.layout().place(document).shard();
    }

    private Map<Integer, Locate> locates(List<WaitingEntry> batch) {
      Map<Integer, Locate> requests = new TreeMap<>();
      for (WaitingEntry entry : batch) {
        for (Item item : entry.items()) {
          requests
              .computeIfAbsent(
                  takerOf(item), none -> new Locate(metadata.id(), step, new ArrayList<>()))
              .claims()
              .add(IdRouter.claimOf(metadata, entry.origin(), item.change(), item.tracked()));
        }
      }
      return requests;
    }

    private Map<Integer, Gather> gathers(List<WaitingEntry> batch) {
      Map<Integer, Gather> requests = new TreeMap<>();
      SequencedBatch.needsOf(metadata, batch)
          .forEach((owner, needs) -> requests.put(owner, new Gather(metadata.id(), step, needs)));
      return requests;
    }

    private <T> List<T> takeReplies(Class<T> type) {
      List<T> replies = new ArrayList<>();
      for (int asked : shards) {
        byte[] key = KeyPrefix.REPLY.key(metadata.id(), asked);
        replies.add(state.read(key, type).orElseThrow());
        state.delete(key);
      }
      return replies;
    }

    /**
     * Runs once all home shards have replied. If no record changes a shard key, the records are
     * sent straight to their shards, in order.
     */
    void place() {
      List<Located> replies = takeReplies(Located.class);
      List<WaitingEntry> batch = located(replies);
      backlog -= records - batch.stream().mapToInt(entry -> entry.items().size()).sum();
      if (batch.stream()
          .flatMap(entry -> entry.items().stream())
          .anyMatch(item -> IdRouter.rekeys(item.former(), keyOf(item)))) {
        for (int index = 0; index < batch.size(); index++) queue.set(index, batch.get(index));
        return;
      }
      RoutedRecords onward = new RoutedRecords(metadata, outbox, turn);
      for (WaitingEntry entry : batch) {
        entry
            .items()
            .forEach(
                item ->
                    onward.add(
                        entry.origin(),
                        item.change(),
                        item.change().document(),
                        keyOf(item),
                        item.former()));
        backlog -= entry.items().size();
        queue.removeFirst();
      }
      onward.send(roundSender, 0, replies.stream().map(Located::relay).toList());
    }

    private byte @Nullable [] keyOf(Item item) {
      Change change = item.change();
      return change.deletes() ? null : metadata.layout().place(change.document()).storedKey();
    }

    /** The batch without the records that are outdated or repeated. */
    private List<WaitingEntry> located(List<Located> replies) {
      Map<Integer, Iterator<Verdict>> verdicts = new HashMap<>();
      Map<Integer, Relay> relays = new HashMap<>();
      for (Located reply : replies) {
        verdicts.put(reply.relay().home(), reply.verdicts().iterator());
        relays.put(reply.relay().home(), reply.relay());
      }
      List<WaitingEntry> batch = new ArrayList<>();
      for (WaitingEntry entry : batch()) {
        List<Item> items = new ArrayList<>();
        for (Item item : entry.items()) {
          int taker = takerOf(item);
          List<byte[]> former = requireNonNull(verdicts.get(taker)).next().former();
          if (former != null) {
            items.add(new Item(item.change(), item.tracked(), relays.get(taker), former));
          }
        }
        batch.add(new WaitingEntry(entry.origin(), false, items));
      }
      return batch;
    }

    /**
     * Runs once all shards have sent their documents, and stages the result. Records that the
     * replies do not cover wait for the next batch.
     */
    void decide() {
      SequencedBatch rekeying =
          new SequencedBatch(metadata, state, outbox, documents, takeReplies(Gathered.class));
      records = indexes.equals(indexesNow()) ? rekeying.apply(queue, records, turn) : 0;
      step++;
      SortedMap<Integer, List<Command>> writes = rekeying.writes(indexes);
      for (int asked : shards) {
        Unlock unlock = new Unlock(metadata.id(), step, rekeying.relays());
        List<Command> staged = writes.get(asked);
        if (staged == null) outbox.send(asked, unlock);
        else staged.add(unlock);
      }
      roundSender.stage(metadata.id(), writes);
      awaited = shards.size();
    }

    /** Removes the step's records from the queue, once they have taken effect. */
    void settle() {
      remove((origin, item) -> {});
    }

    /**
     * Rejects the step's records and unlocks the shards, because an operator has skipped part of
     * the step.
     */
    void abandon() {
      ResumableWalk.deleteAll(state, KeyPrefix.REPLY.of(metadata.id()));
      shards.forEach(asked -> outbox.send(asked, new Unlock(metadata.id(), -1, List.of())));
      RejectedRecords rejections = new RejectedRecords(state, turn);
      remove(
          (origin, item) -> {
            rejections.add(
                metadata,
                origin,
                item.change().offset(),
                item.change().document(),
                Outcome.skipped());
            documents.directoryUpdates().giveBack(metadata, item);
          });
      awaited = 0;
    }

    private void remove(BiConsumer<Origin, Item> each) {
      Map<Integer, List<BsonValue>> settled = new TreeMap<>();
      for (int left = records; !queue.isEmpty(); queue.removeFirst()) {
        WaitingEntry entry = queue.get(0);
        List<Item> items = entry.items();
        int done = Math.min(left, items.size());
        for (Item item : items.subList(0, done)) {
          each.accept(entry.origin(), item);
          if (!entry.forwarded()) continue;
          settled
              .computeIfAbsent(takerOf(item), none -> new ArrayList<>())
              .add(IdentityFields.idOf(item.change().document()));
        }
        left -= done;
        if (done == items.size()) continue;
        if (done > 0) {
          queue.set(
              0,
              new WaitingEntry(
                  entry.origin(), entry.forwarded(), items.subList(done, items.size())));
        }
        break;
      }
      backlog -= records;
      settled.forEach((home, ids) -> outbox.send(home, new Settle(metadata.id(), ids)));
    }
  }
}
