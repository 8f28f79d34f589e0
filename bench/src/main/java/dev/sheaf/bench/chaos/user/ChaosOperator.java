package dev.sheaf.bench.chaos.user;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.Pause;
import dev.sheaf.bench.chaos.link.Link;
import dev.sheaf.bench.chaos.link.LinkCall;
import dev.sheaf.bench.history.History;
import dev.sheaf.bench.history.HistoryEvent.OperationRun;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * Moves chunks, changes shard keys, adds and drains shards, and lets the balancer work, one
 * operation at a time. It cancels some.
 */
final class ChaosOperator implements Runnable {
  private static final Set<Integer> REFUSALS = Set.of(400, 404, 409);
  private static final Duration BETWEEN_POLLS = Duration.ofMillis(200);
  private static final int MOVES_PER_RESHARD = 2;
  private static final int RESHARDS_PER_SHARD_CHANGE = 3;
  private static final int MOST_SHARDS = 6;
  private static final Duration BALANCING = Duration.ofSeconds(10);

  /**
   * It shares no factor with the number of operations in a cycle, so that each kind also gets to
   * finish.
   */
  private static final int CANCELS_EVERY = 7;

  private static final List<Dataset> RESHARDED =
      Stream.of(Dataset.values()).filter(dataset -> dataset.shardKeys().size() > 1).toList();

  private final Link link;
  private final RandomGenerator random;
  private int reshards;
  private int operations;

  ChaosOperator(Link link, RandomGenerator random) {
    this.link = link;
    this.random = random;
  }

  @Override
  public void run() {
    reshard(RESHARDED.get(reshards++ % RESHARDED.size()));
    for (int i = 0; i < MOVES_PER_RESHARD; i++) move(oneOf(List.of(Dataset.values())));
    if (reshards % RESHARDS_PER_SHARD_CHANGE == 0) changeShards();
  }

  private void changeShards() {
    int shards = link.insist(LinkCall.get("/v1/cluster")).getArray("shards").size();
    if (shards < MOST_SHARDS && random.nextBoolean()) {
      operate(
          "add_shard",
          "",
          LinkCall.of("POST", "/v1/shards", LinkCall.json("{count: %s}", shards + 1).toJson()));
    } else {
      String drain = "/v1/shards/" + random.nextInt(shards) + "/drain";
      operate("drain", "", LinkCall.of("POST", drain, ""));
      link.insist(LinkCall.of("DELETE", drain, ""), REFUSALS);
    }
    long start = link.history().now();
    link.insist(LinkCall.of("PUT", "/v1/balancer", LinkCall.json("{enabled: true}").toJson()));
    Pause.of(BALANCING);
    link.insist(LinkCall.of("PUT", "/v1/balancer", LinkCall.json("{enabled: false}").toJson()));
    // A move that the balancer decided on just before may still come, as a twin's would.
    for (Dataset dataset : Dataset.values()) {
      link.history()
          .add(
              new OperationRun(
                  "balance",
                  dataset.collection(),
                  "allowed",
                  "",
                  true,
                  link.history().since(start)));
    }
  }

  private void reshard(Dataset dataset) {
    List<BsonDocument> keys = new ArrayList<>(dataset.shardKeys());
    keys.remove(link.insist(dataset.get("")).getDocument("shardKey"));
    operate(
        "reshard", dataset.collection(), dataset.post("reshard", Dataset.layoutBy(oneOf(keys))));
  }

  /** Takes a chunk that has documents, if any has. */
  private void move(Dataset dataset) {
    List<BsonDocument> chunks =
        link.insist(dataset.get("/chunks")).getArray("chunks").stream()
            .map(BsonValue::asDocument)
            .toList();
    List<BsonDocument> filled =
        chunks.stream().filter(chunk -> chunk.getNumber("documents").longValue() > 0).toList();
    BsonDocument chunk = oneOf(filled.isEmpty() ? chunks : filled);
    int shards = link.insist(LinkCall.get("/v1/cluster")).getArray("shards").size();
    int to = (chunk.getNumber("shard").intValue() + random.nextInt(1, shards)) % shards;
    BsonDocument request = LinkCall.json("{to: %s}", to).append("min", chunk.getDocument("min"));
    operate("move", dataset.collection(), dataset.post("chunks/move", request));
  }

  private void operate(String kind, String collection, LinkCall call) {
    History history = link.history();
    long start = history.now();
    boolean cancels = ++operations % CANCELS_EVERY == 0;
    // It outwaits a paused instance, which would start a twin long after.
    Link.CallOutcome asked = link.insist(call, REFUSALS, Link.LONG_TIMEOUT);
    BsonDocument last = asked.reply().json();
    String state = "refused";
    try {
      if (asked.reply().isOk()) {
        state = "running";
        String path = "/v1/operations/" + last.getString("operation").getValue();
        last = link.waitFor(() -> follow(path, cancels));
        state = last.getString("state").getValue();
      }
    } finally {
      String detail = call.body() + " " + last.toJson();
      history.add(
          new OperationRun(
              kind, collection, state, detail, asked.repeated(), history.since(start)));
    }
  }

  private BsonDocument follow(String path, boolean cancels) {
    long start = System.nanoTime();
    Pause.of(BETWEEN_POLLS);
    if (cancels) link.insist(LinkCall.of("DELETE", path, ""), REFUSALS);
    while (true) {
      BsonDocument operation = link.insist(LinkCall.get(path));
      if (!operation.getString("state").getValue().equals("running")) return operation;
      if (System.nanoTime() - start > Link.PATIENCE.toNanos()) {
        throw new BenchFailure("An operation did not end: " + operation.toJson());
      }
      Pause.of(BETWEEN_POLLS);
    }
  }

  private <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
