package dev.sheaf.topology.shard.ingest;

import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.SourceCommand;
import dev.sheaf.topology.log.WalkCommand;
import dev.sheaf.topology.log.WalkCommand.Stamped;
import dev.sheaf.topology.log.WalkCommand.WalkStep;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.SourceStamp;
import dev.sheaf.topology.metadata.Tombstone;
import dev.sheaf.topology.shard.write.DocumentWriter;
import dev.sheaf.topology.statemachine.ResumableWalk;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyExpiry;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Takes the steps of {@link WalkCommand} on one shard. */
public record WalkSteps(
    int shard, MachineState state, Outbox outbox, DocumentWriter edits, Turn turn) {
  private static final int MAX_LISTED_BYTES = 256 << 10;
  private static final int STAMP_BYTES = 128;

  public WalkStep apply(WalkCommand command) {
    CollectionMetadata metadata = edits.writable(command.target());
    if (command instanceof WalkCommand.RemoveTruncated step) {
      return removeTruncated(metadata, step);
    }
    if (command instanceof WalkCommand.ListStamped step) return list(metadata, step);
    if (command instanceof WalkCommand.ForgetRejected step) {
      return new WalkStep(
          new RejectedRecords(state, turn).forget(metadata.entry().lineage(), step), List.of());
    }
    if (command instanceof WalkCommand.ForgetIds step) return forgetIds(metadata, step);
    if (command instanceof WalkCommand.AnnounceIds step) return announceIds(metadata, step);
    return remove(metadata, ((WalkCommand.RemoveStamped) command).documents());
  }

  private WalkStep forgetIds(CollectionMetadata metadata, WalkCommand.ForgetIds step) {
    Map<Integer, List<Tombstone>> moving = new TreeMap<>();
    AtomicLong bytes = new AtomicLong();
    KeyRanges keys =
        KeyRanges.union(
            List.of(KeyPrefix.ID_MEMORY.of(metadata.id()), KeyPrefix.TOMBSTONE.of(metadata.id())));
    byte[] next =
        ResumableWalk.over(
            state,
            keys,
            step.from(),
            () -> bytes.get() >= MAX_LISTED_BYTES || turn.isSpent(),
            entry -> {
              if (KeyPrefix.ID_MEMORY.holds(entry.key())) {
                state.delete(entry.key());
                return;
              }
              Tombstone tombstone = RecordCodec.decode(entry.value(), Tombstone.class);
              if (step.andVersions()) {
                if (tombstone.forgetAt() != null) {
                  new KeyExpiry(state).cancel(entry.key(), tombstone.forgetAt());
                }
                state.delete(entry.key());
              } else {
                bytes.addAndGet(entry.value().length);
                metadata.entry().takersOf(tombstone.id()).stream()
                    .filter(taker -> taker != shard)
                    .forEach(
                        taker ->
                            moving
                                .computeIfAbsent(taker, none -> new ArrayList<>())
                                .add(tombstone));
              }
            });
    moving.forEach(
        (taker, tombstones) ->
            outbox.send(taker, new SourceCommand.Remember(metadata.id(), List.of(), tombstones)));
    return new WalkStep(next, List.of());
  }

  private WalkStep announceIds(CollectionMetadata metadata, WalkCommand.AnnounceIds step) {
    return new WalkStep(
        ResumableWalk.over(
            state,
            metadata.layout().ownedKeys(shard),
            step.from(),
            turn::isSpent,
            document ->
                edits.directoryUpdates().add(metadata, document.key(), null, document.value())),
        List.of());
  }

  private WalkStep removeTruncated(CollectionMetadata metadata, WalkCommand.RemoveTruncated step) {
    byte[] next =
        ResumableWalk.over(
            state,
            metadata.layout().ownedKeys(shard),
            step.from(),
            turn::isSpent,
            document -> {
              if (step.truncation().removes(of(document.key()))) {
                edits.put(metadata, document.key(), null);
              }
            });
    return new WalkStep(next, List.of());
  }

  private WalkStep list(CollectionMetadata metadata, WalkCommand.ListStamped step) {

    List<Stamped> found = new ArrayList<>();
    AtomicLong bytes = new AtomicLong();
    byte[] next =
        ResumableWalk.over(
            state,
            metadata
                .layout()
                .chunks()
                .ownedBy(shard)
                .under(KeyPrefix.STAMP.key(metadata.id()).build()),
            step.from(),
            () -> bytes.get() >= MAX_LISTED_BYTES || turn.isSpent(),
            entry -> {
              SourceStamp stamp = RecordCodec.decode(entry.value(), SourceStamp.class);
              if (stamp.topic() == step.origin().topicHash()
                  && stamp.partition() == step.origin().partition()) {
                byte[] storedKey = entry.key().clone();
                storedKey[0] = KeySpace.DOCUMENTS.start(metadata.id())[0];
                found.add(new Stamped(storedKey, stamp));
                bytes.addAndGet(entry.key().length + STAMP_BYTES);
              }
            });
    return new WalkStep(next, found);
  }

  private WalkStep remove(CollectionMetadata metadata, List<Stamped> documents) {
    int done = 0;
    while (done < documents.size() && (done == 0 || !turn.isSpent())) {
      Stamped each = documents.get(done++);
      if (each.stamp().equals(of(each.storedKey()))) edits.put(metadata, each.storedKey(), null);
    }
    return new WalkStep(null, documents.subList(done, documents.size()));
  }

  private @Nullable SourceStamp of(byte[] storedKey) {
    return state.read(KeyPrefix.STAMP.beside(storedKey), SourceStamp.class).orElse(null);
  }
}
