package dev.sheaf.api.http.route;

import static dev.sheaf.api.http.HttpCall.caller;
import static dev.sheaf.api.http.RoutePolicy.WRITE;
import static dev.sheaf.api.http.route.Routes.COLLECTION;
import static dev.sheaf.api.http.route.Routes.collection;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.sheaf.api.http.Answers;
import dev.sheaf.api.http.HttpCall;
import dev.sheaf.api.service.Services;
import dev.sheaf.api.service.WriteService;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.write.IdempotencyKey;
import dev.sheaf.topology.write.WriteRequest.InsertRequest;
import dev.sheaf.topology.write.WriteResult;
import dev.sheaf.topology.write.WriteResult.Acknowledged;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.SortedMap;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/** Changes to documents. */
record WriteRoutes(Supplier<Services> services) {

  record WriteAnswer(@JsonUnwrapped WriteResult result, String token) {}

  void register(RoutesConfig routes) {
    routes.post(COLLECTION + "/documents", this::insert, WRITE);
    routes.post(COLLECTION + "/update", this::update, WRITE);
    routes.post(COLLECTION + "/delete", this::delete, WRITE);
    routes.post(COLLECTION + "/findAndModify", this::findAndModify, WRITE);
    routes.post(COLLECTION + "/bulk", this::bulk, WRITE);
    routes.post("/v1/transactions", this::transact, WRITE);
  }

  private void insert(Context ctx) throws IOException {
    InsertRequest request = new InsertRequest(HttpCall.of(ctx).documents());
    Acknowledged done =
        writes().insert(caller(ctx), collection(ctx), request, keyOf(ctx, new BsonDocument()));
    if (!done.refused().isEmpty()) throw problemOf(done, request.documents().size());
    answer(ctx, done);
  }

  private void update(Context ctx) throws IOException {
    BsonDocument body = HttpCall.of(ctx).body();
    answer(
        ctx,
        writes()
            .update(caller(ctx), collection(ctx), WriteRequests.update(body), keyOf(ctx, body)));
  }

  private void delete(Context ctx) throws IOException {
    BsonDocument body = HttpCall.of(ctx).body();
    answer(
        ctx,
        writes()
            .delete(caller(ctx), collection(ctx), WriteRequests.delete(body), keyOf(ctx, body)));
  }

  private void findAndModify(Context ctx) throws IOException {
    BsonDocument body = HttpCall.of(ctx).body();
    answer(
        ctx,
        writes()
            .findAndModify(
                caller(ctx), collection(ctx), WriteRequests.findAndModify(body), keyOf(ctx, body)));
  }

  private void bulk(Context ctx) throws IOException {
    BsonDocument body = HttpCall.of(ctx).body();
    answer(
        ctx,
        writes()
            .bulk(
                caller(ctx),
                collection(ctx),
                WriteRequests.bulk(collection(ctx), body),
                keyOf(ctx, body)));
  }

  private void transact(Context ctx) throws IOException {
    BsonDocument body = HttpCall.of(ctx).body();
    answer(ctx, writes().transact(caller(ctx), WriteRequests.transaction(body), keyOf(ctx, body)));
  }

  private static void answer(Context ctx, Acknowledged done) throws IOException {
    Answers.send(ctx, new WriteAnswer(done.result(), done.token()));
  }

  static @Nullable IdempotencyKey keyOf(Context ctx, BsonDocument body) {
    String key = ctx.header("Idempotency-Key");
    return key == null ? null : new IdempotencyKey(key, body);
  }

  /** An insert that refused any document is an error, which also tells what was stored. */
  private static Refusal problemOf(Acknowledged done, int sent) {
    SortedMap<Integer, Refusal> errors = done.refused();
    Refusal first = errors.values().iterator().next();
    boolean alike = errors.values().stream().allMatch(each -> each.code() == first.code());
    String detail =
        "%d of %d documents were refused, and the others are stored. The first, at index %d: %s"
            .formatted(errors.size(), sent, errors.firstKey(), first.detail());
    Refusal problem =
        sent == 1 ? first : new Refusal(alike ? first.code() : ErrorCode.DOCUMENTS_REFUSED, detail);
    BsonArray listed = new BsonArray();
    errors.forEach(
        (index, error) ->
            listed.add(
                new BsonDocument("index", new BsonInt32(index))
                    .append("code", new BsonString(error.codeName()))
                    .append("detail", new BsonString(error.detail()))));
    WriteResult.InsertedDocuments stored = (WriteResult.InsertedDocuments) done.result();
    return problem.with(
        new BsonDocument("inserted", new BsonInt32(stored.inserted()))
            .append("ids", stored.ids())
            .append("token", new BsonString(done.token()))
            .append("errors", listed));
  }

  private WriteService writes() {
    return services.get().writes();
  }
}
