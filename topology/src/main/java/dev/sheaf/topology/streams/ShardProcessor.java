package dev.sheaf.topology.streams;

import static java.util.Objects.requireNonNull;

import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * Connects one shard's {@link ShardRunner} to its Kafka Streams task. {@code init} and {@code
 * close} are the only calls that show when a task changes from standby to active and back.
 */
final class ShardProcessor implements Processor<byte[], byte[], Object, byte[]> {
  /** The names of one sub-topology's sinks. The key of a record for a shard is its number. */
  record Sinks(String shards, String catalog, String changes) {}

  private final StoreFactory stores;
  private final Sinks sinks;

  private @Nullable Term term;

  ShardProcessor(StoreFactory stores, Sinks sinks) {
    this.stores = stores;
    this.sinks = sinks;
  }

  @Override
  public void init(ProcessorContext<Object, byte[]> context) {
    term = new Term(context);
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    requireNonNull(term).takeTurn();
  }

  @Override
  public void close() {
    if (term != null) term.end();
    term = null;
  }

  private final class Term implements CommandEffects.RecordSink {
    private final ProcessorContext<Object, byte[]> context;
    private final ShardStore store;
    private final KeyValueStore<Bytes, byte[]> logged;
    private final TurnScheduler scheduler = TurnScheduler.current();
    private final ShardRunner runner;

    Term(ProcessorContext<Object, byte[]> context) {
      this.context = context;
      this.store = stores.of(context.taskId());
      this.logged = context.getStateStore(stores.name());
      this.runner =
          new ShardRunner(
              stores.shardOf(context.taskId()),
              stores.shared(),
              store.copy(),
              store.activate(scheduler.lease()),
              this);
      scheduler.add(runner);
    }

    void takeTurn() {
      // After a transaction has timed out, retry its work with one command in each transaction.
      if (scheduler.giveTurn(runner, stores.shared().transactions().hasJustExpired())) {
        context.commit();
      }
    }

    void end() {
      scheduler.remove(runner);
      runner.close();
      store.deactivate();
    }

    @Override
    public void log(WriteOverlay.PendingWrite change) {
      logged.put(Bytes.wrap(change.key()), change.value());
    }

    @Override
    public void send(int shard, byte[] command, @Nullable SequenceHeader sequenceHeader) {
      var record = new Record<>(shard, command, context.currentSystemTimeMs());
      if (sequenceHeader != null) sequenceHeader.addTo(record.headers());
      context.forward(record, shard == TopicNames.CATALOG ? sinks.catalog() : sinks.shards());
    }

    @Override
    public void announce(int lineage, byte[] change) {
      context.forward(
          new Record<>(lineage, change, context.currentSystemTimeMs()), sinks.changes());
    }
  }
}
