package dev.sheaf.bench.chaos.link;

import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Stands between the clients and the cluster, and plants one fault at its first chance. */
public final class Saboteur implements Transport {
  private final Transport honest;
  private final Plant plant;
  private final AtomicBoolean planted = new AtomicBoolean();
  private final Map<BsonValue, LinkReply> readBacks = new ConcurrentHashMap<>();

  public Saboteur(Transport honest, Plant plant) {
    this.honest = honest;
    this.plant = plant;
  }

  @Override
  public LinkReply send(URI instance, LinkCall call, Duration timeout) {
    if (planted.get()) return honest.send(instance, call, timeout);
    Function<LinkCall, LinkReply> send = each -> honest.send(instance, each, timeout);
    if (call.path().endsWith("/update")) return update(call, send);
    if (call.path().endsWith("/transactions") && takes(Plant.TORN)) {
      BsonDocument half = BsonDocument.parse(call.body());
      half.getArray("operations").remove(1);
      return send.apply(LinkCall.of(call.method(), call.path(), half.toJson()));
    }
    LinkReply reply = send.apply(call);
    if (reply.isOk() && call.body().contains("$lookup") && takes(Plant.UNJOINED)) {
      BsonDocument page = reply.json();
      page.getArray("documents").remove(0);
      return new LinkReply(reply.status(), page.toJson());
    }
    return reply.isOk() && call.path().endsWith("/find") ? found(call, reply) : reply;
  }

  @Override
  public LinkReply stream(URI instance, LinkCall call, Duration timeout, Predicate<String> reader) {
    return honest.stream(instance, call, timeout, reader);
  }

  private LinkReply update(LinkCall call, Function<LinkCall, LinkReply> send) {
    BsonDocument request = BsonDocument.parse(call.body());
    BsonDocument push = request.getDocument("update").getDocument("$push");
    long serial = push.getNumber("log").longValue();
    if (takes(Plant.DOUBLED)) {
      planted.set(send.apply(call.underNewKey()).isOk());
    } else if (takes(Plant.LOST)) {
      return altered(call, request, "{$each: []}", send);
    } else if (takes(Plant.REORDERED)) {
      return altered(call, request, "{$each: [" + serial + "], $position: 0}", send);
    }
    return send.apply(call);
  }

  /** Under a key of its own, since the client may repeat the real request. */
  private LinkReply altered(
      LinkCall call, BsonDocument request, String push, Function<LinkCall, LinkReply> send) {
    request.put("update", LinkCall.json("{$push: {log: %s}}", push));
    LinkReply reply =
        send.apply(LinkCall.of(call.method(), call.path(), request.toJson()).underNewKey());
    planted.set(reply.isOk());
    return reply;
  }

  private LinkReply found(LinkCall call, LinkReply reply) {
    BsonDocument page = reply.json();
    BsonDocument filter = BsonDocument.parse(call.body()).getDocument("filter", new BsonDocument());
    if (takes(Plant.ERROR)) return new LinkReply(500, "planted");
    if (!page.isNull("cursor") && takes(Plant.SHORT)) {
      page.getArray("documents").remove(0);
      return new LinkReply(reply.status(), page.toJson());
    }
    // Only a document's own writer asks for it by _id.
    LinkReply earlier = filter.containsKey("_id") ? readBacks.put(filter, reply) : null;
    return earlier != null && takes(Plant.STALE) ? earlier : reply;
  }

  private boolean takes(Plant chance) {
    return chance == plant && planted.compareAndSet(false, true);
  }
}
