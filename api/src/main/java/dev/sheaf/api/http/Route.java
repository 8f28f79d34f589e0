package dev.sheaf.api.http;

import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;

/** A method, a path as Javalin writes it, and what is done there. */
record Route(HandlerType method, String path, Action action) {
  interface Action {
    void serve(Exchange exchange) throws IOException;
  }

  /** One that refuses any parameter in the URL but those named. */
  static Route of(HandlerType method, String path, Action action, String... parameters) {
    List<String> known = List.of(parameters);
    return new Route(
        method,
        path,
        exchange -> {
          exchange.query().allowOnly(known);
          action.serve(exchange);
        });
  }

  /** One that takes no parameters and answers 200 with a document. */
  static Route json(HandlerType method, String path, Function<Exchange, BsonDocument> answer) {
    return of(method, path, exchange -> exchange.answer(answer.apply(exchange)));
  }
}
