package dev.sheaf.api.service;

import dev.sheaf.api.access.Role;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.MemoryPool;
import dev.sheaf.engine.query.DocumentStream;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.query.ReadRequest;
import dev.sheaf.engine.query.SkipLimit;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.update.Update;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.write.IdempotencyKey;
import dev.sheaf.topology.write.WriteRequest;
import dev.sheaf.topology.write.WriteResult;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * A transaction that a client builds over several requests. It takes no locks. It keeps each
 * document as it first saw it and as it has changed it, and sends its changes as one Sheaf
 * transaction, which fails if any of those documents has changed since. One thread at a time may
 * use it.
 */
public final class OpenTransaction {
  /** What it may hold of the documents that it has read and written. */
  private static final long MAX_BYTES = 32 << 20;

  /** A document that the transaction has met. Null means that there is none. */
  private record MetDocument(
      BsonDocument identity, byte @Nullable [] stored, byte @Nullable [] now) {}

  /** A read of stored documents, and the digest of what it gave. */
  private record PastRead(
      String collection, BsonDocument filter, QueryContext context, int digest) {}

  private final Services services;
  private final MemoryPool.Reservation memory;
  private final Map<String, Map<ByteKey, MetDocument>> met = new LinkedHashMap<>();
  private final List<PastRead> pastReads = new ArrayList<>();
  private long bytes;

  public OpenTransaction(Services services, MemoryPool.Reservation memory) {
    this.services = services;
    this.memory = memory;
  }

  /** All the documents that match the filter, as this transaction sees them, and perhaps others. */
  public List<BsonDocument> documents(
      Caller caller, String collection, BsonDocument filter, QueryContext context) {
    Map<ByteKey, MetDocument> known =
        met.computeIfAbsent(collection, none -> new LinkedHashMap<>());
    List<String> keyFields = keyFieldsOf(caller, collection);
    pastReads.add(
        new PastRead(
            collection,
            filter,
            context,
            fetch(
                caller,
                collection,
                filter,
                context,
                document -> {
                  BsonDocument identity = identityOf(document, keyFields);
                  if (known.putIfAbsent(
                          ByteKey.of(identity), new MetDocument(identity, document, document))
                      == null) {
                    hold(document);
                  }
                })));
    return known.values().stream()
        .map(MetDocument::now)
        .filter(Objects::nonNull)
        .<BsonDocument>map(RawBsonDocument::new)
        .toList();
  }

  private int fetch(
      Caller caller,
      String collection,
      BsonDocument filter,
      QueryContext context,
      Consumer<byte[]> visitor) {
    var all =
        new ReadRequest.FindRequest(
            filter,
            new BsonDocument(),
            new BsonDocument(),
            SkipLimit.ALL,
            ReadRequest.MAX_PAGE_SIZE,
            optionsOf(context));
    CRC32C digest = new CRC32C();
    try (DocumentStream found = services.reads().streamFind(caller, collection, all, null)) {
      for (BsonDocument document = found.next(); document != null; document = found.next()) {
        byte[] bson = Documents.bytesOf(document);
        digest.update(bson);
        visitor.accept(bson);
      }
    } catch (Refusal refusal) {
      if (refusal.code() != ErrorCode.COLLECTION_NOT_FOUND) throw refusal;
    }
    return (int) digest.getValue();
  }

  public void insert(Caller caller, String collection, byte[] document) {
    caller.require(Role.WRITE, collection);
    if (services.collections().definition(caller, collection).isEmpty()) {
      services.collections().ensure(caller, collection);
    }
    BsonDocument identity = identityOf(document, keyFieldsOf(caller, collection));
    documents(caller, collection, equalTo(identity), QueryContext.NONE);
    MetDocument old = metIn(collection).get(ByteKey.of(identity));
    if (old != null && old.now() != null) {
      throw new Refusal(ErrorCode.DUPLICATE_KEY, "Another document already has this _id.")
          .with("indexName", new BsonString("_id_"))
          .with("keyPattern", new BsonDocument("_id", new BsonInt32(1)))
          .with("keyValue", new BsonDocument("_id", IdentityFields.idOf(document)));
    }
    hold(document);
    metIn(collection)
        .put(
            ByteKey.of(identity),
            new MetDocument(
                identity, old == null ? null : old.stored(), IdentityFields.withIdFirst(document)));
  }

