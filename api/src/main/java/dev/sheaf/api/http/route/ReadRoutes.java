package dev.sheaf.api.http.route;

import static dev.sheaf.api.http.HttpCall.caller;
import static dev.sheaf.api.http.RoutePolicy.READ;
import static dev.sheaf.api.http.route.Routes.COLLECTION;
import static dev.sheaf.api.http.route.Routes.collection;

import dev.sheaf.api.http.Answers;
import dev.sheaf.api.http.HttpCall;
import dev.sheaf.api.service.Caller;
import dev.sheaf.api.service.ReadService;
import dev.sheaf.api.service.Services;
import dev.sheaf.engine.query.DocumentStream;
import dev.sheaf.engine.query.ReadRequest.CountRequest;
import dev.sheaf.engine.query.ReadRequest.DistinctRequest;
import dev.sheaf.engine.query.ReadRequest.LookupRequest;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.function.Supplier;
import org.bson.BsonDocument;

/** Lookups and queries. */
record ReadRoutes(Supplier<Services> services) {
  void register(RoutesConfig routes) {
    routes.get(COLLECTION + "/documents/{id}", this::lookup, READ.withAnyParameters());
    routes.post(COLLECTION + "/find", this::find, READ);
    routes.post(COLLECTION + "/aggregate", this::aggregate, READ);
    routes.post(COLLECTION + "/count", this::count, READ);
    routes.post(COLLECTION + "/distinct", this::distinct, READ);
    routes.get(COLLECTION + "/fields", this::fields, READ);
  }

  private void lookup(Context ctx) throws IOException {
    Caller caller = caller(ctx);
    LookupRequest request =
        ReadRequests.lookup(
            ctx.pathParam("id"),
            HttpCall.of(ctx).query().values(),
            reads().shardKeyFields(caller, collection(ctx)));
    markFilling(ctx);
    BsonDocument found = reads().lookup(caller, collection(ctx), request);
    markSkipped(ctx);
    Answers.send(ctx, found);
  }

  private void find(Context ctx) throws IOException {
    var asked = ReadRequests.find(HttpCall.of(ctx).body());
    if (Answers.wantsLines(ctx)) {
      markFilling(ctx);
      stream(
          ctx, reads().streamFind(caller(ctx), collection(ctx), asked.request(), asked.cursor()));
    } else {
      Answers.send(
          ctx, reads().find(caller(ctx), collection(ctx), asked.request(), asked.cursor()));
    }
  }

  private void aggregate(Context ctx) throws IOException {
    var asked = ReadRequests.aggregate(HttpCall.of(ctx).body());
    if (ctx.header("Idempotency-Key") != null) reads().checkRetryable(asked.request());
    if (Answers.wantsLines(ctx)) {
      markFilling(ctx);
      stream(
          ctx,
          reads().streamAggregate(caller(ctx), collection(ctx), asked.request(), asked.cursor()));
    } else {
      Answers.send(
          ctx, reads().aggregate(caller(ctx), collection(ctx), asked.request(), asked.cursor()));
    }
  }

  private void count(Context ctx) throws IOException {
    CountRequest request = ReadRequests.count(HttpCall.of(ctx).body());
    Answers.send(ctx, reads().count(caller(ctx), collection(ctx), request));
  }

  private void distinct(Context ctx) throws IOException {
    DistinctRequest request = ReadRequests.distinct(HttpCall.of(ctx).body());
    Answers.send(ctx, reads().distinct(caller(ctx), collection(ctx), request));
  }

  private void fields(Context ctx) throws IOException {
    Answers.send(ctx, services.get().fields().survey(caller(ctx), collection(ctx)));
  }

  private void stream(Context ctx, DocumentStream documents) throws IOException {
    try (documents) {
      markSkipped(ctx);
      Answers.sendLines(ctx, documents::next);
    }
  }

  /** An answer without {@code meta} says in a header that its view lacks documents. */
  private void markSkipped(Context ctx) {
    long skipped = reads().skippedBy(caller(ctx), collection(ctx));
    if (skipped > 0) ctx.header("Sheaf-Skipped", Long.toString(skipped));
  }

  private void markFilling(Context ctx) {
    if (reads().isFilling(caller(ctx), collection(ctx))) ctx.header("Sheaf-Filling", "true");
  }

  private ReadService reads() {
    return services.get().reads();
  }
}
