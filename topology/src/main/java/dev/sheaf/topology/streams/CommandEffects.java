package dev.sheaf.topology.streams;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.topology.log.ChangeEvent;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandCodec;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.MachineState;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Collects the changes that commands make to one shard, and the commands that they send to others.
 * The local copy takes changes at once, but Kafka gets nothing until {@link #flush}. So a command
 * that throws can be undone on its own shard, without aborting the transaction that all the
 * thread's shards share.
 */
final class CommandEffects implements MachineState, Outbox {
  /** Room for a record's key, headers and framing. */
  private static final int OVERHEAD_BYTES = 1 << 10;

  /** Writes to the changelog, to other shards' logs and to the topic of change events. */
  interface RecordSink {
    void log(WriteOverlay.PendingWrite change);

    void send(int shard, byte[] command, @Nullable SequenceHeader sequenceHeader);

    void announce(int lineage, byte[] change);
  }

  private final int shard;
  private final LocalCopy copy;
  private final RecordSink sink;
  private final StoreFactory.StoreResources shared;

  /**
   * The changes that are not on the disk yet. Those from {@link #flushed} on are not yet sent to
   * Kafka.
   */
  private final List<WriteOverlay.PendingWrite> changes = new ArrayList<>();

  private int flushed;
  private final List<Runnable> sends = new ArrayList<>();
  private final Set<Integer> recipients = new TreeSet<>();
  private boolean hasCommands;

  CommandEffects(int shard, LocalCopy copy, RecordSink sink, StoreFactory.StoreResources shared) {
    this.shard = shard;
    this.copy = copy;
    this.sink = sink;
    this.shared = shared;
  }

  /** Hands the buffered changes and commands to Kafka. Returns whether any command was sent. */
  boolean flush() {
    while (flushed < changes.size()) sink.log(changes.get(flushed++));
    sends.forEach(Runnable::run);
    sends.clear();
    boolean sent = hasCommands;
    hasCommands = false;
    return sent;
  }

  /** Undoes everything since the last flush. */
  void rollBack() {
    sends.clear();
    hasCommands = false;
    changes.subList(flushed, changes.size()).clear();
    copy.rollBackTo(changes);
  }

  /**
   * Gives the changes since the last call, which the caller knows to be on the disk or now writes
   * there.
   */
  List<WriteOverlay.PendingWrite> takeChanges() {
    List<WriteOverlay.PendingWrite> taken = List.copyOf(changes);
    changes.clear();
    flushed = 0;
    return taken;
  }

  /** Whether anything is waiting to go to another log or to listeners. */
  boolean hasSends() {
    return !sends.isEmpty();
  }

  @Override
  public Map<Integer, CollectionMetadata> collections() {
    return copy.state().collections();
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    return copy.state().get(key);
  }

  @Override
  public KeyValueIterator scan(byte[] from, byte[] to, boolean descending) {
    return copy.state().scan(from, to, descending);
  }

  @Override
  public void put(byte[] key, byte[] value) {
    checkFits((long) key.length + value.length);
    copy.state().put(key, value);
    changes.add(new WriteOverlay.PendingWrite(key, value));
  }

  @Override
  public void delete(byte[] key) {
    copy.state().delete(key);
    changes.add(new WriteOverlay.PendingWrite(key, null));
  }

  @Override
  public void send(int recipient, Command command) {
    byte[] bytes = CommandCodec.encode(command);
    checkFits(bytes.length);
    // A recipient at the first format level would not count the sequence number.
    boolean isCounted = shared.plan().get().level() >= FormatLevel.SECOND;
    SequenceHeader sequenceHeader = isCounted ? SequenceHeader.next(this, shard, recipient) : null;
    sends.add(() -> sink.send(recipient, bytes, sequenceHeader));
    hasCommands = true;
    if (isCounted) recipients.add(recipient);
  }

  @Override
  public boolean followUp() {
    List<Integer> recent = List.copyOf(recipients);
    recent.forEach(recipient -> send(recipient, new Command.Barrier()));
    recipients.clear();
    return !recent.isEmpty();
  }

  @Override
  public void announce(int lineage, ChangeEvent change) {
    byte[] bytes = RecordCodec.encode(change);
    checkFits(bytes.length);
    sends.add(() -> sink.announce(lineage, bytes));
  }

  @Override
  public void willWrite(CollectionLayout layout, byte[] key, byte @Nullable [] value) {
    shared.active().traffic().writing(shard, layout, copy.state(), key, value);
  }

  /**
   * Fails the command if its record is too large. If Kafka rejected the record instead, that would
   * kill the stream thread on every instance in turn.
   */
  private void checkFits(long bytes) {
    if (bytes + OVERHEAD_BYTES <= shared.maxRecordBytes()) return;
    throw new IllegalStateException(
        "It makes a record of %d bytes, and the cluster's topics take %d"
            .formatted(bytes, shared.maxRecordBytes()));
  }
}
