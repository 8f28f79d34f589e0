package dev.sheaf.api.http;

import dev.sheaf.engine.Refusal;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpResponseException;
import jakarta.servlet.Servlet;
import java.io.IOException;
import java.util.List;
import org.eclipse.jetty.http.HttpStatus;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs routes under Javalin, and turns whatever they throw into a problem. */
final class Router {
  private static final Logger LOG = LoggerFactory.getLogger(Router.class);

  private final HttpSettings settings;
  private final HangUps hangUps;
  private final Bodies bodies;

  Router(HttpSettings settings, HangUps hangUps) {
    this.settings = settings;
    this.hangUps = hangUps;
    this.bodies = new Bodies(settings.maxRequestBytes());
  }

  static Problem unknownRoute(String method, String path) {
    return new Problem(
        HttpStatus.NOT_FOUND_404,
        "unknown_route",
        "There is no route %s %s. GET /v1/collections is a place to start."
            .formatted(method, path));
  }

  Servlet servletOf(List<Route> routes) {
    return Javalin.create(config -> configure(config, routes)).javalinServlet();
  }

  private void configure(JavalinConfig config, List<Route> routes) {
    config.startup.startupWatcherEnabled = false;
    config.http.prefer405over404 = true;
    config.http.compressionStrategy = CompressionStrategy.NONE;
    config.routes.exception(
        HttpResponseException.class,
        (unrouted, context) -> fail(context, problemOf(unrouted, context)));
    for (Route route : routes) {
      config.routes.addHttpHandler(route.method(), route.path(), context -> run(route, context));
    }
    // Left to itself, Javalin answers 200 to HEAD whether or not the thing exists.
    for (Route route : routes) {
      if (route.method().equals(HandlerType.GET)) {
        config.routes.head(route.path(), context -> run(route, context));
      }
    }
  }

  private void run(Route route, Context context) {
    try (Exchange exchange = new Exchange(context, bodies.read(context.req()), settings, hangUps)) {
      route.action().serve(exchange);
    } catch (Refusal refusal) {
      fail(context, Problem.of(refusal));
    } catch (IOException clientGone) {
      LOG.debug("{} {} was not delivered", context.method(), context.path(), clientGone);
      fail(context, Problem.BUG);
    } catch (RuntimeException | Error bug) {
      LOG.error("{} {} failed", context.method(), context.path(), bug);
      fail(context, Problem.BUG);
    }
  }

  private static Problem problemOf(HttpResponseException unrouted, Context context) {
    String method = context.req().getMethod();
    if (unrouted.getStatus() != HttpStatus.METHOD_NOT_ALLOWED_405) {
      return unknownRoute(method, context.path());
    }
    String allowed = String.join(", ", unrouted.getDetails().values());
    context.header("Allow", allowed);
    return new Problem(
        HttpStatus.METHOD_NOT_ALLOWED_405,
        "method_not_allowed",
        "%s takes %s, not %s.".formatted(context.path(), allowed, method));
  }

  private static void fail(Context context, Problem problem) {
    try {
      Exchange.fail(context, problem);
    } catch (IOException clientGone) {
      LOG.debug("A problem was not delivered: {}", problem.detail(), clientGone);
    }
  }
}
