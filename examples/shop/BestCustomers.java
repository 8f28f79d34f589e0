import static com.mongodb.client.model.Accumulators.sum;
import static com.mongodb.client.model.Aggregates.group;
import static com.mongodb.client.model.Aggregates.limit;
import static com.mongodb.client.model.Aggregates.lookup;
import static com.mongodb.client.model.Aggregates.sort;
import static com.mongodb.client.model.Aggregates.unwind;
import static com.mongodb.client.model.Sorts.ascending;
import static com.mongodb.client.model.Sorts.descending;
import static com.mongodb.client.model.Sorts.orderBy;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.mongodb.MongoException;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.samskivert.mustache.Mustache;
import com.samskivert.mustache.Template;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.bson.conversions.Bson;

/** A web page of the ten customers who have spent the most. docs/tutorial.md runs it. */
public final class BestCustomers {
  private static final String SHEAF = "mongodb://127.0.0.1:27017/?serverSelectionTimeoutMS=5000";
  private static final int PORT = 8080;

  private static final List<Bson> PIPELINE =
      List.of(
          group("$customer_id", sum("orders", 1), sum("revenue", "$total")),
          sort(orderBy(descending("revenue"), ascending("_id"))),
          limit(10),
          lookup("customers", "_id", "_id", "customer"),
          unwind("$customer"));

  private BestCustomers() {}

  public static void main(String[] arguments) throws IOException {
    MongoCollection<Document> orders =
        MongoClients.create(SHEAF).getDatabase("sheaf").getCollection("orders");
    // Mustache escapes each value, so a customer's name cannot add markup to the page.
    Template page =
        Mustache.compiler().compile(Files.readString(Path.of("examples/shop/customers.mustache")));

    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", PORT), 0);
    server.createContext("/", exchange -> show(exchange, orders, page));
    server.start();
    System.out.println("The page is at http://127.0.0.1:" + PORT);
  }

  private static void show(HttpExchange exchange, MongoCollection<Document> orders, Template page)
      throws IOException {
    try {
      List<Document> rows = orders.aggregate(PIPELINE).into(new ArrayList<>());
      answer(exchange, 200, "text/html", page.execute(Map.of("rows", rows)));
    } catch (MongoException failure) {
      answer(exchange, 503, "text/plain", "The query failed: " + failure.getMessage());
    }
  }

  private static void answer(HttpExchange exchange, int status, String type, String body)
      throws IOException {
    try (exchange) {
      byte[] bytes = body.getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", type + "; charset=utf-8");
      exchange.sendResponseHeaders(status, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }
}
