package dev.sheaf.topology.cluster;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.peer.PeerHandler;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.store.ShardLost;
import dev.sheaf.topology.cluster.PeerCall.Network;
import dev.sheaf.topology.cluster.PeerCall.PeerCodec;
import dev.sheaf.topology.kafka.Backoff;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import dev.sheaf.topology.streams.ActiveShards;
import dev.sheaf.topology.streams.ActiveShards.ShardParked;
import dev.sheaf.topology.streams.WritePressure;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/** Reads a shard's own records at its current owner, once that has committed a given command. */
public final class CommittedReader {

  /** An owner answers within this, so that silence can be told from slowness. */
  private static final long WAIT_MILLIS = 500;

  /** Asks for the keys in {@code [from, to)}, or with no end, for the one key. */
  public record CommittedRead(
      @BsonProperty("shard") int shard,
      @BsonProperty("offset") long offset,
      @BsonProperty("from") byte[] from,
      @BsonProperty("to") byte @Nullable [] to,
      @BsonProperty("waitMillis") long waitMillis) {}

  /**
   * {@code values} is null if the shard does not run there, or has not come so far. {@code parked}
   * is the cause if it will not.
   */
  public record CommittedValues(
      @BsonProperty("runs") boolean runs,
      @BsonProperty("values") @Nullable List<byte[]> values,
      @BsonProperty("parked") @Nullable String parked) {}

  private static final CommittedValues NOT_THERE = new CommittedValues(false, null, null);

  private final ShardOwners owners;
  private final ActiveShards local;
  private final PeerCall<CommittedRead, CommittedValues> call;

  public CommittedReader(ShardOwners owners, ActiveShards local, Network network) {
    this.owners = owners;
    this.local = local;
    this.call =
        new PeerCall<>(
            network,
            "inquire",
            PeerCodec.ofRecord(CommittedRead.class),
            PeerCodec.ofRecord(CommittedValues.class),
            (question, asker) -> answer(question));
  }

  public Map<String, PeerHandler> peerHandlers() {
    return PeerCall.handlers(call);
  }

  /** Refuses at once if no instance could apply a command. */
  void requireOwners() {
    owners.requireAny();
  }

  /** Returns once everything up to the position is committed, and so visible to any read. */
  public void await(LogPosition position, Deadline deadline) {
    ask(position, MachineState.Applied.KEY, null, deadline);
  }

  public <T> Optional<T> read(LogPosition position, byte[] key, Class<T> type, Deadline deadline) {
    return ask(position, key, null, deadline).stream()
        .findAny()
        .map(each -> RecordCodec.decode(each, type));
  }

  public <T> List<T> read(LogPosition position, KeyRange keys, Class<T> type, Deadline deadline) {
    return ask(position, keys.from(), keys.to(), deadline).stream()
        .map(each -> RecordCodec.decode(each, type))
        .toList();
  }

  private List<byte[]> ask(
      LogPosition position, byte[] from, byte @Nullable [] to, Deadline deadline) {
    Backoff backoff = new Backoff();
    boolean wasRunning = false;
    do {
      long wait = Math.min(WAIT_MILLIS, deadline.remainingMillis());
      CommittedRead question =
          new CommittedRead(position.shard(), position.offset(), from, to, wait);
      CommittedValues reply =
          owners
              .ownerOf(position.shard())
              .flatMap(url -> call.tryAsk(url, question))
              .orElse(NOT_THERE);
      if (reply.values() != null) return reply.values();
      if (reply.parked() != null) throw parked(position.shard(), reply.parked());
      wasRunning = reply.runs();
    } while (backoff.within(deadline));
    throw wasRunning ? deadline.refusal() : unavailable(position.shard());
  }

  private static Refusal parked(int shard, String cause) {
    return new Refusal(
        ErrorCode.SHARD_PARKED,
        "%s is parked, and a write to it may still take effect once an operator lets it go on. %s"
            .formatted(TopicNames.nameOf(shard), cause));
  }

  private static Refusal unavailable(int shard) {
    if (shard != TopicNames.CATALOG) return Refusal.unavailable(List.of(shard));
    return new Refusal(
        ErrorCode.CATALOG_UNAVAILABLE,
        "No instance is running the catalog at the moment. Try again shortly.");
  }

  private CommittedValues answer(CommittedRead question) {
    try {
      long askedAt = System.nanoTime();
      Optional<ShardSnapshot> opened =
          local.openAfter(question.shard(), question.offset(), question.waitMillis());
      if (KeyPrefix.OUTCOME.holds(question.from())) {
        local.pressure().waited(System.nanoTime() - askedAt);
      }
      if (opened.isEmpty()) return new CommittedValues(true, null, null);
      try (ShardSnapshot snapshot = opened.get()) {
        return new CommittedValues(true, valuesOf(snapshot.store(), question), null);
      }
    } catch (ShardParked parked) {
      return new CommittedValues(true, null, parked.getMessage());
    } catch (ShardLost elsewhere) {
      return NOT_THERE;
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
      return NOT_THERE;
    }
  }

  private static List<byte[]> valuesOf(KeyValues store, CommittedRead question) {
    if (question.to() == null) return Stream.ofNullable(store.get(question.from())).toList();
    List<byte[]> values = new ArrayList<>();
    try (KeyValueIterator entries = store.scan(question.from(), question.to(), false)) {
      while (entries.next()) values.add(entries.value());
    }
    return values;
  }

  public WritePressure pressure() {
    return local.pressure();
  }
}
