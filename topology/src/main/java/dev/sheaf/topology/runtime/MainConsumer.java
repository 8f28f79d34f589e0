package dev.sheaf.topology.runtime;

import java.time.Duration;
import java.util.Map;
import java.util.OptionalInt;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** The stream thread's consumer, which also counts what it polls and asks for rebalances. */
final class MainConsumer extends KafkaConsumer<byte[], byte[]> {
  private final Backlog backlog;
  private final AssignorInputs inputs;

  /** The generation in which the inputs changed, until a rebalance has ended since. */
  private OptionalInt changedIn = OptionalInt.empty();

  MainConsumer(Map<String, Object> settings, Backlog backlog, AssignorInputs inputs) {
    super(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    this.backlog = backlog;
    this.inputs = inputs;
  }

  @Override
  public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
    rebalanceIfWished();
    ConsumerRecords<byte[], byte[]> records = super.poll(timeout);
    if (!records.isEmpty()) backlog.polled(records.count());
    return records;
  }

  /** It asks twice: a rebalance that is under way has the old inputs, and swallows the request. */
  private void rebalanceIfWished() {
    if (inputs.takeRebalanceWish()) {
      changedIn = OptionalInt.of(groupMetadata().generationId());
    } else if (changedIn.isPresent() && changedIn.getAsInt() != groupMetadata().generationId()) {
      changedIn = OptionalInt.empty();
    } else {
      return;
    }
    enforceRebalance("zones or a disk changed");
  }

  /** A failed thread would stay a member, and keep its shards until its session ran out. */
  @Override
  public void close(CloseOptions options) {
    super.close(options.withGroupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
  }
}
