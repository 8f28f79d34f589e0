package dev.sheaf.api.file;

import dev.sheaf.api.client.ClusterClient;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Inserts or replaces documents in order, with one batch in flight while the next is gathered. A
 * batch's idempotency key comes from its position in the file, so a batch that is sent again takes
 * effect only once.
 */
public final class BatchLoader {
  private static final int BATCH_BYTES = 2 << 20;
  private static final int BATCH_DOCUMENTS = 10_000;

  private record LoadedDocument(FilePosition place, byte[] json) {
    BsonDocument parsed() {
      return new RawBsonDocument(JsonReader.document(json, Documents.MAX_BYTES));
    }
  }

  private final ClusterClient cluster;
  private final String path;
  private final ImportId id;
  private final @Nullable Upserts upserts;
  private final Consumer<String> refused;
  private final AtomicLong stored = new AtomicLong();
  private CompletableFuture<?> underWay = CompletableFuture.completedFuture(null);
  private List<LoadedDocument> batch = new ArrayList<>();
  private long batchBytes;
  private long sent;

  /** {@code refused} is told, on another thread, of each document that the cluster refuses. */
  public BatchLoader(
      ClusterClient cluster,
      String collection,
      ImportId id,
      boolean replaces,
      Consumer<String> refused) {
    this.upserts = replaces ? new Upserts(cluster, collection) : null;
    this.cluster = cluster;
    this.path = ClusterClient.pathOf(collection) + "/documents";
    this.id = id;
    this.refused = refused;
  }

  public void add(FilePosition place, byte[] json) {
    batch.add(new LoadedDocument(place, json));
    batchBytes += json.length;
    if (batchBytes >= BATCH_BYTES || batch.size() == BATCH_DOCUMENTS) dispatch();
  }

  public void finish() {
    if (!batch.isEmpty()) dispatch();
    await();
  }

  public long stored() {
    return stored.get();
  }

  private void dispatch() {
    await();
    List<LoadedDocument> full = batch;
    long first = sent;
    underWay =
        CompletableFuture.runAsync(
            () -> insert(first, upserts == null ? full : upsert(upserts, full)));
    sent += full.size();
    batch = new ArrayList<>();
    batchBytes = 0;
  }

  private void await() {
    try {
      underWay.join();
    } catch (CompletionException failure) {
      throw failure.getCause() instanceof Refusal refusal ? refusal : failure;
    }
  }

  /**
   * Replaces the documents that have an id, where the last of several with one id counts. Returns
   * the others.
   */
  private List<LoadedDocument> upsert(Upserts replacing, List<LoadedDocument> entries) {
    List<LoadedDocument> idless = new ArrayList<>();
    Map<ByteKey, LoadedDocument> last = new LinkedHashMap<>();
    for (LoadedDocument entry : entries) {
      BsonDocument document = entry.parsed();
      if (document.containsKey("_id")) last.put(Upserts.idOf(document), entry);
      else idless.add(entry);
    }
    stored.addAndGet((long) entries.size() - idless.size());
    replace(replacing, List.copyOf(last.values()));
    return idless;
  }

  private void replace(Upserts replacing, List<LoadedDocument> entries) {
    if (entries.isEmpty()) return;
    Map<Integer, String> causes;
    try {
      causes =
          replacing.store(
              entries.stream().map(LoadedDocument::json).toList(),
              entries.stream().map(LoadedDocument::parsed).toList());
    } catch (Refusal refusal) {
      if (refusal.kind() != Refusal.Kind.TOO_LARGE) throw refusal;
      if (entries.size() > 1) {
        replace(replacing, entries.subList(0, entries.size() / 2));
        replace(replacing, entries.subList(entries.size() / 2, entries.size()));
        return;
      }
      causes = Map.of(0, refusal.detail());
    }
    stored.addAndGet(-causes.size());
    causes.forEach((index, cause) -> refused.accept(entries.get(index).place().says(cause)));
  }

  private void insert(long first, List<LoadedDocument> entries) {
    if (entries.isEmpty()) return;
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    for (LoadedDocument entry : entries) {
      body.writeBytes(entry.json());
      body.write('\n');
    }
    try {
      String key = id.keyOf(first, entries.size());
      cluster.send("POST", path, body.toByteArray(), "Idempotency-Key", key);
      stored.addAndGet(entries.size());
    } catch (Refusal refusal) {
      BsonDocument problem = refusal.members();
      if (problem.isArray("errors")) {
        account(entries, problem.getArray("errors"));
      } else if (refusal.kind() != Refusal.Kind.TOO_LARGE) {
        throw refusal;
      } else if (entries.size() == 1) {
        refused.accept(entries.get(0).place().says(refusal.detail()));
      } else {
        int half = entries.size() / 2;
        insert(first, entries.subList(0, half));
        insert(first + half, entries.subList(half, entries.size()));
      }
    }
  }

  private void account(List<LoadedDocument> entries, BsonArray errors) {
    stored.addAndGet(entries.size() - errors.size());
    for (BsonValue each : errors) {
      BsonDocument error = each.asDocument();
      FilePosition place = entries.get(error.getInt32("index").getValue()).place();
      refused.accept(place.says(error.getString("detail").getValue()));
    }
  }
}
