package dev.sheaf.api.http.route;

import static dev.sheaf.api.http.HttpCall.caller;
import static dev.sheaf.api.http.JsonMapping.bind;
import static dev.sheaf.api.http.RoutePolicy.ADMIN;
import static dev.sheaf.api.http.RoutePolicy.READ;
import static dev.sheaf.api.http.route.Routes.COLLECTION;
import static dev.sheaf.api.http.route.Routes.LONG_WORK;
import static dev.sheaf.api.http.route.Routes.answerOperation;
import static dev.sheaf.api.http.route.Routes.collection;

import dev.sheaf.api.http.Answers;
import dev.sheaf.api.http.HttpCall;
import dev.sheaf.api.service.AdminRequests.IndexChangeRequest;
import dev.sheaf.api.service.AdminRequests.SyncRequest;
import dev.sheaf.api.service.CollectionService;
import dev.sheaf.api.service.Services;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.admin.CollectionAdmin.CollectionDescription;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.bson.BsonDocument;

/** Collections, with their sources and indexes. */
record CollectionRoutes(Supplier<Services> services) {
  private static final String INDEXES = COLLECTION + "/indexes";
  private static final String INDEX = INDEXES + "/{index}";

  void register(RoutesConfig routes) {
    routes.get("/v1/collections", this::list, READ);
    routes.put(COLLECTION, this::create, ADMIN);
    routes.get(COLLECTION, this::describe, READ);
    // These three are done when they answer, so "wait" is allowed and changes nothing.
    routes.patch(COLLECTION, this::patch, LONG_WORK);
    routes.delete(COLLECTION, this::drop, ADMIN);
    routes.post(COLLECTION + "/rename", this::rename, LONG_WORK);
    routes.post(COLLECTION + "/source/rewind", this::rewind, LONG_WORK);
    routes.post(COLLECTION + "/rejected/retry", this::retryRejected, LONG_WORK);
    routes.delete(COLLECTION + "/rejected", this::forgetRejected, ADMIN);
    routes.post(COLLECTION + "/sync", this::sync, READ);
    routes.get(COLLECTION + "/rejected", this::rejected, READ);
    routes.post(COLLECTION + "/reshard", this::reshard, LONG_WORK);
    routes.get(INDEXES, this::listIndexes, READ);
    routes.post(INDEXES, this::buildIndex, LONG_WORK);
    routes.patch(INDEX, this::changeIndex, ADMIN);
    routes.delete(INDEX, this::dropIndex, ADMIN);
  }

  private void list(Context ctx) throws IOException {
    var all = collections().list(caller(ctx)).stream().map(CollectionRoutes::jsonOf).toList();
    Answers.send(ctx, Map.of("collections", all));
  }

  private void create(Context ctx) {
    var created = collections().create(caller(ctx), collection(ctx), HttpCall.of(ctx).body());
    ctx.status(created.isNew() ? HttpStatus.CREATED : HttpStatus.OK)
        .json(jsonOf(created.description()));
  }

  private void describe(Context ctx) {
    ctx.json(jsonOf(collections().describe(caller(ctx), collection(ctx))));
  }

  private void patch(Context ctx) {
    ctx.json(jsonOf(collections().patch(caller(ctx), collection(ctx), HttpCall.of(ctx).body())));
  }

  private void rename(Context ctx) {
    Members fields = Members.of("a rename request", HttpCall.of(ctx).body(), "to", "replace");
    String to = fields.string("to").orElseThrow(() -> fields.missing("to"));
    ctx.json(
        jsonOf(
            collections().rename(caller(ctx), collection(ctx), to, fields.flag("replace", false))));
  }

  private void rewind(Context ctx) {
    Members fields = Members.of("a rewind request", HttpCall.of(ctx).body(), "to");
    ctx.json(
        jsonOf(
            collections()
                .rewind(
                    caller(ctx),
                    collection(ctx),
                    fields.value("to").orElseThrow(() -> fields.missing("to")))));
  }

  private void retryRejected(Context ctx) {
    // It takes no fields, and refuses any.
    Members.of("a retry request", HttpCall.of(ctx).body());
    answerOperation(
        ctx, services.get(), () -> collections().retryRejected(caller(ctx), collection(ctx)));
  }

  private void forgetRejected(Context ctx) {
    ctx.json(Map.of("forgotten", collections().forgetRejected(caller(ctx), collection(ctx))));
  }

  private void drop(Context ctx) {
    collections().drop(caller(ctx), collection(ctx));
    ctx.json(Map.of("dropped", collection(ctx)));
  }

  private void sync(Context ctx) {
    SyncRequest request = bind(ctx, SyncRequest.class, "a sync request");
    ctx.json(Map.of("token", collections().sync(caller(ctx), collection(ctx), request)));
  }

  private void rejected(Context ctx) {
    ctx.json(collections().rejected(caller(ctx), collection(ctx)));
  }

  private void reshard(Context ctx) {
    answerOperation(
        ctx,
        services.get(),
        () -> collections().reshard(caller(ctx), collection(ctx), HttpCall.of(ctx).body()));
  }

  private void listIndexes(Context ctx) {
    List<IndexSpec> indexes = collections().indexes(caller(ctx), collection(ctx));
    ctx.json(Map.of("indexes", indexes.stream().map(IndexSpec::describe).toList()));
  }

  private void buildIndex(Context ctx) {
    answerOperation(
        ctx,
        services.get(),
        () -> collections().buildIndex(caller(ctx), collection(ctx), HttpCall.of(ctx).body()));
  }

  private void changeIndex(Context ctx) {
    IndexChangeRequest request = bind(ctx, IndexChangeRequest.class, "a change to an index");
    ctx.json(
        collections()
            .changeIndex(caller(ctx), collection(ctx), ctx.pathParam("index"), request)
            .describe());
  }

  private void dropIndex(Context ctx) {
    collections().dropIndex(caller(ctx), collection(ctx), ctx.pathParam("index"));
    ctx.json(Map.of("dropped", ctx.pathParam("index")));
  }

  /** The definition, with its name before it and with a status within its source or view. */
  private static Map<String, Object> jsonOf(CollectionDescription collection) {
    Map<String, Object> json = new LinkedHashMap<>(Map.of("name", collection.name()));
    BsonDocument definition = collection.definition();
    json.putAll(definition);
    collection
        .source()
        .ifPresent(
            health -> json.put("source", withStatus(definition.getDocument("source"), health)));
    collection
        .view()
        .ifPresent(health -> json.put("view", withStatus(definition.getDocument("view"), health)));
    return json;
  }

  private static Map<String, Object> withStatus(BsonDocument part, Object status) {
    Map<String, Object> json = new LinkedHashMap<>(part);
    json.put("status", status);
    return json;
  }

  private CollectionService collections() {
    return services.get().collections();
  }
}
