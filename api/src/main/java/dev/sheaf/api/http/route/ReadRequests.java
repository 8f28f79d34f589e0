package dev.sheaf.api.http.route;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.query.ReadRequest;
import dev.sheaf.engine.query.ReadRequest.AggregateRequest;
import dev.sheaf.engine.query.ReadRequest.CountRequest;
import dev.sheaf.engine.query.ReadRequest.DistinctRequest;
import dev.sheaf.engine.query.ReadRequest.FindRequest;
import dev.sheaf.engine.query.ReadRequest.LookupRequest;
import dev.sheaf.engine.query.SkipLimit;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Reads the bodies and parameters of the read routes. Filters and pipelines stay the BSON that the
 * body was parsed to.
 */
final class ReadRequests {
  /** A request for pages. {@code cursor} is null for the first. */
  record WithCursor<R>(R request, @Nullable String cursor) {}

  /** The options that make sense in an answer without {@code meta}. */
  private static final List<String> LOOKUP_OPTIONS =
      List.of("timeoutMs", "allowBroadcast", "consistency", "maxLag", "after");

  private static final String[] FIND =
      withOptions("filter", "sort", "projection", "skip", "limit", "pageSize", "cursor");
  private static final String[] AGGREGATE = withOptions("pipeline", "pageSize", "cursor");
  private static final String[] COUNT = withOptions("filter", "skip", "limit");
  private static final String[] DISTINCT = withOptions("field", "filter");

  private ReadRequests() {}

  static WithCursor<FindRequest> find(BsonDocument body) {
    Members fields = Members.of("a find request", body, FIND);
    return withCursor(
        new FindRequest(
            orEmpty(fields, "filter"),
            orEmpty(fields, "sort"),
            orEmpty(fields, "projection"),
            slice(fields),
            pageSize(fields),
            options(fields, body)),
        fields);
  }

  static WithCursor<AggregateRequest> aggregate(BsonDocument body) {
    Members fields = Members.of("an aggregate request", body, AGGREGATE);
    BsonArray stages = fields.array("pipeline").orElseThrow(() -> fields.missing("pipeline"));
    return withCursor(
        new AggregateRequest(stages, pageSize(fields), options(fields, body)), fields);
  }

  static CountRequest count(BsonDocument body) {
    Members fields = Members.of("a count request", body, COUNT);
    return new CountRequest(orEmpty(fields, "filter"), slice(fields), options(fields, body));
  }

  static DistinctRequest distinct(BsonDocument body) {
    Members fields = Members.of("a distinct request", body, DISTINCT);
    String field = fields.string("field").orElseThrow(() -> fields.missing("field"));
    return new DistinctRequest(field, orEmpty(fields, "filter"), options(fields, body));
  }

  /** A parameter that names a field of the shard key is that field, whatever else it could be. */
  static LookupRequest lookup(String id, Map<String, String> parameters, List<String> keyFields) {
    Map<String, List<BsonValue>> key = new LinkedHashMap<>();
    BsonDocument options = new BsonDocument();
    parameters.forEach(
        (name, text) -> {
          if (keyFields.contains(name)) {
            key.put(name, readingsOf(text));
          } else if (name.equals("after")) {
            options.put(name, new BsonString(text));
          } else if (LOOKUP_OPTIONS.contains(name)) {
            options.put(name, readingsOf(text).get(0));
          } else {
            throw unknown(name, keyFields);
          }
        });
    List<BsonValue> ids = readingsOf(id);
    Members fields = Members.of("a lookup", options, LOOKUP_OPTIONS.toArray(String[]::new));
    return new LookupRequest(ids, key, options(fields, asFind(ids, key)));
  }

  /**
   * What text from a URL may mean: its value as JSON, if it is JSON, and then the string itself.
   */
  private static List<BsonValue> readingsOf(String text) {
    try {
      return List.of(JsonReader.value(text.getBytes(UTF_8)), new BsonString(text));
    } catch (Refusal notJson) {
      return List.of(new BsonString(text));
    }
  }

  /**
   * A lookup has no body, so the slow-query log quotes the {@code find} that it most likely means.
   */
  private static BsonDocument asFind(List<BsonValue> id, Map<String, List<BsonValue>> key) {
    BsonArray clauses = new BsonArray();
    clauses.add(new BsonDocument("_id", new BsonDocument("$eq", id.get(0))));
    key.forEach(
        (field, values) ->
            clauses.add(new BsonDocument(field, new BsonDocument("$eq", values.get(0)))));
    return new BsonDocument("filter", new BsonDocument("$and", clauses));
  }

  private static Refusal unknown(String name, List<String> keyFields) {
    List<String> known = new ArrayList<>(keyFields);
    known.addAll(LOOKUP_OPTIONS);
    return new Refusal(
        ErrorCode.UNKNOWN_FIELD,
        "Unknown parameter '%s' in a lookup. It takes: %s. Use find to match other fields."
            .formatted(name, String.join(", ", known)));
  }

  private static String[] withOptions(String... own) {
    return Stream.concat(
            Stream.of(own),
            Stream.of(
                "hint",
                "collation",
                "let",
                "explain",
                "timeoutMs",
                "allowPartial",
                "allowBroadcast",
                "consistency",
                "maxLag",
                "after"))
        .toArray(String[]::new);
  }

  private static ReadOptions options(Members fields, BsonDocument asSent) {
    return new ReadOptions(
        fields.whole("timeoutMs", 1, Deadline.MAX_MILLIS).orElse(Deadline.DEFAULT_MILLIS),
        fields.flag("explain", false),
        fields.flag("allowPartial", false),
        fields.flag("allowBroadcast", true),
        allowsStale(fields.string("consistency").orElse("latest")),
        fields.whole("maxLag", 0, Long.MAX_VALUE).orElse(ReadOptions.DEFAULT_MAX_LAG),
        fields.string("after").orElse(null),
        Hint.of(fields.value("hint").orElse(null)),
        QueryContext.of(fields, System.currentTimeMillis()),
        asSent);
  }

  private static boolean allowsStale(String consistency) {
    if (!consistency.equals("latest") && !consistency.equals("available")) {
      throw new Refusal(
          ErrorCode.WRONG_TYPE,
          "'consistency' must be \"latest\" or \"available\", but it is %s."
              .formatted(Excerpt.of(new BsonString(consistency))));
    }
    return consistency.equals("available");
  }

  private static SkipLimit slice(Members fields) {
    return SkipLimit.of(
        fields.whole("skip", 0, Long.MAX_VALUE).orElse(0L),
        fields.whole("limit", 0, Long.MAX_VALUE).orElse(0L));
  }

  private static int pageSize(Members fields) {
    return fields
        .whole("pageSize", 1, ReadRequest.MAX_PAGE_SIZE)
        .map(Long::intValue)
        .orElse(ReadRequest.DEFAULT_PAGE_SIZE);
  }

  private static BsonDocument orEmpty(Members fields, String name) {
    return fields.document(name).orElseGet(BsonDocument::new);
  }

  private static <R> WithCursor<R> withCursor(R request, Members fields) {
    return new WithCursor<>(request, fields.string("cursor").orElse(null));
  }
}
