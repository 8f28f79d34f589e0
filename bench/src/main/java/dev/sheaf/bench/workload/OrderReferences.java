package dev.sheaf.bench.workload;

import static dev.sheaf.bench.workload.Draws.oneOf;

import java.util.List;
import java.util.random.RandomGenerator;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;

/**
 * The customers and the products that the orders name, in {@code user_id} and {@code items.sku}.
 */
public record OrderReferences(Orders orders) {
  private static final long CUSTOMER = -200;
  private static final long PRODUCT = -201;

  private static final List<String> SEGMENTS =
      List.of("consumer", "business", "school", "reseller");
  private static final List<String> MATERIALS = List.of("Oak", "Steel", "Linen", "Glass", "Cork");
  private static final List<String> KINDS =
      List.of("lamp", "shelf", "stool", "tray", "vase", "box");

  public List<Corpus> corpora() {
    return List.of(
        Corpus.numbered("customers", Corpus.hashedOn("_id"), orders.customers(), this::customer),
        Corpus.numbered("products", Corpus.hashedOn("_id"), Orders.SKUS.size(), this::product));
  }

  private BsonDocument customer(int id) {
    RandomGenerator random = Draws.of(orders.seed(), CUSTOMER, id);
    long joined = Draws.moment(id, orders.customers(), random).toEpochMilli();
    return new BsonDocument("_id", new BsonInt32(id))
        .append("name", new BsonString("Customer " + id))
        .append("email", new BsonString("customer" + id + "@mail.example"))
        .append("segment", new BsonString(oneOf(SEGMENTS, random)))
        .append("joined_at", new BsonDateTime(joined));
  }

  private BsonDocument product(int number) {
    RandomGenerator random = Draws.of(orders.seed(), PRODUCT, number);
    String kind = oneOf(KINDS, random);
    return new BsonDocument("_id", Orders.SKUS.get(number))
        .append("name", new BsonString(oneOf(MATERIALS, random) + " " + kind))
        .append("category", new BsonString(kind))
        .append("list_price", new BsonInt32(Draws.around(4_000, random)))
        .append("in_stock", new BsonInt32(random.nextInt(500)));
  }
}
