package dev.sheaf.api.http.route;

import static dev.sheaf.api.http.HttpCall.caller;
import static dev.sheaf.api.http.RoutePolicy.ADMIN;
import static dev.sheaf.api.http.route.Routes.COLLECTION;
import static dev.sheaf.api.http.route.Routes.collection;

import dev.sheaf.api.http.Answers;
import dev.sheaf.api.http.HttpCall;
import dev.sheaf.api.service.BackupService;
import dev.sheaf.api.service.Services;
import dev.sheaf.engine.value.Members;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** The steps of a backup and of a restore. Their binary parts travel as base64. */
record BackupRoutes(Supplier<Services> services) {
  private static final String BACKUP = "/v1/backups/{id}";

  void register(RoutesConfig routes) {
    routes.post("/v1/backups", this::start, ADMIN);
    routes.post(BACKUP + "/pages", this::page, ADMIN);
    routes.delete(BACKUP, this::end, ADMIN);
    routes.post(COLLECTION + "/restore", this::restore, ADMIN);
    routes.post(COLLECTION + "/source/resume", this::resume, ADMIN);
  }

  private void start(Context ctx) throws IOException {
    Members fields = Members.of("a backup request", HttpCall.of(ctx).body(), "collections");
    Optional<List<String>> names =
        fields
            .array("collections")
            .map(
                given -> {
                  if (!given.stream().allMatch(BsonValue::isString)) {
                    throw fields.wrongType("collections", "an array of names");
                  }
                  return given.stream().map(name -> name.asString().getValue()).toList();
                });
    Answers.send(ctx, backups().start(caller(ctx), names));
  }

  private void page(Context ctx) throws IOException {
    Members fields =
        Members.of("a request for a page", HttpCall.of(ctx).body(), "collection", "shard", "from");
    String collection = fields.string("collection").orElseThrow(() -> fields.missing("collection"));
    int shard =
        fields
            .whole("shard", 0, Integer.MAX_VALUE)
            .orElseThrow(() -> fields.missing("shard"))
            .intValue();
    Answers.send(
        ctx,
        backups()
            .page(
                caller(ctx),
                ctx.pathParam("id"),
                collection,
                shard,
                bytesIn(fields, "from").orElse(new byte[0])));
  }

  private void end(Context ctx) {
    backups().end(caller(ctx), ctx.pathParam("id"));
    ctx.json(Map.of());
  }

  private void restore(Context ctx) {
    Members fields = Members.of("a restore request", HttpCall.of(ctx).body(), "page");
    byte[] page = bytesIn(fields, "page").orElseThrow(() -> fields.missing("page"));
    ctx.json(Map.of("inserted", backups().restore(caller(ctx), collection(ctx), page)));
  }

  private void resume(Context ctx) {
    Members fields =
        Members.of("a request to resume", HttpCall.of(ctx).body(), "position", "changes");
    byte[] position = bytesIn(fields, "position").orElseThrow(() -> fields.missing("position"));
    ctx.json(
        Map.of(
            "sameTopic",
            backups()
                .resume(
                    caller(ctx),
                    collection(ctx),
                    position,
                    fields.document("changes").orElseGet(BsonDocument::new))));
  }

  private static Optional<byte[]> bytesIn(Members fields, String name) {
    try {
      return fields.string(name).map(Base64.getDecoder()::decode);
    } catch (IllegalArgumentException malformed) {
      throw fields.wrongType(name, "base64");
    }
  }

  private BackupService backups() {
    return services.get().backups();
  }
}
