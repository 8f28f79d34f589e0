package dev.sheaf.api.route;

import static dev.sheaf.api.access.Role.READ;
import static dev.sheaf.api.route.Routes.COLLECTION;
import static org.eclipse.jetty.http.HttpMethod.GET;
import static org.eclipse.jetty.http.HttpMethod.POST;

import dev.sheaf.api.http.Exchange;
import dev.sheaf.api.http.Route;
import dev.sheaf.engine.gather.DocumentStream;
import dev.sheaf.engine.gather.QueryEngine;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.Node;
import java.util.List;
import java.util.function.Consumer;
import org.bson.BsonDocument;

/** Lookups and queries. */
final class ReadRoutes {
  private interface Read<T> {
    T run(String collection, BsonDocument body, Consumer<Deadline> onStart);

    default T run(Exchange exchange) {
      return run(exchange.collection(), exchange.body(), exchange::cancelOnHangUp);
    }
  }

  private ReadRoutes() {}

  static List<Route> of(Node node) {
    QueryEngine queries = node.queries();
    return List.of(
        lookup(queries),
        paged("/find", "Find documents", queries::find, queries::streamFind),
        paged("/aggregate", "Run a pipeline", queries::aggregate, queries::streamAggregate),
        whole("/count", "Count documents", queries::count),
        whole("/distinct", "List a field's distinct values", queries::distinct));
  }

  /** Its parameters are the shard key's fields, which the engine checks. */
  private static Route lookup(QueryEngine queries) {
    return Route.json(
            GET,
            COLLECTION + "/documents/{id}",
            READ,
            "Look a document up by its id",
            in -> queries.lookup(in.collection(), in.path("{id}"), in.query().values()))
        .withAnyParameters();
  }

  private static Route whole(String name, String summary, Read<BsonDocument> read) {
    return Route.json(POST, COLLECTION + name, READ, summary, read::run);
  }

  private static Route paged(
      String name, String summary, Read<BsonDocument> page, Read<DocumentStream> all) {
    return Route.of(
        POST,
        COLLECTION + name,
        READ,
        summary,
        exchange -> {
          if (!exchange.wantsStream()) {
            exchange.answer(page.run(exchange));
            return;
          }
          try (DocumentStream documents = all.run(exchange)) {
            exchange.stream(documents::next);
          }
        });
  }
}
