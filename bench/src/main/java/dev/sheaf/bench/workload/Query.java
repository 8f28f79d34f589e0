package dev.sheaf.bench.workload;

import dev.sheaf.bench.client.QueryRoute;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * The queries of the main benchmark. In a template, {@code "?field"} stands for that field of the
 * request's parameters. They come from an order drawn at random, for a scan from a range of totals,
 * and for the search from the articles' words.
 */
public enum Query {
  POINT_LOOKUP("point lookup", "{filter: {user_id: '?user_id', _id: '?_id'}, limit: 1}"),
  USER_ORDERS(
      "one user's latest orders",
      "{filter: {user_id: '?user_id'}, sort: {created_at: -1}, limit: 20}"),
  LATEST_PENDING(
      "latest pending, indexed",
      """
      {filter: {status: 'pending', created_at: {$lt: '?created_at'}},
       sort: {created_at: -1}, limit: 20}
      """),
  TOP_20(
      "top 20, no index",
      QueryRoute.FIND,
      100_000,
      200_000,
      """
      {filter: {'ship_to.country': 'KR', total: {$lt: '?total'}},
       sort: {total: -1, _id: 1}, limit: 20}
      """),
  COUNT(
      "count, no index",
      QueryRoute.COUNT,
      40_000,
      60_000,
      "{filter: {total: {$gte: '?total'}, weight_kg: {$lt: 2}}}"),
  BY_COUNTRY(
      "revenue by country and status",
      QueryRoute.AGGREGATE,
      100,
      1_000,
      report(
          """
          {$group: {_id: {country: '$ship_to.country', status: '$status'},
                    orders: {$sum: 1}, revenue: {$sum: '$total'}, weight: {$avg: '$weight_kg'}}},
          {$sort: {_id: 1}}
          """)),
  BY_DAY(
      "revenue by day",
      QueryRoute.AGGREGATE,
      100,
      1_000,
      report(
          """
          {$group: {_id: {$dateTrunc: {date: '$created_at', unit: 'day'}},
                    revenue: {$sum: '$total'}}},
          {$sort: {_id: 1}}
          """)),
  BEST_CUSTOMERS(
      "ten best customers",
      QueryRoute.AGGREGATE,
      100,
      1_000,
      report(
          """
          {$group: {_id: '$user_id', spent: {$sum: '$total'}}},
          {$sort: {spent: -1, _id: 1}}, {$limit: 10}
          """)),
  BEST_PRODUCTS(
      "ten best products",
      QueryRoute.AGGREGATE,
      100,
      1_000,
      report(
          """
          {$unwind: '$items'},
          {$group: {_id: '$items.sku',
                    revenue: {$sum: {$multiply: ['$items.qty', '$items.price']}}}},
          {$sort: {revenue: -1, _id: 1}}, {$limit: 10}
          """)),
  ORDER_DETAILS(
      "one order's customer and products",
      QueryRoute.AGGREGATE,
      0,
      0,
      """
      {pipeline: [
        {$match: {user_id: '?user_id', _id: '?_id'}},
        {$lookup: {from: 'customers', localField: 'user_id', foreignField: '_id', as: 'customer'}},
        {$lookup: {from: 'products', localField: 'items.sku', foreignField: '_id', as: 'products'}}]}
      """),
  TEXT_SEARCH(
      "a text search's top 20",
      """
      {filter: {$text: {$search: '?words'}}, projection: {score: {$meta: 'textScore'}},
       sort: {score: {$meta: 'textScore'}, _id: 1}, limit: 20}
      """);

  private final String title;
  private final QueryRoute route;
  private final int lowestTotal;
  private final int highestTotal;

  @SuppressWarnings("ImmutableEnumChecker") // Only ever copied.
  private final BsonDocument template;

  Query(String title, String template) {
    this(title, QueryRoute.FIND, 0, 0, template);
  }

  Query(String title, QueryRoute route, int lowestTotal, int highestTotal, String template) {
    this.title = title;
    this.route = route;
    this.lowestTotal = lowestTotal;
    this.highestTotal = highestTotal;
    this.template = BsonDocument.parse(template);
  }

  public static List<Query> indexed() {
    return List.of(POINT_LOOKUP, USER_ORDERS, LATEST_PENDING);
  }

  public static List<Query> scans() {
    return Stream.of(values()).filter(Query::isScan).toList();
  }

  public String title() {
    return title;
  }

  public String collection() {
    return this == TEXT_SEARCH ? Articles.COLLECTION : Orders.COLLECTION;
  }

  public QueryRoute route() {
    return route;
  }

  public boolean isScan() {
    return highestTotal > 0;
  }

  /** The parameters of this query's request with that number: the same for every engine. */
  public BsonDocument parameters(Orders orders, long number) {
    // Orders take the purposes from zero up.
    RandomGenerator random = Draws.of(orders.seed(), -1L - ordinal(), number);
    if (this == TEXT_SEARCH) {
      return new BsonDocument("words", new BsonString(Articles.search(random)));
    }
    return isScan()
        ? new BsonDocument("total", new BsonInt32(random.nextInt(lowestTotal, highestTotal + 1)))
        : orders.get(random.nextInt(orders.count()));
  }

  public BsonDocument request(BsonDocument parameters) {
    return fill(template, parameters).asDocument();
  }

  /** The answer as every engine must give it. A {@code $lookup} promises no order in its array. */
  public List<BsonValue> comparable(List<BsonValue> answer) {
    return this == ORDER_DETAILS ? answer.stream().map(Query::withSortedProducts).toList() : answer;
  }

  private static BsonValue withSortedProducts(BsonValue order) {
    BsonDocument sorted = order.asDocument().clone();
    List<BsonValue> products = new ArrayList<>(sorted.getArray("products"));
    products.sort(Comparator.comparing(product -> product.asDocument().getString("_id")));
    return sorted.append("products", new BsonArray(products));
  }

  /** A pipeline over nearly all orders, whose result fits in one page. */
  private static String report(String stages) {
    return "{pipeline: [{$match: {total: {$gte: '?total'}}}, " + stages + "], pageSize: 1000}";
  }

  private static BsonValue fill(BsonValue template, BsonDocument parameters) {
    if (template.isString() && template.asString().getValue().startsWith("?")) {
      return Objects.requireNonNull(parameters.get(template.asString().getValue().substring(1)));
    }
    if (template.isArray()) {
      return new BsonArray(
          template.asArray().stream().map(element -> fill(element, parameters)).toList());
    }
    if (!template.isDocument()) return template;
    BsonDocument filled = new BsonDocument();
    template.asDocument().forEach((name, value) -> filled.put(name, fill(value, parameters)));
    return filled;
  }
}
