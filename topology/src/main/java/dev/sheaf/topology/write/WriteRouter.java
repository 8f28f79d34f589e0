package dev.sheaf.topology.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.ParsedDocument;
import dev.sheaf.engine.limit.WaitingClient;
import dev.sheaf.engine.query.QueryEngine;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.DocumentValidator;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.cluster.CommandClient;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.write.WriteRequest.DeleteRequest;
import dev.sheaf.topology.write.WriteRequest.InsertRequest;
import dev.sheaf.topology.write.WriteRequest.TransactionWrite;
import dev.sheaf.topology.write.WriteRequest.UpdateRequest;
import dev.sheaf.topology.write.WriteResult.Acknowledged;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes clients' writes to their shards. Each method returns once its write is durable in Kafka and
 * visible to reads.
 */
public final class WriteRouter {
  private interface Planner {
    RoutedWrite plan(WriteSetting setting);
  }

  private final CatalogFollower catalog;
  private final QueryEngine queries;
  private final WriteStamps stamps;
  private final DocumentLimit documentLimit;

  public WriteRouter(
      CommandClient commands,
      CatalogFollower catalog,
      QueryEngine queries,
      DocumentLimit documentLimit) {
    this.catalog = catalog;
    this.queries = queries;
    this.documentLimit = documentLimit;
    IdGenerator idGenerator =
        new IdGenerator(
            System::currentTimeMillis,
            () -> catalog.plan().level(),
            asked -> catalog.decide(asked, Deadlines.standard()));
    this.stamps = new WriteStamps(commands, idGenerator, catalog);
  }

  /** Stores the documents that can be stored, and reports the others. */
  public Acknowledged insert(
      String collection, InsertRequest request, @Nullable IdempotencyKey key) {
    List<ParsedDocument> documents = request.documents();
    return run(
        setting -> new RoutedInsert(setting.layout(collection), documents, documentLimit),
        key,
        given ->
            Stream.concat(
                Stream.of(label("insert", collection)),
                documents.stream().map(WriteRouter::bytesOf)));
  }

  public void restore(String collection, List<byte[]> documents) {
    for (byte[] document : documents) {
      DocumentValidator.check(document);
      DocumentLimit.HIGHEST.check(document);
      if (!IdentityFields.hasId(document)) {
        throw new Refusal(ErrorCode.BAD_BACKUP, "A document in the backup has no _id.");
      }
    }
    run(
        setting -> new RoutedRestore(setting.layout(collection), documents),
        null,
        none -> Stream.empty());
  }

  /** For what an instance of the first release could not store. */
  public boolean isUpgraded() {
    return catalog.plan().level() >= FormatLevel.SECOND;
  }

  public Acknowledged update(
      String collection,
      UpdateRequest request,
      @Nullable IdempotencyKey key,
      WaitingClient caller) {
    return run(
        setting -> new RoutedUpdate(setting.check(collection, request), queries, caller.presence()),
        key,
        given -> Stream.of(label("update", collection), Documents.bytesOf(given.request())));
  }

  public Acknowledged delete(
      String collection,
      DeleteRequest request,
      @Nullable IdempotencyKey key,
      WaitingClient caller) {
    return run(
        setting -> new RoutedUpdate(setting.check(collection, request), queries, caller.presence()),
        key,
        given -> Stream.of(label("delete", collection), Documents.bytesOf(given.request())));
  }

  public Acknowledged findAndModify(
      String collection, WriteRequest.FindAndModifyRequest request, @Nullable IdempotencyKey key) {
    return run(
        setting ->
            new RoutedFindAndModify(
                setting.checkSorted(collection, request.change()), request, queries),
        key,
        given -> Stream.of(label("findAndModify", collection), Documents.bytesOf(given.request())));
  }

  /** Makes the writes that can be made, and reports the others in its result. */
  public Acknowledged bulk(
      String collection,
      WriteRequest.BulkRequest request,
      @Nullable IdempotencyKey key,
      WaitingClient caller) {
    // An operation that is refused is no reason to plan again, so its index must be known the first
    // time.
    catalog.latest(Deadlines.standard());
    return run(
        setting -> new RoutedBulk(collection, request, setting, queries, caller.presence()),
        key,
        given -> Stream.of(label("bulk", collection), Documents.bytesOf(given.request())));
  }

  /** Makes all of the writes or none. They must concern one shard. */
  public Acknowledged transact(List<TransactionWrite> writes, @Nullable IdempotencyKey key) {
    return run(
        setting -> new RoutedTransaction(writes, setting),
        key,
        given -> Stream.of(label("transaction", ""), Documents.bytesOf(given.request())));
  }

  /** Makes sure that no write takes effect under the key. False if one has begun already. */
  public boolean forestall(IdempotencyKey key) {
    return stamps.forestall(key.value());
  }

  /** {@code identity} gives the bytes by which a retry is told from another write under its key. */
  private Acknowledged run(
      Planner planner,
      @Nullable IdempotencyKey key,
      Function<IdempotencyKey, Stream<byte[]>> identity) {
    // A key is bound to the collections as they are now, so read the catalog to its end first.
    RoutingLayouts layouts =
        new RoutingLayouts(
            catalog, key == null ? catalog.known() : catalog.latest(Deadlines.standard()));
    long now = System.currentTimeMillis();
    RoutedWrite write = plan(planner, layouts, now);
    if (key == null) return write.carryOut(stamps.issue(write, layouts, now));
    WriteExecution execution =
        stamps.claim(
            write, key.value(), Stream.concat(identity.apply(key), write.premises()), layouts, now);
    // A retry's $$NOW is the first try's.
    return (execution.time() == now ? write : plan(planner, layouts, execution.time()))
        .carryOut(execution);
  }

  private RoutedWrite plan(Planner planner, RoutingLayouts layouts, long now) {
    WriteSetting setting = new WriteSetting(layouts::of, documentLimit, now);
    try {
      return planner.plan(setting);
    } catch (Refusal refusal) {
      if (refusal.code() != ErrorCode.INVALID_HINT
          && refusal.code() != ErrorCode.INVALID_TEXT_SEARCH) {
        throw refusal;
      }
      // The index may be newer than what this instance knows of the collection.
      layouts.refresh();
      return planner.plan(setting);
    }
  }

  private static byte[] label(String kind, String collection) {
    return (kind + '\0' + collection + '\0').getBytes(UTF_8);
  }

  private static byte[] bytesOf(ParsedDocument item) {
    return item instanceof ParsedDocument.Invalid refused
        ? Documents.bytesOf(refused.refusal().toBson())
        : item.bson();
  }

  /** A client's write that has been checked against its collections. */
  interface RoutedWrite {
    /** The most ids that it may generate. */
    int idsNeeded();

    /** Given the same stamp and the same outcomes, it sends the same commands. */
    Acknowledged carryOut(WriteExecution execution);

    /** What else than its request decides its commands, and so must be the same for a retry. */
    default Stream<byte[]> premises() {
      return Stream.empty();
    }
  }
}