  /** Carries out an update or a delete, on the matches in the order of the sort. */
  public WriteResult.FoundAndModified modify(
      Caller caller, String collection, WriteRequest.FindAndModifyRequest request) {
    caller.require(Role.WRITE, collection);
    if (request.change() instanceof WriteRequest.DeleteRequest delete) {
      BsonArray matches =
          matches(
              caller,
              collection,
              delete.filter(),
              request.sort(),
              delete.multi(),
              delete.context());
      matches.forEach(
          each -> change(caller, collection, Documents.bytesOf(each.asDocument()), null));
      return answer(
          caller,
          matches.isEmpty() ? null : Documents.bytesOf(matches.get(0).asDocument()),
          request,
          new WriteResult.Deleted(matches.size()));
    }
    WriteRequest.UpdateRequest asked = (WriteRequest.UpdateRequest) request.change();
    long now = System.currentTimeMillis();
    Update update = ObjectIds.parse(asked, now);
    BsonArray matches =
        matches(caller, collection, asked.filter(), request.sort(), asked.multi(), asked.context());
    if (matches.isEmpty() && asked.upsert()) {
      byte[] made =
          asked.inserted() != null ? Documents.bytesOf(asked.inserted()) : update.upsert(now);
      insert(caller, collection, made);
      return answer(
          caller,
          request.returnsNew() ? made : null,
          request,
          new WriteResult.Updated(0, 0, IdentityFields.idOf(made)));
    }
    byte[] shown = null;
    long modified = 0;
    for (BsonValue match : matches) {
      byte[] old = Documents.bytesOf(match.asDocument());
      byte[] changed = update.apply(old, now);
      if (!Arrays.equals(old, changed)) modified++;
      change(caller, collection, old, changed);
      shown = request.returnsNew() ? changed : old;
    }
    return answer(caller, shown, request, new WriteResult.Updated(matches.size(), modified, null));
  }

  private BsonArray matches(
      Caller caller,
      String collection,
      BsonDocument filter,
      BsonDocument sort,
      boolean all,
      QueryContext context) {
    QueryContext timed = context.at(System.currentTimeMillis());
    return services
        .given()
        .aggregate(
            caller,
            documents(caller, collection, filter, timed),
            GivenDocuments.stagesOf(filter, sort, SkipLimit.of(0, all ? 0 : 1)),
            optionsOf(timed));
  }

  private WriteResult.FoundAndModified answer(
      Caller caller,
      byte @Nullable [] document,
      WriteRequest.FindAndModifyRequest request,
      WriteResult counts) {
    if (document == null) return new WriteResult.FoundAndModified(null, counts);
    var projecting =
        new ReadRequest.FindRequest(
            new BsonDocument(),
            new BsonDocument(),
            request.projection(),
            SkipLimit.ALL,
            1,
            optionsOf(QueryContext.NONE));
    return new WriteResult.FoundAndModified(
        services
            .given()
            .find(caller, List.of(new RawBsonDocument(document)), projecting)
            .get(0)
            .asDocument(),
        counts);
  }

  private void change(Caller caller, String collection, byte[] old, byte @Nullable [] now) {
    List<String> keyFields = keyFieldsOf(caller, collection);
    ByteKey key = ByteKey.of(identityOf(old, keyFields));
    if (now != null && !key.equals(ByteKey.of(identityOf(now, keyFields)))) {
      throw new Refusal(
          ErrorCode.IMMUTABLE_FIELD,
          "The update would change the shard key. Delete the document and insert a new one.");
    }
    if (now != null) hold(now);
    metIn(collection)
        .computeIfPresent(
            key, (same, before) -> new MetDocument(before.identity(), before.stored(), now));
  }

