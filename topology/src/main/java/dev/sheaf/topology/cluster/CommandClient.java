package dev.sheaf.topology.cluster;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.kafka.Backoff;
import dev.sheaf.topology.kafka.ClusterFacts;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandCodec;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.RequestId;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.statemachine.StateMachine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Appends commands to the shards' logs, and waits for their outcomes. */
public final class CommandClient implements AutoCloseable {
  /** What Kafka adds around a value, with room to spare. */
  private static final int RECORD_OVERHEAD_BYTES = 1 << 10;

  /** A command on its way to a log. */
  public record Sent(int shard, Future<RecordMetadata> appended) {
    public LogPosition mark(Deadline deadline) {
      return new LogPosition(shard, KafkaClients.await(appended, deadline).offset());
    }
  }

  private final TopicNames topics;
  private final CommittedReader committed;
  private final int maxRecordBytes;
  private final KafkaProducer<byte[], byte[]> producer;

  /** Clients' writes do not queue behind sources' records. */
  private final KafkaProducer<byte[], byte[]> forClients;

  public CommandClient(
      KafkaClients brokers, TopicNames topics, ClusterFacts facts, CommittedReader committed) {
    this.topics = topics;
    this.committed = committed;
    this.maxRecordBytes = facts.maxRecordBytes();
    this.producer = brokers.producer(maxRecordBytes);
    this.forClients = brokers.producer(maxRecordBytes);
  }

  public CommittedReader committedReader() {
    return committed;
  }

  /** Appends a command without waiting, for a caller that needs no outcome. */
  public Sent send(int shard, Command command) {
    return append(shard, null, command);
  }

  public Outcome call(int shard, Command command, RequestId id, Deadline deadline) {
    return requireNonNull(call(Map.of(shard, command), id, deadline).get(shard));
  }

  /**
   * Sends each shard its command at once, and waits for all outcomes. A deferred command is sent
   * again.
   */
  public SortedMap<Integer, Outcome> call(
      Map<Integer, ? extends Command> commands, RequestId id, Deadline deadline) {
    committed.requireOwners();
    byte[] key = id.toBytes();
    SortedMap<Integer, Outcome> outcomes = new TreeMap<>();
    Backoff backoff = new Backoff();
    while (true) {
      List<Sent> all = new ArrayList<>();
      commands.forEach(
          (shard, command) -> {
            if (!outcomes.containsKey(shard)) all.add(append(shard, key, command));
          });
      for (Sent sent : all) {
        Outcome outcome =
            committed
                .read(sent.mark(deadline), StateMachine.outcomeKey(key), Outcome.class, deadline)
                .orElseThrow(CommandClient::forgotten);
        if (!outcome.isDeferred()) outcomes.put(sent.shard(), outcome);
      }
      if (outcomes.size() == commands.size()) return outcomes;
      if (!backoff.within(deadline)) throw deadline.refusal();
    }
  }

  /**
   * Appends a barrier to each shard's log, and returns positions past all that anyone has sent so
   * far.
   */
  public List<LogPosition> endPositions(Collection<Integer> shards, Deadline deadline) {
    List<Sent> all = shards.stream().map(shard -> send(shard, new Command.Barrier())).toList();
    return all.stream().map(sent -> sent.mark(deadline)).toList();
  }

  /** Returns once the shards have committed all that has been sent to them. */
  public List<LogPosition> settle(Collection<Integer> shards, Deadline deadline) {
    List<LogPosition> ends = endPositions(shards, deadline);
    ends.forEach(end -> committed.await(end, deadline));
    return ends;
  }

  private Sent append(int shard, byte @Nullable [] requestId, Command command) {
    byte[] bytes = CommandCodec.encode(command);
    if (bytes.length > maxRecordBytes - RECORD_OVERHEAD_BYTES) {
      throw new Refusal(
          ErrorCode.WRITE_TOO_LARGE,
          "An update, a delete or a transaction may take %d MiB at most. Send it in parts."
              .formatted(maxRecordBytes >> 20));
    }
    TopicPartition log = topics.logOf(shard);
    boolean isClients = command instanceof WriteCommand || command instanceof Command.Claim;
    return new Sent(
        shard,
        (isClients ? forClients : producer)
            .send(new ProducerRecord<>(log.topic(), log.partition(), requestId, bytes)));
  }

  private static Refusal forgotten() {
    return new Refusal(
        ErrorCode.OUTCOME_EXPIRED,
        "The command's outcome cannot be found, and it may or may not take effect. Check that the clocks agree, and that Kafka has lost no records.");
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
    forClients.close(Duration.ZERO);
  }
}
