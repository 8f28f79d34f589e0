package dev.sheaf.topology.machine;

import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.store.Entries;
import dev.sheaf.topology.command.SourceCommand.Origin;
import dev.sheaf.topology.command.SourceCommand.Unusable;
import dev.sheaf.topology.definition.Records;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.Space;
import dev.sheaf.topology.store.State;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** Sends source records that cannot be used to the rejected topic, and keeps a list of the last. */
public final class Rejections {
  public static final int LISTED = 1_000;

  /** {@code number} counts this shard's rejections for the collection, from 1. */
  public record Rejected(long number, int partition, long offset, String reason) {}

  private final State state;
  private final Outbox outbox;

  Rejections(State state, Outbox outbox) {
    this.state = state;
    this.outbox = outbox;
  }

  void add(Held collection, Origin origin, Unusable record) {
    long number = last(collection.id()) + 1;
    String reason = record.reason();
    state.write(
        key(collection.id(), number),
        new Rejected(number, origin.partition(), record.offset(), reason));
    if (number > LISTED) state.delete(key(collection.id(), number - LISTED));
    Map<String, String> headers = new TreeMap<>();
    headers.put("collection", collection.layout().name());
    headers.put("topic", Objects.requireNonNull(collection.entry().source()).topic());
    headers.put("partition", String.valueOf(origin.partition()));
    headers.put("offset", String.valueOf(record.offset()));
    headers.put("reason", reason);
    outbox.reject(headers, record.key(), record.value());
  }

  private long last(int collection) {
    KeyRange listed = Space.REJECTED.of(collection);
    try (Entries entries = state.scan(listed.from(), listed.to(), true)) {
      return entries.next() ? Records.decode(entries.value(), Rejected.class).number() : 0;
    }
  }

  private static byte[] key(int collection, long number) {
    return Space.REJECTED.key(collection).unsigned(number, Long.BYTES).build();
  }
}
