package dev.sheaf.topology.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.topology.command.Change;
import dev.sheaf.topology.command.Command;
import dev.sheaf.topology.command.Commands;
import dev.sheaf.topology.command.Outbox;
import dev.sheaf.topology.command.SourceCommand;
import dev.sheaf.topology.definition.Records;
import dev.sheaf.topology.kafka.Topics;
import dev.sheaf.topology.machine.Machine;
import dev.sheaf.topology.store.State;
import java.util.Map;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/**
 * Feeds one log to its {@link Machine}. {@code init} and {@code close} are the only calls that mark
 * a task's turn from standby to active and back.
 */
final class ShardProcessor implements Processor<byte[], byte[], Object, byte[]> {
  /** The names of one sub-topology's sinks. The key of a record for a shard is its number. */
  record Sinks(String shards, String catalog, String rejected, String changes) {}

  private final Stores stores;
  private final Sinks sinks;
  private final Backlog backlog;
  private @Nullable Term term;

  ShardProcessor(Stores stores, Sinks sinks, Backlog backlog) {
    this.stores = stores;
    this.sinks = sinks;
    this.backlog = backlog;
  }

  @Override
  public void init(ProcessorContext<Object, byte[]> context) {
    term = new Term(context);
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    requireNonNull(term).apply(record);
  }

  @Override
  public void close() {
    if (term != null) term.store.deactivate();
    term = null;
  }

  private final class Term implements Outbox {
    private final ProcessorContext<Object, byte[]> context;
    private final ShardStore store;
    private final Machine machine;
    private final ActiveShard active;
    private boolean hasSent;

    Term(ProcessorContext<Object, byte[]> context) {
      this.context = context;
      this.store = stores.of(context.taskId());
      State state = new LoggedState(store.copy().state(), context.getStateStore(stores.name()));
      this.machine = new Machine(stores.shardOf(context.taskId()), state, this);
      this.active = store.activate();
    }

    void apply(Record<byte[], byte[]> record) {
      long offset = context.recordMetadata().orElseThrow().offset();
      Command command = Commands.decode(record.value());
      boolean hurried = stores.shared().active().isCommitOverdue();
      machine.apply(command, record.key(), offset, record.timestamp(), hurried);
      active.applied(offset);
      // An open transaction holds up every log that it has written to, so that one is urgent too.
      boolean urgent =
          hasSent || !(command instanceof Command.Tick || command instanceof SourceCommand);
      hasSent = false;
      if (backlog.shouldCommitAfter(urgent)) context.commit();
    }

    @Override
    public void send(int shard, Command command) {
      hasSent = true;
      context.forward(
          new Record<>(shard, Commands.encode(command), context.currentSystemTimeMs()),
          shard == Topics.CATALOG ? sinks.catalog() : sinks.shards());
    }

    @Override
    public void announce(int lineage, Change change) {
      context.forward(
          new Record<>(lineage, Records.encode(change), context.currentSystemTimeMs()),
          sinks.changes());
    }

    @Override
    public void willWrite(CollectionLayout layout, byte[] key, byte @Nullable [] value) {
      int shard = stores.shardOf(context.taskId());
      stores.shared().active().traffic().writing(shard, layout, store.copy().state(), key, value);
    }

    @Override
    public void reject(
        Map<String, String> headers, byte @Nullable [] key, byte @Nullable [] value) {
      Record<byte[], byte[]> record = new Record<>(key, value, context.currentSystemTimeMs());
      headers.forEach((name, text) -> record.headers().add(name, text.getBytes(UTF_8)));
      context.forward(record, sinks.rejected());
    }
  }
}
