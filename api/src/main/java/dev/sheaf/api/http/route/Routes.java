package dev.sheaf.api.http.route;

import dev.sheaf.api.http.HttpCall;
import dev.sheaf.api.http.HttpRoute;
import dev.sheaf.api.http.RoutePolicy;
import dev.sheaf.api.service.Services;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.Map;
import java.util.function.Supplier;

/** Adds every route to Javalin. */
public final class Routes {
  static final String COLLECTION = "/v1/collections/{collection}";
  static final String OPERATIONS = "/v1/operations";

  /** For a route that starts an operation; see {@link #answerOperation}. */
  static final RoutePolicy LONG_WORK = RoutePolicy.ADMIN.withParameters("wait");

  private Routes() {}

  /**
   * Javalin tries routes in order, so the busiest come first. The services exist only once the
   * instance has joined its cluster.
   */
  public static void register(JavalinConfig config, Supplier<Services> services) {
    new ReadRoutes(services).register(config.routes);
    new WriteRoutes(services).register(config.routes);
    new CollectionRoutes(services).register(config.routes);
    new TopicRoutes(services).register(config.routes);
    new ChangeRoutes(services).register(config.routes);
    new PlacementRoutes(services).register(config.routes);
    new ClusterRoutes(services).register(config.routes);
    new BackupRoutes(services).register(config.routes);
    config.routes.get(
        "/openapi.json", ctx -> ctx.json(OpenApi.of(HttpRoute.allOf(config))), RoutePolicy.READ);
  }

  static String collection(Context ctx) {
    return ctx.pathParam("collection");
  }

  /**
   * Starts an operation, and answers 202 with its id or, with {@code ?wait=true}, 200 when it has
   * ended.
   */
  static void answerOperation(Context ctx, Services services, Supplier<String> start) {
    boolean waits = HttpCall.of(ctx).query().flag("wait");
    String operation = start.get();
    if (waits) {
      ctx.json(services.cluster().awaitOperation(HttpCall.caller(ctx), operation));
    } else {
      ctx.header("Location", OPERATIONS + "/" + operation);
      ctx.status(HttpStatus.ACCEPTED).json(Map.of("operation", operation));
    }
  }
}
