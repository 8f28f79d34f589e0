package dev.sheaf.api.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.api.client.ClusterClient;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.metadata.IdentityFields;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Replaces documents by their {@code _id}, or inserts them. An update cannot change a shard key, so
 * a document that gets another is stored under its new key first, and only then deleted under its
 * old one. All of it can be repeated.
 */
final class Upserts {
  private final ClusterClient cluster;
  private final String collection;

  /** The shard key's fields that are not within {@code _id}. */
  private final List<FieldPath> keyFields;

  Upserts(ClusterClient cluster, String collection) {
    this.cluster = cluster;
    this.collection = collection;
    BsonDocument shardKey =
        cluster.get(ClusterClient.pathOf(collection)).getDocument("shardKey", new BsonDocument());
    this.keyFields =
        shardKey.keySet().stream()
            .map(FieldPath::parse)
            .filter(path -> !path.startsWith(FieldPath.ID))
            .toList();
  }

  /**
   * Each document must have an id of its own. Returns why some could not be stored, by their
   * positions.
   */
  Map<Integer, String> store(List<byte[]> json, List<BsonDocument> documents) {
    Map<ByteKey, List<BsonDocument>> stored = storedKeys(documents);
    List<String> replacements =
        IntStream.range(0, json.size())
            .mapToObj(
                index ->
                    "{\"update\":{\"filter\":%s,\"upsert\":true,\"update\":%s}}"
                        .formatted(
                            textOf(filterOf(documents.get(index))),
                            new String(json.get(index), UTF_8)))
            .toList();
    Map<Integer, BsonDocument> errors = bulk(replacements);
    Map<Integer, String> refused = new TreeMap<>();
    List<String> deletes = new ArrayList<>();
    for (int index = 0; index < json.size(); index++) {
      ByteKey own = ByteKey.of(filterOf(documents.get(index)));
      List<BsonDocument> others =
          stored.getOrDefault(idOf(documents.get(index)), List.of()).stream()
              .filter(old -> !ByteKey.of(old).equals(own))
              .toList();
      BsonDocument error = errors.get(index);
      if (error != null
          && !(error.getString("code").getValue().equals(ErrorCode.DUPLICATE_KEY.toString())
              && swap(others, json.get(index)))) {
        refused.put(index, error.getString("detail").getValue());
      } else {
        others.forEach(old -> deletes.add("{\"delete\":{\"filter\":%s}}".formatted(textOf(old))));
      }
    }
    Optional<BsonDocument> failed = bulk(deletes).values().stream().findFirst();
    if (failed.isPresent()) {
      throw new Refusal(
          ErrorCode.DOCUMENTS_REFUSED,
          "A replaced document is still there under its old shard key: "
              + failed.get().getString("detail").getValue());
    }
    return refused;
  }

  /** For each id, the filters that name its stored documents. */
  private Map<ByteKey, List<BsonDocument>> storedKeys(List<BsonDocument> documents) {
    Map<ByteKey, List<BsonDocument>> stored = new HashMap<>();
    if (keyFields.isEmpty()) return stored;
    BsonDocument projection = new BsonDocument();
    keyFields.forEach(path -> projection.put(path.part(0), BsonBoolean.TRUE));
    BsonArray ids = new BsonArray(documents.stream().map(each -> each.get("_id")).toList());
    FindPages pages =
        new FindPages(
            cluster,
            collection,
            new BsonDocument("filter", new BsonDocument("_id", new BsonDocument("$in", ids)))
                .append("projection", projection));
    try {
      while (pages.hasNext()) {
        for (byte[] json : pages.next()) {
          BsonDocument found = JsonReader.request(json, Documents.MAX_BYTES);
          stored.computeIfAbsent(idOf(found), none -> new ArrayList<>()).add(filterOf(found));
        }
      }
    } catch (IOException notJson) {
      throw new UncheckedIOException(notJson);
    }
    return stored;
  }

  /**
   * One shard holds an id only once, so if the old and the new key are on the same shard, a
   * transaction swaps them.
   */
  private boolean swap(List<BsonDocument> olds, byte[] json) {
    String name = textOf(new BsonString(collection));
    for (BsonDocument old : olds) {
      String body =
          "{\"operations\":[{\"collection\":%s,\"delete\":{\"filter\":%s}},{\"collection\":%1$s,\"insert\":%s}]}"
              .formatted(name, textOf(old), new String(json, UTF_8));
      try {
        cluster.send(
            "POST",
            "/v1/transactions",
            body.getBytes(UTF_8),
            "Idempotency-Key",
            UUID.randomUUID().toString());
        return true;
      } catch (Refusal refusal) {
        if (refusal.kind() == Refusal.Kind.UNAVAILABLE) throw refusal;
      }
    }
    return false;
  }

  private Map<Integer, BsonDocument> bulk(List<String> operations) {
    if (operations.isEmpty()) return Map.of();
    byte[] body =
        "{\"ordered\":false,\"operations\":[%s]}"
            .formatted(String.join(",", operations))
            .getBytes(UTF_8);
    BsonDocument answer =
        JsonReader.request(
            cluster.send("POST", ClusterClient.pathOf(collection) + "/bulk", body),
            Integer.MAX_VALUE);
    return answer.getArray("errors").stream()
        .map(BsonValue::asDocument)
        .collect(Collectors.toMap(error -> error.getInt32("index").getValue(), error -> error));
  }

  private BsonDocument filterOf(BsonDocument document) {
    byte[] bson = Documents.bytesOf(document);
    BsonDocument filter =
        new BsonDocument("_id", new BsonDocument("$eq", IdentityFields.idOf(bson)));
    keyFields.forEach(
        path ->
            filter.put(path.toString(), new BsonDocument("$eq", IdentityFields.keyAt(bson, path))));
    return filter;
  }

  static ByteKey idOf(BsonDocument document) {
    return ByteKey.of(Objects.requireNonNull(document.get("_id")));
  }

  private static String textOf(BsonValue value) {
    return new String(JsonWriter.bytesOf(value), UTF_8);
  }
}
