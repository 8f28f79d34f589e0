package dev.sheaf.api.http;

import static org.eclipse.jetty.http.HttpMethod.DELETE;
import static org.eclipse.jetty.http.HttpMethod.GET;
import static org.eclipse.jetty.http.HttpMethod.PATCH;
import static org.eclipse.jetty.http.HttpMethod.POST;
import static org.eclipse.jetty.http.HttpMethod.PUT;

import dev.sheaf.engine.gather.DocumentStream;
import dev.sheaf.engine.gather.QueryEngine;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.Node;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;

/** The table of routes under {@code /v1}. */
final class Routes {
  private static final String COLLECTION = "/v1/collections/{collection}";
  private static final String OPERATIONS = "/v1/operations/";

  private interface Read<T> {
    T run(String collection, BsonDocument body, Consumer<Deadline> onStart);

    default T run(Exchange exchange) {
      return run(exchange.collection(), exchange.body(), exchange::cancelOnHangUp);
    }
  }

  private final Node node;

  private Routes(Node node) {
    this.node = node;
  }

  /** They are tried in order, so the busiest come first. */
  static List<Route> of(Node node) {
    Routes routes = new Routes(node);
    return Stream.of(routes.reads(), routes.writes(), routes.collections(), routes.operations())
        .flatMap(List::stream)
        .toList();
  }

  private List<Route> reads() {
    QueryEngine queries = node.queries();
    return List.of(
        Route.withAnyParameters(GET, COLLECTION + "/documents/{id}", this::lookUp),
        paged("/find", queries::find, queries::streamFind),
        paged("/aggregate", queries::aggregate, queries::streamAggregate),
        whole("/count", queries::count),
        whole("/distinct", queries::distinct));
  }

  private List<Route> writes() {
    return List.of(
        Route.json(
            POST,
            COLLECTION + "/documents",
            in -> node.writes().insert(in.collection(), in.documents(), in.idempotencyKey())),
        Route.json(
            POST,
            COLLECTION + "/update",
            in -> node.writes().update(in.collection(), in.body(), in.idempotencyKey())),
        Route.json(
            POST,
            COLLECTION + "/delete",
            in -> node.writes().delete(in.collection(), in.body(), in.idempotencyKey())),
        Route.json(
            POST,
            "/v1/transactions",
            in -> node.writes().transact(in.body(), in.idempotencyKey())));
  }

  private List<Route> collections() {
    String indexes = COLLECTION + "/indexes";
    return List.of(
        Route.json(GET, "/v1/collections", in -> node.collections().list()),
        Route.of(PUT, COLLECTION, this::create),
        Route.json(GET, COLLECTION, in -> node.collections().describe(in.collection())),
        Route.json(DELETE, COLLECTION, this::dropCollection),
        Route.json(
            POST, COLLECTION + "/sync", in -> node.ingest().sync(in.collection(), in.body())),
        Route.json(GET, COLLECTION + "/rejected", in -> node.ingest().rejected(in.collection())),
        Route.json(GET, indexes, in -> node.indexes().list(in.collection())),
        Route.of(POST, indexes, this::buildIndex, "wait"),
        Route.json(
            PATCH,
            indexes + "/{index}",
            in -> node.indexes().update(in.collection(), in.path("{index}"), in.body())),
        Route.json(DELETE, indexes + "/{index}", this::dropIndex));
  }

  private List<Route> operations() {
    return List.of(
        Route.json(GET, "/v1/cluster", in -> node.cluster().describe()),
        Route.json(GET, OPERATIONS + "{id}", in -> node.operations().get(in.path("{id}"))),
        Route.json(DELETE, OPERATIONS + "{id}", in -> node.operations().cancel(in.path("{id}"))));
  }

  private static Route whole(String name, Read<BsonDocument> read) {
    return Route.json(POST, COLLECTION + name, read::run);
  }

  private static Route paged(String name, Read<BsonDocument> page, Read<DocumentStream> all) {
    return Route.of(
        POST,
        COLLECTION + name,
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

  /** Its parameters are the shard key's fields, which the engine checks. */
  private void lookUp(Exchange in) throws IOException {
    in.answer(node.queries().lookup(in.collection(), in.path("{id}"), in.query().values()));
  }

  private void create(Exchange in) throws IOException {
    boolean created = node.collections().create(in.collection(), in.body());
    in.answer(
        created ? HttpStatus.CREATED_201 : HttpStatus.OK_200,
        node.collections().describe(in.collection()));
  }

  private BsonDocument dropCollection(Exchange in) {
    node.collections().drop(in.collection());
    return new BsonDocument("dropped", new BsonString(in.collection()));
  }

  private BsonDocument dropIndex(Exchange in) {
    node.indexes().drop(in.collection(), in.path("{index}"));
    return new BsonDocument("dropped", new BsonString(in.path("{index}")));
  }

  private void buildIndex(Exchange in) throws IOException {
    boolean waits = in.query().flag("wait");
    String operation = node.indexes().build(in.collection(), in.body());
    if (waits) {
      in.answer(node.operations().await(operation));
    } else {
      in.header(HttpHeader.LOCATION, OPERATIONS + operation);
      in.answer(HttpStatus.ACCEPTED_202, new BsonDocument("operation", new BsonString(operation)));
    }
  }
}
