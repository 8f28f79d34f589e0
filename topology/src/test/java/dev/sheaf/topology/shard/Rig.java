package dev.sheaf.topology.shard;

import dev.sheaf.engine.column.table.BlockCache;
import dev.sheaf.engine.store.KeyValueIterator;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.CatalogCommand.CreateCollection;
import dev.sheaf.topology.log.ChangeEvent;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.CommandCodec;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.RequestId;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.statemachine.StateMachine;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.MachineState;
import dev.sheaf.topology.store.rocks.RocksResources;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** The catalog and some shards on real stores, with logs that a test delivers at its own pace. */
public final class Rig implements AutoCloseable, Outbox {
  static final int SHARDS = 2;
  public static final long NOW = 1_800_000_000_000L;

  private record Posted(int shard, byte[] command) {}

  private final Path directory;
  private final RocksResources rocks = new RocksResources(64 << 20);
  private final List<LocalCopy> opened = new ArrayList<>();
  private final Map<Integer, Log> logs = new HashMap<>();
  private final Deque<Posted> inTransit = new ArrayDeque<>();
  private long offset;
  private long time = NOW;
  private int mostEntriesInATurn;

  public Rig(Path directory) {
    this.directory = directory;
    for (int shard = TopicNames.CATALOG; shard < SHARDS; shard++) logs.put(shard, new Log(shard));
    call(TopicNames.CATALOG, new CatalogCommand.Found(SHARDS, FormatLevel.LATEST));
  }

  public static BsonDocument json(String text, Object... values) {
    return BsonDocument.parse(text.formatted(values));
  }

  public static byte[] bson(String text, Object... values) {
    return Documents.bytesOf(json(text, values));
  }

  public LocalCopy open(String name, long now) {
    LocalCopy copy =
        new LocalCopy(
            0, directory.resolve(name), rocks, new BlockCache(1 << 20), PurgePolicy.DEFAULT, now);
    opened.add(copy);
    return copy;
  }

  /** The first collection has the id 1. */
  public CollectionMetadata create(String definition) {
    call(TopicNames.CATALOG, new CreateCollection("orders", json(definition), "fill", null))
        .check();
    deliverAll();
    return state(0).collection(1);
  }

  public Outcome call(int shard, Command command) {
    return call(shard, command, RequestId.fresh(time));
  }

  public Outcome call(int shard, Command command, RequestId id) {
    logs.get(shard).apply(CommandCodec.encode(command), id.toBytes());
    return state(shard).read(StateMachine.outcomeKey(id.toBytes()), Outcome.class).orElseThrow();
  }

  TestHost host(int shard) {
    return logs.get(shard).host;
  }

  /** The most index entries that one turn has added or removed, since the last call. */
  int takeMostEntriesInATurn() {
    int most = mostEntriesInATurn;
    mostEntriesInATurn = 0;
    return most;
  }

  /** Counts them from now on, which is slow. */
  void countEntries() {
    logs.values().forEach(log -> log.countsEntries = true);
  }

  /** Takes the next command that is on its way, and skips it. */
  public void skipOne() {
    Posted letter = inTransit.remove();
    logs.get(letter.shard())
        .machine
        .skip(
            new StateMachine.LogEntry(
                CommandCodec.decode(letter.command()), null, ++offset, 0, time, 0));
  }

  public void tickAfter(Duration pause) {
    time += pause.toMillis();
    logs.values().forEach(log -> log.apply(CommandCodec.encode(new Command.Tick()), null));
  }

  @Override
  public void send(int shard, Command command) {
    inTransit.add(new Posted(shard, CommandCodec.encode(command)));
  }

  @Override
  public void announce(int lineage, ChangeEvent change) {
    throw new AssertionError("no collection here keeps its changes");
  }

  public boolean deliverOne() {
    Posted letter = inTransit.poll();
    if (letter != null) logs.get(letter.shard()).apply(letter.command(), null);
    return letter != null;
  }

  public void deliverAll() {
    while (!inTransit.isEmpty()) deliverOne();
  }

  public MachineState state(int shard) {
    return logs.get(shard).copy.state();
  }

  public List<WriteOverlay.PendingWrite> changelog(int shard) {
    return logs.get(shard).changelog;
  }

  /** On all shards, as sorted JSON. */
  public List<String> documents() {
    return IntStream.range(0, SHARDS)
        .boxed()
        .flatMap(shard -> entries(state(shard), 'D').values().stream())
        .map(hex -> new RawBsonDocument(HexFormat.of().parseHex(hex)).toJson().replace('"', '\''))
        .sorted()
        .toList();
  }

  /** The keys that start with one letter, and their values, in hex. */
  public static Map<String, String> entries(KeyValues store, char space) {
    Map<String, String> all = new TreeMap<>();
    try (KeyValueIterator entries =
        store.scan(new byte[] {(byte) space}, new byte[] {(byte) (space + 1)}, false)) {
      while (entries.next()) {
        all.put(HexFormat.of().formatHex(entries.key()), HexFormat.of().formatHex(entries.value()));
      }
    }
    return all;
  }

  @Override
  public void close() {
    opened.forEach(LocalCopy::close);
    rocks.close();
  }

  private final class Log implements MachineState {
    private final int shard;
    private final LocalCopy copy;
    private final List<WriteOverlay.PendingWrite> changelog = new ArrayList<>();
    private final TestHost host = new TestHost(() -> this);
    private StateMachine machine;
    private boolean countsEntries;

    Log(int shard) {
      copy = open("shard" + shard, NOW);
      machine = host.machineOf(shard, this, Rig.this);
      this.shard = shard;
    }

    void apply(byte[] command, byte[] requestId) {
      var entry =
          new StateMachine.LogEntry(
              CommandCodec.decode(command), requestId, ++offset, 0, time, command.length);
      boolean finished = false;
      for (int turn = 0; !finished; turn++) {
        // Another instance may take over between any two turns.
        if (turn % 3 == 2) machine = host.machineOf(shard, this, Rig.this);
        int before = indexEntries();
        finished = machine.apply(entry);
        mostEntriesInATurn = Math.max(mostEntriesInATurn, Math.abs(indexEntries() - before));
      }
      if (offset % 3 == 0) copy.commit(changelog.size());
    }

    private int indexEntries() {
      int count = 0;
      if (!countsEntries) return count;
      try (KeyValueIterator entries = scan(new byte[] {'i'}, new byte[] {'j'}, false)) {
        while (entries.next()) count++;
      }
      return count;
    }

    @Override
    public Map<Integer, CollectionMetadata> collections() {
      return copy.state().collections();
    }

    @Override
    public byte[] get(byte[] key) {
      return copy.state().get(key);
    }

    @Override
    public KeyValueIterator scan(byte[] from, byte[] to, boolean descending) {
      return copy.state().scan(from, to, descending);
    }

    @Override
    public void put(byte[] key, byte[] value) {
      copy.state().put(key, value);
      changelog.add(new WriteOverlay.PendingWrite(key, value));
    }

    @Override
    public void delete(byte[] key) {
      copy.state().delete(key);
      changelog.add(new WriteOverlay.PendingWrite(key, null));
    }
  }
}
