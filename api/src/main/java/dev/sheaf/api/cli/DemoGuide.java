package dev.sheaf.api.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.List;

/**
 * What the demo prints once it runs: its addresses, and queries to paste or to open.
 *
 * @param urls those of the instances, of which the first also has {@code mongoPort}
 */
record DemoGuide(List<String> urls, String broker, int mongoPort) {
  private record SampleQuery(String collection, String kind, String request) {}

  private static final SampleQuery LATEST =
      new SampleQuery(
          "orders",
          "find",
          """
          {"filter": {"user_id": 7}, "sort": {"created_at": -1}, "limit": 3}""");

  private static final SampleQuery COUNT =
      new SampleQuery(
          "orders",
          "count",
          """
          {"explain": true}""");

  private static final SampleQuery JOIN =
      new SampleQuery(
          "orders",
          "aggregate",
          """
          {"pipeline": [
            {"$lookup": {"from": "customers", "localField": "user_id", "foreignField": "_id", "as": "customer"}},
            {"$unwind": "$customer"},
            {"$group": {"_id": "$customer.segment", "revenue": {"$sum": "$total"}}},
            {"$sort": {"revenue": -1}}]}""");

  private static final SampleQuery SEARCH =
      new SampleQuery(
          "products",
          "find",
          """
          {
            "filter": {"$text": {"$search": "roasted green"}},
            "sort": {"score": {"$meta": "textScore"}}, "limit": 5}""");

  /** The limit leaves out today, whose live orders would soon dwarf every other day. */
  private static final SampleQuery BY_DAY =
      new SampleQuery(
          "orders",
          "aggregate",
          """
          {"pipeline": [
            {"$group": {"_id": {"$dateTrunc": {"date": "$created_at", "unit": "day"}}, "revenue": {"$sum": "$total"}}},
            {"$sort": {"_id": 1}},
            {"$limit": %d}]}"""
              .formatted(SampleShop.PAST_DAYS));

  String text() {
    return String.join(
        "\n",
        "",
        "The collections are \"orders\", \"customers\" and \"products\", of an imagined tea merchant.",
        "New orders keep arriving through the topic \"orders\" at " + broker + ".",
        "Any instance answers any request: " + String.join(", ", urls),
        "",
        "# One customer's latest orders, from one shard",
        curl(0, LATEST),
        "",
        "# A count that grows, from all shards, with its plan",
        curl(1, COUNT),
        "",
        "# A join of orders and customers: revenue by segment",
        curl(2, JOIN),
        "",
        "# A text search of the products, best match first",
        curl(0, SEARCH),
        "",
        "# The same data in MongoDB's shell. Its drivers take the same connection string.",
        mongosh("db.orders.findOne({\"user_id\": 7})"),
        mongosh("db.products.find({\"$text\": {\"$search\": \"kettles -electric\"}})"),
        "",
        "# Open one of these links in a browser, and press Run.",
        "# The join, with its plan:",
        link(JOIN, "table"),
        "# The search:",
        link(SEARCH, "table"),
        "# A chart of revenue by day:",
        link(BY_DAY, "chart"),
        "",
        "The console is at " + urls.get(0) + "/",
        "Ctrl-C stops everything and deletes the data.");
  }

  private String curl(int instance, SampleQuery query) {
    return "curl %s/v1/collections/%s/%s -d '%s'"
        .formatted(urls.get(instance), query.collection(), query.kind(), query.request());
  }

  private String mongosh(String call) {
    return "mongosh mongodb://%s:%d/sheaf --eval '%s'"
        .formatted(BindFlags.LOOPBACK, mongoPort, call);
  }

  private String link(SampleQuery query, String view) {
    // The console takes field names without quotes, which makes for a shorter link.
    String request = URLEncoder.encode(query.request().replaceAll("\"([$\\w]+)\":", "$1:"), UTF_8);
    return "%s/#/query?collection=%s&kind=%s&request=%s&view=%s"
        .formatted(urls.get(0), query.collection(), query.kind(), request, view);
  }
}
