package dev.sheaf.bench.workload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.client.QueryRoute;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.random.RandomGenerator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;

/**
 * A query of a {@link QuerySuite}, as a request to Sheaf and as SQL. A {@code .queries} resource
 * has parameters and queries:
 *
 * <pre>{@code
 * # A comment.
 * draw since: 2025-01-01T00:00:00Z to 2025-01-15T00:00:00Z
 * draw score: 1 to 5
 * draw channel: chat | email
 * draw low, high: 1, 10 | 5, 50
 *
 * query: its_name
 * count: {filter: {channel: '${channel}'}}
 * sql: SELECT count(*) AS value FROM tickets
 *   WHERE channel = '${channel}'
 * }</pre>
 *
 * A query's second entry names the route, and has the request as MongoDB's shell writes it. For
 * {@code aggregate} it has only the pipeline. It reads the collection with the resource's name,
 * unless another follows the route, as in {@code count orders:}. Parameters that share a line are
 * drawn together. An entry goes on over indented lines.
 */
public final class BroadQuery {
  private static final Pattern PARAMETER = Pattern.compile("\\$\\{(\\w+)}");
  private static final Pattern DRAW = Pattern.compile("^draw ([\\w, ]+): (.+)$", Pattern.MULTILINE);
  private static final Pattern QUERY =
      Pattern.compile(
          "query: (\\w+)\n(find|aggregate|count|distinct)(?: (\\w+))?: (.+)\nsql: (.+)");

  /** The most that Sheaf allows, so that every answer is one page. */
  private static final int PAGE_DOCUMENTS = 10_000;

  /** A slow query should get a figure, not miss its deadline. */
  private static final Duration DEADLINE = Duration.ofMinutes(10);

  private final String collection;
  private final String name;
  private final QueryRoute route;
  private final String request;
  private final String sql;
  private final Map<String, DrawLine> draws;

  /** The parameters of one line, and the range or the choices that they are drawn from. */
  private record DrawLine(List<String> parameters, String range) {}

  private BroadQuery(String resource, Matcher entries, Map<String, DrawLine> draws) {
    this.draws = draws;
    name = resource + "." + entries.group(1);
    route = QueryRoute.valueOf(entries.group(2).toUpperCase(Locale.ROOT));
    collection = Objects.requireNonNullElse(entries.group(3), resource);
    request =
        route == QueryRoute.AGGREGATE ? "{pipeline: " + entries.group(4) + "}" : entries.group(4);
    sql = entries.group(5);
  }

  /** The text of a resource in this package. */
  static String resource(String file) {
    try (InputStream in =
        Objects.requireNonNull(BroadQuery.class.getResourceAsStream(file), file)) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new BenchFailure("Cannot read " + file, e);
    }
  }

  static List<BroadQuery> parse(String resource, String source) {
    String text =
        source
            .lines()
            .filter(line -> !line.startsWith("#"))
            .collect(joining("\n"))
            .replaceAll("\n +", " ");
    Map<String, DrawLine> draws = new HashMap<>();
    for (MatchResult found : DRAW.matcher(text).results().toList()) {
      DrawLine line = new DrawLine(List.of(found.group(1).split(", ", -1)), found.group(2));
      line.parameters().forEach(parameter -> draws.put(parameter, line));
    }
    List<BroadQuery> queries = new ArrayList<>();
    for (String block : DRAW.matcher(text).replaceAll("").strip().split("\n{2,}", -1)) {
      Matcher entries = QUERY.matcher(block);
      if (!entries.matches()) throw new BenchFailure("This is not a query:\n" + block);
      queries.add(new BroadQuery(resource, entries, draws));
    }
    return queries;
  }

  public String collection() {
    return collection;
  }

  /** Whether it starts from that corpus or looks it up. */
  public boolean reads(Corpus corpus) {
    return collection.equals(corpus.collection())
        || request.contains("from: '" + corpus.collection() + "'");
  }

  public String name() {
    return name;
  }

  public QueryRoute route() {
    return route;
  }

  /** The request with that number. The SQL with the same number has the same parameters. */
  public BsonDocument request(long seed, long number) {
    BsonDocument body = BsonDocument.parse(fill(request, seed, number));
    if (route == QueryRoute.FIND || route == QueryRoute.AGGREGATE) {
      body.put("pageSize", new BsonInt32(PAGE_DOCUMENTS));
    }
    return body.append("timeoutMs", new BsonInt64(DEADLINE.toMillis()));
  }

  public String sql(long seed, long number) {
    return fill(sql, seed, number);
  }

  private String fill(String template, long seed, long number) {
    return PARAMETER
        .matcher(template)
        .replaceAll(found -> Matcher.quoteReplacement(draw(found.group(1), seed, number)));
  }

  private String draw(String parameter, long seed, long number) {
    DrawLine line = draws.get(parameter);
    if (line == null) throw new BenchFailure(name + " has no parameter " + parameter);
    List<String> together = line.parameters();
    String drawn =
        drawFrom(line.range(), Draws.of(seed, (name + together.get(0)).hashCode(), number));
    return together.size() == 1 ? drawn : drawn.split(", ", -1)[together.indexOf(parameter)];
  }

  private static String drawFrom(String range, RandomGenerator random) {
    if (range.contains(" | ")) return Draws.oneOf(List.of(range.split(" \\| ", -1)), random);
    String[] ends = range.split(" to ", 2);
    if (ends.length == 1) return range;
    if (!range.endsWith("Z")) {
      return Long.toString(random.nextLong(Long.parseLong(ends[0]), Long.parseLong(ends[1]) + 1));
    }
    Instant from = Instant.parse(ends[0]);
    long seconds = Duration.between(from, Instant.parse(ends[1])).toSeconds();
    return from.plusSeconds(random.nextLong(seconds)).toString();
  }
}
