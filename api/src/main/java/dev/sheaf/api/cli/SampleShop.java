package dev.sheaf.api.cli;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.json.JsonReader;
import java.io.IOException;
import java.io.InputStream;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * An imagined tea merchant that sells to other businesses. Its products and customers are fixed.
 * Each order is placed as pending, and later settled.
 */
final class SampleShop {
  /** The whole days of orders that come before today's. */
  static final int PAST_DAYS = 28;

  private static final Duration WEEKDAY_EVENT_GAP = Duration.ofSeconds(100);
  private static final Duration WEEKEND_EVENT_GAP = Duration.ofSeconds(200);
  private static final int MAX_PENDING = 400;
  private static final int MAX_LINES = 3;
  private static final int MAX_CUSTOMER_DAYS = 1000;
  private static final List<String> COUNTRIES =
      List.of("GB", "GB", "GB", "IN", "IN", "JP", "JP", "TR", "IE", "MA", "NZ", "KE");
  private static final List<String> OUTCOMES =
      List.of("paid", "paid", "shipped", "shipped", "shipped", "shipped", "cancelled");

  /** A customer's name is a place and a kind of business, such as "Harbour Tea Room". */
  private static final List<String> PLACES =
      List.of(
          """
          Abbey Airport Beacon Boathouse Bridge Canal Castle Clocktower College Corner Courtyard \
          Crossroads Ferry Forest Fountain Garden Harbour Hilltop Island Junction Lakeside Lantern \
          Library Lighthouse Market Meadow Museum Orchard Park Pier Quayside Riverside Seafront \
          Station Summit Terrace Valley Village Waterfall Windmill"""
              .split(" ", -1));

  private static final List<Business> BUSINESSES =
      List.of(
          new Business("Café", "cafés", 6),
          new Business("Tea Room", "cafés", 12),
          new Business("Bakery", "cafés", 4),
          new Business("Kitchen", "restaurants", 4),
          new Business("Noodle Bar", "restaurants", 6),
          new Business("Hotel", "hotels", 16),
          new Business("Guest House", "hotels", 3),
          new Business("Grocery", "grocers", 20),
          new Business("Deli", "grocers", 8),
          new Business("Offices", "offices", 5));

  private record Business(String name, String segment, int maxQuantity) {}

  private record Customer(int id, String name, Business business, String country) {}

  private final RandomGenerator random;
  private final List<BsonDocument> products;
  private final List<Customer> customers = new ArrayList<>();
  private final Deque<BsonDocument> pending = new ArrayDeque<>();
  private long lastId;

  SampleShop(RandomGenerator random) throws IOException {
    this.random = random;
    try (InputStream json = requireNonNull(SampleShop.class.getResourceAsStream("products.json"))) {
      products =
          JsonReader.value(json.readAllBytes()).asArray().stream()
              .map(BsonValue::asDocument)
              .toList();
    }
    for (String place : PLACES) {
      for (Business business : BUSINESSES) {
        String name = place + " " + business.name();
        customers.add(new Customer(customers.size() + 1, name, business, pick(COUNTRIES)));
      }
    }
  }

  List<BsonDocument> products() {
    return products;
  }

  /** The customers, who all joined before the first of the past orders. */
  List<BsonDocument> customers(Instant now) {
    List<BsonDocument> documents = new ArrayList<>();
    for (Customer customer : customers) {
      Instant joined = opening(now).minus(Duration.ofDays(1 + random.nextInt(MAX_CUSTOMER_DAYS)));
      documents.add(
          new BsonDocument("_id", new BsonInt32(customer.id()))
              .append("name", new BsonString(customer.name()))
              .append("segment", new BsonString(customer.business().segment()))
              .append("country", new BsonString(customer.country()))
              .append("joined_at", new BsonDateTime(joined.toEpochMilli())));
    }
    return documents;
  }

  /** When the events before {@code now} took place. Weekends have fewer. */
  static List<Instant> pastEventTimes(Instant now) {
    return Stream.iterate(opening(now), now::isAfter, time -> time.plus(gapAfter(time))).toList();
  }

  /**
   * The next event: a new order or, once enough are pending, the oldest one with its final status.
   */
  BsonDocument nextEvent(Instant now) {
    if (pending.size() == MAX_PENDING) {
      return pending.remove().clone().append("status", new BsonString(pick(OUTCOMES)));
    }
    BsonDocument order = placed(now);
    pending.add(order);
    return order;
  }

  private BsonDocument placed(Instant now) {
    Customer customer = pick(customers);
    BsonArray items = new BsonArray();
    int total = 0;
    for (int left = random.nextInt(MAX_LINES); left >= 0; left--) {
      BsonDocument product = pick(products);
      int quantity = 1 + random.nextInt(customer.business().maxQuantity());
      total += quantity * product.getInt32("price").getValue();
      items.add(
          new BsonDocument("product", product.getString("_id"))
              .append("quantity", new BsonInt32(quantity))
              .append("price", product.getInt32("price")));
    }
    return new BsonDocument("_id", new BsonInt64(++lastId))
        .append("user_id", new BsonInt32(customer.id()))
        .append("country", new BsonString(customer.country()))
        .append("status", new BsonString("pending"))
        .append("created_at", new BsonDateTime(now.toEpochMilli()))
        .append("items", items)
        .append("total", new BsonInt32(total));
  }

  private static Instant opening(Instant now) {
    return now.truncatedTo(ChronoUnit.DAYS).minus(Duration.ofDays(PAST_DAYS));
  }

  private static Duration gapAfter(Instant time) {
    DayOfWeek day = time.atOffset(ZoneOffset.UTC).getDayOfWeek();
    boolean weekend = day == DayOfWeek.SATURDAY || day == DayOfWeek.SUNDAY;
    return weekend ? WEEKEND_EVENT_GAP : WEEKDAY_EVENT_GAP;
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
