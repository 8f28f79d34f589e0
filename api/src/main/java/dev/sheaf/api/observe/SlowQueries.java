package dev.sheaf.api.observe;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.query.scatter.ReadObserver;
import dev.sheaf.engine.query.scatter.ReadObserver.ReadReport;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.cluster.PeerCall;
import dev.sheaf.topology.cluster.PeerCall.Network;
import dev.sheaf.topology.cluster.PeerCall.Nothing;
import dev.sheaf.topology.cluster.PeerCall.PeerCodec;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each slow read as a line of JSON, and keeps the latest for the console. */
final class SlowQueries implements ReadObserver {

  private static final Logger LOG = LoggerFactory.getLogger(SlowQueries.class);
  private static final int KEPT = 100;

  private final String self;
  private final PeerCall<Nothing, BsonDocument> call;
  private final Duration threshold;
  private final Deque<BsonDocument> newestFirst = new ArrayDeque<>();

  SlowQueries(Network network, Duration threshold) {
    this.self = network.self();
    this.threshold = threshold;
    this.call =
        PeerCall.forReport(
            network,
            "slow-queries",
            PeerCodec.of(Documents::bytesOf, Documents::treeOf),
            this::own);
  }

  PeerCall<?, ?> call() {
    return call;
  }

  boolean isSlow(ReadReport read) {
    return read.nanos() >= threshold.toNanos();
  }

  @Override
  public void ended(ReadReport read) {
    if (!isSlow(read)) return;
    BsonDocument entry = SlowQuery.describe(read, self, System.currentTimeMillis());
    LOG.warn("{}", new String(JsonWriter.bytesOf(entry), UTF_8));
    synchronized (this) {
      newestFirst.addFirst(entry);
      if (newestFirst.size() > KEPT) newestFirst.removeLast();
    }
  }

  /** The latest of this instance and of those others that answer, newest first. */
  Monitor.SlowQueryList list(Collection<String> instances, CollectionScope scope) {
    List<BsonDocument> latest =
        call.askAll(instances, Nothing.NOTHING).values().stream()
            .flatMap(report -> report.getArray("queries").stream())
            .map(BsonValue::asDocument)
            .filter(entry -> scope.isAll() || isWithin(scope, entry))
            .sorted(Comparator.comparing((BsonDocument each) -> each.getDateTime("at")).reversed())
            .limit(KEPT)
            .toList();
    return new Monitor.SlowQueryList(threshold.toMillis(), latest);
  }

  private synchronized BsonDocument own() {
    return new BsonDocument("queries", new BsonArray(List.copyOf(newestFirst)));
  }

  /**
   * A join may quote another collection, and its request is kept only as text, so it needs a key
   * that reaches all.
   */
  private static boolean isWithin(CollectionScope scope, BsonDocument entry) {
    String request = entry.getString("request").getValue();
    return scope.reaches(entry.getString("collection").getValue())
        && Stream.of("$lookup", "$graphLookup", "$unionWith").noneMatch(request::contains);
  }
}
