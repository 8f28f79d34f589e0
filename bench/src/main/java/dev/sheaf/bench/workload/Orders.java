package dev.sheaf.bench.workload;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonString;

/**
 * A year of a shop's orders, ten to a customer on average. Each is computed from the seed and its
 * id, so any number of them can be streamed, and any one looked at, with nothing held in memory.
 */
public record Orders(int count, long seed) {
  public static final String COLLECTION = "orders";

  private static final long FIRST_MILLIS = Instant.parse("2025-01-01T00:00:00Z").toEpochMilli();
  private static final long YEAR_MILLIS = Duration.ofDays(365).toMillis();
  private static final int MAX_DELAY_MILLIS = 60_000;
  private static final int PRODUCTS = 5_000;

  private static final Weighted<String> STATUSES =
      new Weighted<>(
          List.of("delivered", "shipped", "paid", "pending", "cancelled", "refunded"),
          new double[] {55, 15, 12, 10, 6, 2});
  private static final Weighted<String> COUNTRIES =
      Weighted.zipf(
          List.of("KR US JP DE GB FR BR IN CA AU SG VN MX ES IT NL SE PL TW TH".split(" ")));
  private static final List<String> CITIES =
      List.of("인천", "대구", "San Jose", "大阪", "Köln", "Brasília", "Québec", "Đà Nẵng");
  private static final List<String> COUPONS = List.of("TAKE5", "TAKE10", "TAKE25", "TAKE40");
  static final List<BsonString> SKUS =
      IntStream.range(0, PRODUCTS).mapToObj(n -> new BsonString("SKU-%04d".formatted(n))).toList();

  /** The shard key and the two indexes that every engine with indexes is given. */
  public static BsonDocument definition() {
    return BsonDocument.parse(
        """
        {shardKey: {user_id: "hashed"},
         indexes: [{key: {user_id: 1, created_at: -1}}, {key: {status: 1, created_at: -1}}]}
        """);
  }

  /** Each {@code user_id} is below this. */
  int customers() {
    return Math.max(1, count / 10);
  }

  /** The order as it is first loaded. */
  public BsonDocument get(int id) {
    return revision(id, 0);
  }

  /** The same customer's order of the same moment, with all else drawn again. */
  public BsonDocument revision(int id, int revision) {
    RandomGenerator fixed = Draws.of(seed, 0, id);
    RandomGenerator random = Draws.of(seed, revision + 1L, id);
    BsonArray items = new BsonArray();
    int total = 0;
    for (int lines = random.nextInt(1, 5); lines > 0; lines--) {
      int quantity = random.nextInt(1, 5);
      int price = random.nextInt(100, 20_001);
      double rank = random.nextDouble();
      total += quantity * price;
      items.add(
          new BsonDocument("sku", SKUS.get((int) (rank * rank * PRODUCTS)))
              .append("qty", new BsonInt32(quantity))
              .append("price", new BsonInt32(price)));
    }
    double grams = Math.rint(StrictMath.exp(random.nextGaussian()) * 1000);
    BsonDocument order =
        new BsonDocument("_id", new BsonInt32(id))
            .append("user_id", new BsonInt32(fixed.nextInt(customers())))
            .append("status", new BsonString(STATUSES.draw(random)))
            .append("created_at", new BsonDateTime(createdAt(id, fixed)))
            .append("total", new BsonInt32(total))
            .append("weight_kg", new BsonDouble(grams / 1000))
            .append(
                "ship_to",
                new BsonDocument("country", new BsonString(COUNTRIES.draw(random)))
                    .append("city", oneOf(CITIES, random)))
            .append("items", items);
    return random.nextInt(5) == 0 ? order.append("coupon", oneOf(COUPONS, random)) : order;
  }

  /** Roughly in the order of ids. No two are equal, so that a sort by time has one right answer. */
  private long createdAt(int id, RandomGenerator random) {
    long millis = FIRST_MILLIS + YEAR_MILLIS / count * id + random.nextInt(MAX_DELAY_MILLIS);
    return millis - millis % 1024 + id % 1024;
  }

  private static BsonString oneOf(List<String> choices, RandomGenerator random) {
    return new BsonString(choices.get(random.nextInt(choices.size())));
  }
}
