package dev.sheaf.api.http.route;

import static dev.sheaf.api.http.HttpCall.caller;
import static dev.sheaf.api.http.RoutePolicy.ADMIN;

import dev.sheaf.api.http.Answers;
import dev.sheaf.api.http.HttpCall;
import dev.sheaf.api.service.Services;
import dev.sheaf.api.service.TopicService;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.Map;
import java.util.function.Supplier;

/** Kafka's topics. These routes change nothing, but only an admin may make a source of a topic. */
record TopicRoutes(Supplier<Services> services) {
  void register(RoutesConfig routes) {
    routes.get("/v1/topics", this::list, ADMIN);
    routes.post("/v1/topics/{topic}/preview", this::preview, ADMIN);
  }

  private void list(Context ctx) throws IOException {
    Answers.send(ctx, Map.of("topics", topics().list(caller(ctx))));
  }

  private void preview(Context ctx) throws IOException {
    Answers.send(
        ctx, topics().preview(caller(ctx), ctx.pathParam("topic"), HttpCall.of(ctx).body()));
  }

  private TopicService topics() {
    return services.get().topics();
  }
}
