package dev.sheaf.api.http.route;

import static dev.sheaf.api.http.HttpCall.caller;
import static dev.sheaf.api.http.RoutePolicy.READ;
import static dev.sheaf.api.http.route.Routes.COLLECTION;
import static dev.sheaf.api.http.route.Routes.collection;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sheaf.api.http.Events;
import dev.sheaf.api.http.HttpCall;
import dev.sheaf.api.service.AdmissionLane;
import dev.sheaf.api.service.Services;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.json.IsoDates;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.topology.changes.ChangeQuery;
import dev.sheaf.topology.changes.DocumentChange;
import dev.sheaf.topology.changes.Subscription;
import dev.sheaf.topology.kafka.Deadlines;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** A collection's changes, as server-sent events. */
record ChangeRoutes(Supplier<Services> services) {
  private static final String CHANGES = COLLECTION + "/changes";

  /** Well within the time after which proxies, and this server, close a silent connection. */
  private static final long KEEP_ALIVE_MILLIS = 10_000;

  /** Listeners that keep up get the same objects, so each is written as JSON once. */
  private static final Cache<DocumentChange, byte[]> TEXTS =
      Caffeine.newBuilder()
          .weakKeys()
          .executor(Runnable::run)
          .maximumWeight(2 << 20)
          .<DocumentChange, byte[]>weigher((change, json) -> json.length)
          .expireAfterWrite(Duration.ofSeconds(5))
          .build();

  void register(RoutesConfig routes) {
    routes.get(
        CHANGES,
        this::follow,
        READ.withParameters("filter", "since", "before").in(AdmissionLane.EVENTS));
    routes.post(CHANGES + "/session", this::logIn, READ);
    routes.delete(CHANGES + "/session", this::logOut, READ);
  }

  private void follow(Context ctx) throws IOException {
    boolean withBefore = HttpCall.of(ctx).query().flag("before");
    ChangeQuery query =
        new ChangeQuery(Filter.parse(filterOf(ctx)), sinceOf(ctx), ctx.header("Last-Event-ID"));
    try (Subscription changes =
        services.get().collections().subscribe(caller(ctx), collection(ctx), query)) {
      Events events = new Events(ctx);
      // With an id, so that a client which has had no event yet resumes from here.
      events.keepAlive(changes.place());
      Deadline quiet = Deadlines.in(KEEP_ALIVE_MILLIS);
      while (changes.isOpen() && !events.life().passed()) {
        List<Subscription.StreamEvent> batch = changes.poll(events.life());
        for (Subscription.StreamEvent event : batch) {
          events.add(
              event.id(),
              withBefore
                  ? JsonWriter.bytesOf(describe(event.change(), true))
                  : TEXTS.get(
                      event.change(), change -> JsonWriter.bytesOf(describe(change, false))));
        }
        if (!batch.isEmpty()) events.flush();
        if (quiet.passed()) {
          events.keepAlive(changes.place());
          quiet = Deadlines.in(KEEP_ALIVE_MILLIS);
        }
      }
    }
  }

  private void logIn(Context ctx) {
    HttpCall.of(ctx).logIn();
    ctx.json(Map.of());
  }

  private void logOut(Context ctx) {
    HttpCall.of(ctx).logOut();
    ctx.json(Map.of());
  }

  private static BsonDocument filterOf(Context ctx) {
    String text = HttpCall.of(ctx).query().values().get("filter");
    if (text == null) return new BsonDocument();
    BsonValue filter = HttpCall.of(ctx).parse(text);
    if (filter.isDocument()) return filter.asDocument();
    throw new Refusal(
        ErrorCode.INVALID_FILTER,
        "'filter' is %s. Give an object, such as {\"status\": \"paid\"}."
            .formatted(Excerpt.of(filter)));
  }

  private static @Nullable Long sinceOf(Context ctx) {
    String text = HttpCall.of(ctx).query().values().get("since");
    if (text == null) return null;
    // The + of an offset becomes a space in a URL, unless it is escaped.
    return IsoDates.parse(text.replaceFirst("(?<=:\\d\\d|\\.\\d{1,9}) (?=\\d)", "+"))
        .orElseThrow(
            () ->
                new Refusal(
                    ErrorCode.BAD_PARAMETER,
                    "'since' is %s. Give a date such as 2024-05-01T09:30:00Z."
                        .formatted(Excerpt.of(new BsonString(text)))));
  }

  private static BsonDocument describe(DocumentChange change, boolean withBefore) {
    BsonDocument event =
        new BsonDocument("op", new BsonString(change.op()))
            .append("id", change.id())
            .append("document", orNull(change.document()))
            .append("time", new BsonDateTime(change.time()))
            .append("shardKey", orNull(change.shardKey()));
    change
        .changedFields()
        .ifPresent(
            changed ->
                event.put(
                    "changed",
                    new BsonArray(changed.keySet().stream().map(BsonString::new).toList())));
    return withBefore ? event.append("before", orNull(change.before())) : event;
  }

  private static BsonValue orNull(@Nullable BsonValue value) {
    return value == null ? BsonNull.VALUE : value;
  }
}
