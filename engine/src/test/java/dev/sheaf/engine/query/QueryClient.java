package dev.sheaf.engine.query;

import static dev.sheaf.engine.query.FakeCluster.NAME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.WaitingClient;
import dev.sheaf.engine.query.ReadRequest.AggregateRequest;
import dev.sheaf.engine.query.ReadRequest.CountRequest;
import dev.sheaf.engine.query.ReadRequest.DistinctRequest;
import dev.sheaf.engine.query.ReadRequest.FindRequest;
import dev.sheaf.engine.query.ReadRequest.LookupRequest;
import dev.sheaf.engine.query.ReadResult.Paged;
import dev.sheaf.engine.query.ReadResult.ShardPlan;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Sends requests to a {@link FakeCluster}. Requests and answers are documents here, which keeps the
 * tests short.
 */
final class QueryClient {
  static final String HASHED = "{shardKey: {user: 'hashed'}}";
  static final long NOW = 1_800_000_000_000L;
  static final WaitingClient STAYS = deadline -> {};

  /** A read that gives one answer. */
  enum ReadKind {
    FIND,
    AGGREGATE,
    COUNT,
    DISTINCT;

    BsonDocument send(QueryEngine engine, BsonDocument request, WaitingClient onStart) {
      BsonValue cursor = request.get("cursor", BsonNull.VALUE);
      return switch (this) {
        case FIND ->
            pageOf(
                engine.find(NAME, findOf(request), findCursorOf(cursor), onStart),
                QueryClient::describe);
        case AGGREGATE ->
            pageOf(
                engine.aggregate(NAME, aggregateOf(request), aggregateCursorOf(cursor), onStart),
                QueryClient::describe);
        case COUNT -> {
          var result =
              engine.count(
                  NAME,
                  new CountRequest(part(request, "filter"), sliceOf(request), optionsOf(request)),
                  onStart);
          yield described(new BsonDocument("count", new BsonInt64(result.value())), result);
        }
        case DISTINCT -> {
          var result =
              engine.distinct(
                  NAME,
                  new DistinctRequest(
                      request.getString("field").getValue(),
                      part(request, "filter"),
                      optionsOf(request)),
                  onStart);
          yield described(new BsonDocument("values", result.value()), result);
        }
      };
    }

    BsonDocument send(QueryEngine engine, String request) {
      return send(engine, BsonDocument.parse(request), STAYS);
    }

    /** The page that follows another. */
    BsonDocument resume(QueryEngine engine, String request, BsonDocument page) {
      return send(engine, BsonDocument.parse(request).append("cursor", page.get("cursor")), STAYS);
    }

    DocumentStream stream(QueryEngine engine, String request) {
      BsonDocument body = BsonDocument.parse(request);
      return this == FIND
          ? engine.streamFind(
              NAME, findOf(body), findCursorOf(body.get("cursor", BsonNull.VALUE)), STAYS)
          : engine.streamAggregate(NAME, aggregateOf(body), STAYS);
    }

    /** All of a result, each page from the next instance. */
    List<BsonValue> pages(FakeCluster cluster, String request, int pageSize) {
      BsonDocument body = BsonDocument.parse(request).append("pageSize", new BsonInt32(pageSize));
      List<BsonValue> documents = new ArrayList<>();
      for (int turn = 0; ; turn++) {
        BsonDocument page = send(cluster.engine(turn), body, STAYS);
        documents.addAll(documentsOf(page));
        if (page.isNull("cursor")) {
          if (turn > 0) assertThat(documentsOf(page)).as("the last page").isNotEmpty();
          return documents;
        }
        assertThat(documentsOf(page)).hasSize(pageSize);
        body.put("cursor", page.get("cursor"));
      }
    }
  }

  private QueryClient() {}

  static List<BsonDocument> documents(int count, IntFunction<String> json) {
    return IntStream.range(0, count).mapToObj(json).map(BsonDocument::parse).toList();
  }

  /** Documents whose {@code _id} and {@code user} count from 0. */
  static List<BsonDocument> users(int count) {
    return documents(count, n -> "{_id: %d, user: %d, n: %d}".formatted(n, n, n % 10));
  }

  static List<BsonValue> documentsOf(BsonDocument page) {
    return page.getArray("documents").getValues();
  }

  static List<BsonValue> drain(DocumentStream stream) {
    try (stream) {
      List<BsonValue> documents = new ArrayList<>();
      for (BsonDocument next; (next = stream.next()) != null; ) documents.add(next);
      return documents;
    }
  }

  static List<Integer> ids(List<BsonValue> documents) {
    return documents.stream().map(each -> each.asDocument().getInt32("_id").getValue()).toList();
  }

  static List<Integer> range(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }

  static List<Integer> numbers(BsonDocument document, String field) {
    return document.getArray(field).stream().map(each -> each.asInt32().getValue()).toList();
  }

  static long countOf(BsonDocument answer) {
    return answer.getInt64("count").getValue();
  }