  /**
   * The writes that commit it. Refuses if what it has read is not of one moment, which it is if
   * every read still gives the same.
   */
  public List<WriteRequest.TransactionWrite> prepare(Caller caller) {
    for (PastRead each : pastReads.subList(0, Math.max(0, pastReads.size() - 1))) {
      if (fetch(caller, each.collection(), each.filter(), each.context(), document -> {})
          != each.digest()) {
        throw conflict();
      }
    }
    List<WriteRequest.TransactionWrite> writes = new ArrayList<>();
    met.forEach(
        (collection, documents) ->
            documents.values().stream()
                .filter(each -> !Arrays.equals(each.stored(), each.now()))
                .forEach(each -> writes.add(writeOf(collection, each))));
    // A delete may free a unique value for an update, and an update for an insert.
    writes.sort(
        Comparator.comparingInt(
            write ->
                write.request() instanceof WriteRequest.DeleteRequest
                    ? 0
                    : write.request() instanceof WriteRequest.UpdateRequest ? 1 : 2));
    return writes;
  }

  private static WriteRequest.TransactionWrite writeOf(String collection, MetDocument document) {
    byte[] stored = document.stored();
    byte[] now = document.now();
    if (stored == null) {
      return PipelineOutput.insertOf(collection, new RawBsonDocument(Objects.requireNonNull(now)));
    }
    BsonDocument unchanged =
        equalTo(document.identity())
            .append(
                "$expr",
                new BsonDocument(
                    "$eq",
                    new BsonArray(
                        List.of(
                            new BsonString("$$ROOT"),
                            new BsonDocument("$literal", new RawBsonDocument(stored))))));
    WriteRequest request =
        now == null
            ? new WriteRequest.DeleteRequest(unchanged, false, Hint.NONE, QueryContext.NONE)
            : new WriteRequest.UpdateRequest(
                unchanged,
                new BsonArray(
                    List.of(
                        new BsonDocument(
                            "$replaceWith",
                            new BsonDocument("$literal", new RawBsonDocument(now))))),
                new BsonArray(),
                false,
                false,
                Hint.NONE,
                QueryContext.NONE);
    return new WriteRequest.TransactionWrite(collection, request, 1L);
  }

  /** Sends what {@link #prepare} gave. Under the same key, it can be sent again. */
  public void commit(
      Caller caller, List<WriteRequest.TransactionWrite> writes, IdempotencyKey key) {
    try {
      if (!writes.isEmpty()) services.writes().transact(caller, writes, key);
    } catch (Refusal refusal) {
      throw refusal.code() == ErrorCode.EXPECTATION_FAILED ? conflict() : refusal;
    }
  }

  /** Lets go of the documents that it holds. */
  public void release() {
    met.clear();
    pastReads.clear();
    memory.close();
  }

  private static Refusal conflict() {
    return new Refusal(
        ErrorCode.WRITE_CONFLICT,
        "Another write changed a document that this transaction used. Run the transaction again.");
  }

  private void hold(byte[] document) {
    bytes += document.length;
    if (bytes > MAX_BYTES) {
      throw new Refusal(
          ErrorCode.TRANSACTION_TOO_LARGE,
          "A transaction may read and write %d MiB of documents. Give its reads narrower filters."
              .formatted(MAX_BYTES >> 20));
    }
    if (!memory.tryGrow(document.length, 0)) throw Caller.memoryBusy();
  }

  private Map<ByteKey, MetDocument> metIn(String collection) {
    return Objects.requireNonNull(met.get(collection));
  }

  private List<String> keyFieldsOf(Caller caller, String collection) {
    try {
      return services.reads().shardKeyFields(caller, collection);
    } catch (Refusal refusal) {
      if (refusal.code() != ErrorCode.COLLECTION_NOT_FOUND) throw refusal;
      return List.of();
    }
  }

  private static BsonDocument identityOf(byte[] document, List<String> keyFields) {
    BsonDocument identity = new BsonDocument("_id", IdentityFields.idOf(document));
    keyFields.forEach(
        field -> identity.put(field, IdentityFields.keyAt(document, FieldPath.parse(field))));
    return identity;
  }

  private static BsonDocument equalTo(BsonDocument identity) {
    return Documents.mapValues(identity, (field, value) -> new BsonDocument("$eq", value));
  }

  private static ReadOptions optionsOf(QueryContext context) {
    return new ReadOptions(
        Deadline.DEFAULT_MILLIS,
        false,
        false,
        true,
        false,
        0,
        null,
        Hint.NONE,
        context,
        new BsonDocument());
  }
}
