package dev.sheaf.topology.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.gather.QueryEngine;
import dev.sheaf.engine.json.Parsed;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.cluster.Catalog;
import dev.sheaf.topology.cluster.Commander;
import dev.sheaf.topology.command.CatalogCommand.IdLease;
import dev.sheaf.topology.command.WriteCommand.Target;
import dev.sheaf.topology.kafka.Deadlines;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Clients' writes. Each returns once it is durable in Kafka and visible to reads. {@code key} is
 * the idempotency key, if there is one.
 */
public final class Writes {
  private interface Planner {
    Write plan(Function<String, CollectionLayout> layouts);
  }

  private final Catalog catalog;
  private final QueryEngine queries;
  private final Tickets tickets;
  private final int maxDocumentBytes;

  public Writes(
      Commander commander, Catalog catalog, QueryEngine queries, int shards, int maxDocumentBytes) {
    this.catalog = catalog;
    this.queries = queries;
    this.maxDocumentBytes = maxDocumentBytes;
    Snowflakes snowflakes =
        new Snowflakes(
            System::currentTimeMillis,
            lease -> catalog.decide(lease, Deadlines.standard()).answerAs(IdLease.class));
    this.tickets = new Tickets(commander, snowflakes, shards);
  }

  public BsonDocument insert(String collection, List<Parsed> documents, @Nullable String key) {
    return run(
        layouts -> new Insertion(layouts.apply(collection), documents, maxDocumentBytes),
        key,
        () ->
            Stream.concat(
                Stream.of(label("insert", collection)), documents.stream().map(Writes::bytesOf)));
  }

  public BsonDocument update(String collection, BsonDocument request, @Nullable String key) {
    return run(
        layouts -> planOf(Alteration.update(layouts.apply(collection), request, maxDocumentBytes)),
        key,
        () -> Stream.of(label("update", collection), Documents.bytesOf(request)));
  }

  public BsonDocument delete(String collection, BsonDocument request, @Nullable String key) {
    return run(
        layouts -> planOf(Alteration.delete(layouts.apply(collection), request)),
        key,
        () -> Stream.of(label("delete", collection), Documents.bytesOf(request)));
  }

  public BsonDocument transact(BsonDocument request, @Nullable String key) {
    return run(
        layouts -> new Transaction(request, layouts, maxDocumentBytes),
        key,
        () -> Stream.of(label("transaction", ""), Documents.bytesOf(request)));
  }

  private Write planOf(Alteration alteration) {
    return alteration.multi() || alteration.route().shards().size() == 1
        ? new Sweep(alteration)
        : new Pick(alteration, queries);
  }

  private BsonDocument run(
      Planner planner, @Nullable String key, Supplier<Stream<byte[]>> request) {
    if (key == null) return runOnce(planner);
    // The ticket binds the key to these very collections, so they must not be out of date.
    Map<String, CollectionLayout> used = new TreeMap<>();
    Write write = planner.plan(name -> used.computeIfAbsent(name, this::current));
    List<Integer> ids = used.values().stream().map(CollectionLayout::id).toList();
    return write.carryOut(tickets.claim(write, key, request.get(), ids));
  }

  private BsonDocument runOnce(Planner planner) {
    try {
      Write write = planner.plan(name -> catalog.cached(name, Deadlines.standard()).queryable());
      return write.carryOut(tickets.issue(write));
    } catch (Refusal refusal) {
      if (!Target.isOutdated(refusal)) throw refusal;
    }
    // What it did went with the dropped collection, so it can start over.
    Write write = planner.plan(this::current);
    return write.carryOut(tickets.issue(write));
  }

  private CollectionLayout current(String name) {
    return catalog.current(name, Deadlines.standard()).queryable();
  }

  private static byte[] label(String kind, String collection) {
    return (kind + '\0' + collection + '\0').getBytes(UTF_8);
  }

  private static byte[] bytesOf(Parsed item) {
    return item instanceof Parsed.Refused refused
        ? Documents.bytesOf(refused.refusal().toBson())
        : item.bson();
  }
}
