package dev.sheaf.bench.differential;

import dev.sheaf.bench.client.QueryRoute;
import dev.sheaf.bench.client.Refused;
import dev.sheaf.bench.client.SheafClient;
import java.util.List;
import java.util.UUID;
import org.apache.hc.core5.http.Method;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Sheaf's side. Its collections get a prefix, since the cluster may have other users. */
final class SheafTwin implements Twin {
  private static final List<String> BULK_COUNTS =
      List.of("inserted", "matched", "modified", "deleted", "upserted");

  private final String prefix = "twin_" + UUID.randomUUID().toString().substring(0, 8) + "_";
  private final SheafClient sheaf;

  SheafTwin(SheafClient sheaf) {
    this.sheaf = sheaf;
  }

  @Override
  public void create(String collection, BsonDocument definition) {
    try {
      sheaf.create(prefix + collection, Forms.withNames(definition, prefix));
    } catch (Refused refusal) {
      throw declined(refusal);
    }
  }

  @Override
  public boolean has(String collection) {
    return sheaf.has(prefix + collection);
  }

  @Override
  public void drop(String collection) {
    if (has(collection)) sheaf.drop(prefix + collection);
  }

  @Override
  public void sync(String view) {
    post(prefix + view, "sync", BsonDocument.parse("{timeoutMs: 60000}"));
  }

  @Override
  public List<BsonValue> send(String collection, CaseRoute route, BsonDocument request) {
    String name = prefix + collection;
    BsonDocument body = Forms.withNames(request, prefix);
    try {
      return switch (route) {
        case FIND -> sheaf.readPages(name, QueryRoute.FIND, body);
        case AGGREGATE -> sheaf.readPages(name, QueryRoute.AGGREGATE, body);
        case COUNT -> sheaf.send(name, QueryRoute.COUNT, body).decode();
        case DISTINCT -> sheaf.send(name, QueryRoute.DISTINCT, body).decode();
        case INSERT -> sheaf.send(name, QueryRoute.INSERT, body).decode();
        case UPDATE -> sheaf.send(name, QueryRoute.UPDATE, body).decode();
        case DELETE -> sheaf.send(name, QueryRoute.DELETE, body).decode();
        case FIND_AND_MODIFY -> documentOf(post(name, route.path, body));
        case BULK -> List.of(summaryOf(post(name, route.path, body)));
      };
    } catch (Refused refusal) {
      throw declined(refusal);
    }
  }

  private BsonDocument post(String name, String path, BsonDocument body) {
    return sheaf.ask(Method.POST, "/v1/collections/" + name + "/" + path, body);
  }

  private static List<BsonValue> documentOf(BsonDocument answer) {
    return answer.isNull("document") ? List.of() : List.of(answer.getDocument("document"));
  }

  /** The counts, and the positions of the operations that failed. */
  private static BsonDocument summaryOf(BsonDocument answer) {
    BsonDocument summary = new BsonDocument();
    BULK_COUNTS.forEach(count -> summary.put(count, answer.getNumber(count)));
    List<BsonValue> failed =
        answer.getArray("errors").stream()
            .<BsonValue>map(error -> error.asDocument().getNumber("index"))
            .toList();
    return summary.append("errors", new BsonArray(failed));
  }

  private static Declined declined(Refused refusal) {
    return new Declined(String.valueOf(refusal.getMessage()), refusal.isDuplicateKey());
  }
}
