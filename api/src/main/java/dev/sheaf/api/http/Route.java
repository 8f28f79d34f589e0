package dev.sheaf.api.http;

import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.eclipse.jetty.http.HttpMethod;

/** A method, a path in which {@code {name}} stands for any segment, and what is done there. */
record Route(HttpMethod method, List<String> segments, Action action) {
  interface Action {
    void serve(Exchange exchange) throws IOException;
  }

  /** One whose action checks the URL's parameters itself. */
  static Route withAnyParameters(HttpMethod method, String path, Action action) {
    return new Route(method, segmentsOf(path), action);
  }

  /** One that refuses any parameter in the URL but those named. */
  static Route of(HttpMethod method, String path, Action action, String... parameters) {
    List<String> known = List.of(parameters);
    return withAnyParameters(
        method,
        path,
        exchange -> {
          exchange.query().allowOnly(known);
          action.serve(exchange);
        });
  }

  /** One that takes no parameters and answers 200 with a document. */
  static Route json(HttpMethod method, String path, Function<Exchange, BsonDocument> answer) {
    return of(method, path, exchange -> exchange.answer(answer.apply(exchange)));
  }

  /** A trailing slash adds none. */
  @SuppressWarnings("StringSplitter")
  static List<String> segmentsOf(String path) {
    return List.of(path.split("/"));
  }

  boolean matches(List<String> path) {
    if (path.size() != segments.size()) return false;
    // Routes differ most at their ends.
    for (int i = path.size() - 1; i >= 0; i--) {
      String segment = segments.get(i);
      if (segment.startsWith("{") ? path.get(i).isEmpty() : !segment.equals(path.get(i))) {
        return false;
      }
    }
    return true;
  }

  boolean takes(String requested) {
    return method.is(requested) || (method == HttpMethod.GET && HttpMethod.HEAD.is(requested));
  }
}
