package dev.sheaf.topology.source;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.store.CollectionMetadata;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Keeps a {@link SourceReader} running on this instance for each collection that has a source which
 * is not paused.
 */
public final class SourceReaders implements AutoCloseable {
  private static final long CLOSE_MILLIS = 5_000;

  /** A reader is replaced when any of these changes. */
  private record ReaderKey(int lineage, String name, int revision) {
    static ReaderKey of(CollectionEntry entry) {
      return new ReaderKey(entry.lineage(), entry.name(), entry.reading().revision());
    }
  }

  private final SourceSettings settings;
  private final Map<ReaderKey, SourceReader> readers = new ConcurrentHashMap<>();
  private final RestingSources resting;
  private boolean closed;

  public SourceReaders(SourceSettings settings) {
    this.settings = settings;
    this.resting = new RestingSources(settings.brokers());
  }

  public synchronized void follow(Collection<CollectionMetadata> collections) {
    if (closed) return;
    Set<ReaderKey> gone = new HashSet<>(readers.keySet());
    Set<Integer> fed = new HashSet<>();
    for (CollectionMetadata collection : collections) {
      SourceSpec source = collection.entry().source();
      if (source == null) continue;
      fed.add(collection.entry().lineage());
      if (source.isPaused()) continue;
      ReaderKey key = ReaderKey.of(collection.entry());
      gone.remove(key);
      readers.computeIfAbsent(key, none -> started(collection)).follow(collection);
    }
    gone.forEach(key -> requireNonNull(readers.remove(key)).stop(!fed.contains(key.lineage())));
  }

  private SourceReader started(CollectionMetadata collection) {
    SourceReader reader = new SourceReader(settings, collection, resting);
    reader.start();
    return reader;
  }

  Optional<String> failureOf(CollectionEntry collection) {
    return Optional.ofNullable(readers.get(ReaderKey.of(collection)))
        .flatMap(SourceReader::failure);
  }

  @Override
  public synchronized void close() {
    closed = true;
    resting.close();
    readers.values().forEach(reader -> reader.stop(false));
    Deadline deadline = Deadlines.in(CLOSE_MILLIS);
    try {
      for (SourceReader reader : readers.values()) reader.awaitEnd(deadline);
    } catch (InterruptedException hurried) {
      Thread.currentThread().interrupt();
    }
  }
}