  static Refusal refused(Refusal.Kind kind, Runnable request) {
    Refusal refusal = catchThrowableOfType(Refusal.class, request::run);
    assertThat(refusal).as("a refusal").isNotNull();
    assertThat(refusal.kind()).as(refusal.detail()).isEqualTo(kind);
    return refusal;
  }

  /** {@code id}, and each field of {@code key}, is an array of its readings. */
  static BsonDocument lookup(QueryEngine engine, String id, String key, String options) {
    Map<String, List<BsonValue>> fields = new LinkedHashMap<>();
    BsonDocument.parse(key).forEach((field, readings) -> fields.put(field, readings.asArray()));
    return engine.lookup(
        NAME,
        new LookupRequest(BsonArray.parse(id), fields, optionsOf(BsonDocument.parse(options))),
        STAYS);
  }

  static FindRequest findOf(BsonDocument request) {
    return new FindRequest(
        part(request, "filter"),
        part(request, "sort"),
        part(request, "projection"),
        sliceOf(request),
        pageSizeOf(request),
        optionsOf(request));
  }

  static AggregateRequest aggregateOf(BsonDocument request) {
    return new AggregateRequest(
        request.getArray("pipeline"), pageSizeOf(request), optionsOf(request));
  }

  private static ReadOptions optionsOf(BsonDocument request) {
    return new ReadOptions(
        number(request, "timeoutMs", Deadline.DEFAULT_MILLIS),
        request.getBoolean("explain", BsonBoolean.FALSE).getValue(),
        request.getBoolean("allowPartial", BsonBoolean.FALSE).getValue(),
        request.getBoolean("allowBroadcast", BsonBoolean.TRUE).getValue(),
        new BsonString("available").equals(request.get("consistency")),
        number(request, "maxLag", ReadOptions.DEFAULT_MAX_LAG),
        request.isString("after") ? request.getString("after").getValue() : null,
        Hint.of(request.get("hint")),
        QueryContext.of(
            Members.of("a request", request, request.keySet().toArray(String[]::new)), NOW),
        request);
  }

  private static SkipLimit sliceOf(BsonDocument request) {
    return SkipLimit.of(number(request, "skip", 0), number(request, "limit", 0));
  }

  private static int pageSizeOf(BsonDocument request) {
    return (int) number(request, "pageSize", ReadRequest.DEFAULT_PAGE_SIZE);
  }

  private static long number(BsonDocument request, String field, long otherwise) {
    return request.getNumber(field, new BsonInt64(otherwise)).longValue();
  }

  private static BsonDocument part(BsonDocument request, String field) {
    return request.getDocument(field, new BsonDocument());
  }

  private static BsonValue describe(FindCursor cursor) {
    return new BsonArray(
        List.of(
            new BsonInt32(cursor.collection()),
            new BsonInt64(cursor.left()),
            new BsonBinary(cursor.position())));
  }

  private static BsonValue describe(AggregateCursor cursor) {
    return new BsonArray(
        List.of(
            new BsonString(cursor.holder()),
            new BsonInt64(cursor.result()),
            new BsonInt64(cursor.offset())));
  }

  private static FindCursor findCursorOf(BsonValue cursor) {
    return cursor instanceof BsonArray parts
        ? new FindCursor(
            parts.get(0).asInt32().getValue(),
            parts.get(1).asNumber().longValue(),
            parts.get(2).asBinary().getData())
        : null;
  }

  private static AggregateCursor aggregateCursorOf(BsonValue cursor) {
    return cursor instanceof BsonArray parts
        ? new AggregateCursor(
            parts.get(0).asString().getValue(),
            parts.get(1).asNumber().longValue(),
            parts.get(2).asNumber().longValue())
        : null;
  }

  private static <C> BsonDocument pageOf(
      ReadResult<Paged<C>> result, Function<C, BsonValue> cursor) {
    C next = result.value().next();
    return described(
        new BsonDocument("documents", result.value().documents())
            .append("cursor", next == null ? BsonNull.VALUE : cursor.apply(next)),
        result);
  }

  private static BsonDocument described(BsonDocument answer, ReadResult<?> result) {
    result
        .plan()
        .ifPresent(
            plan ->
                answer.put(
                    "plan",
                    new BsonDocument("reason", new BsonString(plan.reason()))
                        .append(
                            "shards",
                            new BsonArray(
                                plan.shards().stream().map(QueryClient::planOf).toList()))));
    return answer.append("meta", result.meta().toBson());
  }

  private static BsonDocument planOf(ShardPlan plan) {
    return new BsonDocument("shard", new BsonInt32(plan.shard()))
        .append("instance", new BsonString(plan.instance()))
        .append("accessPath", new BsonString(plan.accessPath()))
        .append("examined", new BsonInt64(plan.examined()))
        .append("rows", new BsonInt64(plan.rows()))
        .append("tookMs", new BsonDouble(plan.tookMs()));
  }
}
