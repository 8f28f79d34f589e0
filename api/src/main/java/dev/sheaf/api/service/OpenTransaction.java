package dev.sheaf.api.service;

import dev.sheaf.api.access.Role;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.InternalOperators;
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
 * document as it first saw it or last changed it, and sends its changes in their order as one Sheaf
 * transaction, which fails if any of those documents has changed since. One thread at a time may
 * use it.
 */
public final class OpenTransaction {
  /** What it may hold of the documents that it has read and written. */
  private static final long MAX_BYTES = 32 << 20;

  /** A document that the transaction has met. {@code now} is null if it has been deleted. */
  private record MetDocument(byte @Nullable [] now, boolean isWritten) {}

  /** A read of stored documents, and the digest of what it gave. */
  private record PastRead(String collection, ReadRequest.FindRequest search, int digest) {}

  private final Services services;
  private final MemoryPool.Reservation memory;
  private final Map<String, Map<ByteKey, MetDocument>> met = new LinkedHashMap<>();
  private final List<PastRead> pastReads = new ArrayList<>();
  private final List<WriteRequest.TransactionWrite> writes = new ArrayList<>();
  private long bytes;

  public OpenTransaction(Services services, MemoryPool.Reservation memory) {
    this.services = services;
    this.memory = memory;
  }

  /** The documents that the request finds, as this transaction sees them, and perhaps others. */
  public List<BsonDocument> documents(
      Caller caller, String collection, ReadRequest.FindRequest request) {
    meet(caller, collection, request);
    return metIn(collection).values().stream()
        .map(MetDocument::now)
        .filter(Objects::nonNull)
        .<BsonDocument>map(RawBsonDocument::new)
        .toList();
  }

  private void meet(Caller caller, String collection, ReadRequest.FindRequest request) {
    Map<ByteKey, MetDocument> known = metIn(collection);
    List<String> keyFields = keyFieldsOf(caller, collection);
    ReadRequest.FindRequest search = searchFor(request);
    int digest =
        fetch(
            caller,
            collection,
            search,
            document -> {
              ByteKey key = ByteKey.of(identityOf(document, keyFields));
              if (known.putIfAbsent(key, new MetDocument(document, false)) == null) hold(document);
            });
    pastReads.add(new PastRead(collection, search, digest));
  }

  /**
   * The read of stored documents that answers the request, and that gives the same when repeated.
   */
  private ReadRequest.FindRequest searchFor(ReadRequest.FindRequest request) {
    ReadOptions asked = request.options();
    boolean isRandom = GivenDocuments.filterOf(request).isRandom();
    SkipLimit slice = request.slice();
    // Each write may have taken one of the first stored matches out of the answer.
    long most =
        isRandom || Math.max(slice.skip(), slice.limit()) > MAX_BYTES
            ? 0
            : slice.skip() + slice.limit() + writes.size();
    return new ReadRequest.FindRequest(
        isRandom ? new BsonDocument() : request.filter(),
        most == 0 ? new BsonDocument() : request.sort(),
        new BsonDocument(),
        SkipLimit.of(0, most),
        ReadRequest.MAX_PAGE_SIZE,
        optionsOf(asked.timeoutMillis(), asked.hint(), asked.context()));
  }

  private int fetch(
      Caller caller, String collection, ReadRequest.FindRequest search, Consumer<byte[]> visitor) {
    CRC32C digest = new CRC32C();
    try (DocumentStream found = services.reads().streamFind(caller, collection, search, null)) {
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
    meet(
        caller,
        collection,
        findOf(equalTo(identity), new BsonDocument(), true, Hint.NONE, QueryContext.NONE));
    MetDocument old = metIn(collection).get(ByteKey.of(identity));
    if (old != null && old.now() != null) {
      throw new Refusal(ErrorCode.DUPLICATE_KEY, "Another document already has this _id.")
          .with("indexName", new BsonString("_id_"))
          .with("keyPattern", new BsonDocument("_id", new BsonInt32(1)))
          .with("keyValue", new BsonDocument("_id", IdentityFields.idOf(document)));
    }
    byte[] stored = IdentityFields.withIdFirst(document);
    record(identity, stored, PipelineOutput.insertOf(collection, new RawBsonDocument(stored)));
  }

  /** Carries out an update or a delete, on the matches in the order of the sort. */
  public WriteResult.FoundAndModified modify(
      Caller caller, String collection, WriteRequest.FindAndModifyRequest request) {
    caller.require(Role.WRITE, collection);
    long now = System.currentTimeMillis();
    ReadRequest.FindRequest search = searchOf(request, now);
    BsonArray matches = matches(caller, collection, search);
    if (!(request.change() instanceof WriteRequest.UpdateRequest asked)) {
      matches.forEach(
          each -> change(caller, collection, Documents.bytesOf(each.asDocument()), null, true));
      return answer(
          matches.isEmpty() ? null : Documents.bytesOf(matches.get(0).asDocument()),
          request,
          search,
          new WriteResult.Deleted(matches.size()));
    }
    Update update = ObjectIds.parse(asked, now);
    if (matches.isEmpty() && asked.upsert()) {
      byte[] made =
          asked.inserted() != null ? Documents.bytesOf(asked.inserted()) : update.upsert(now);
      insert(caller, collection, made);
      return answer(
          request.returnsNew() ? made : null,
          request,
          search,
          new WriteResult.Updated(0, 0, IdentityFields.idOf(made)));
    }
    byte[] shown = null;
    long modified = 0;
    for (BsonValue match : matches) {
      byte[] old = Documents.bytesOf(match.asDocument());
      byte[] changed = update.apply(old, now);
      if (!Arrays.equals(old, changed)) {
        modified++;
        change(caller, collection, old, changed, update.isReplacement());
      }
      shown = request.returnsNew() ? changed : old;
    }
    return answer(shown, request, search, new WriteResult.Updated(matches.size(), modified, null));
  }

  /** The read that finds an update's or a delete's matches. */
  static ReadRequest.FindRequest searchOf(WriteRequest.FindAndModifyRequest request, long now) {
    if (request.change() instanceof WriteRequest.DeleteRequest delete) {
      return findOf(
          delete.filter(), request.sort(), delete.multi(), delete.hint(), delete.context().at(now));
    }
    var update = (WriteRequest.UpdateRequest) request.change();
    return findOf(
        update.filter(), request.sort(), update.multi(), update.hint(), update.context().at(now));
  }

  private static ReadRequest.FindRequest findOf(
      BsonDocument filter, BsonDocument sort, boolean all, Hint hint, QueryContext context) {
    return new ReadRequest.FindRequest(
        filter,
        sort,
        new BsonDocument(),
        SkipLimit.of(0, all ? 0 : 1),
        1,
        optionsOf(Deadline.DEFAULT_MILLIS, hint, context));
  }

  private BsonArray matches(Caller caller, String collection, ReadRequest.FindRequest search) {
    return services.given().find(caller, documents(caller, collection, search), search);
  }

  private static WriteResult.FoundAndModified answer(
      byte @Nullable [] document,
      WriteRequest.FindAndModifyRequest request,
      ReadRequest.FindRequest search,
      WriteResult counts) {
    return new WriteResult.FoundAndModified(
        document == null
            ? null
            : GivenDocuments.projector(request.projection(), search)
                .apply(new RawBsonDocument(document)),
        counts);
  }

  /** {@code isWhole} makes a change stream show a replacement, and not an edit. */
  private void change(
      Caller caller, String collection, byte[] old, byte @Nullable [] now, boolean isWhole) {
    List<String> keyFields = keyFieldsOf(caller, collection);
    BsonDocument identity = identityOf(old, keyFields);
    ByteKey key = ByteKey.of(identity);
    if (now != null && !key.equals(ByteKey.of(identityOf(now, keyFields)))) {
      throw new Refusal(
          ErrorCode.IMMUTABLE_FIELD,
          "The update would change the shard key. Delete the document and insert a new one.");
    }
    BsonDocument filter = equalTo(identity);
    if (!Objects.requireNonNull(metIn(collection).get(key)).isWritten()) {
      BsonValue digest = new BsonDocument(InternalOperators.DIGEST, new BsonString("$$ROOT"));
      filter.put(
          "$expr",
          new BsonDocument("$eq", new BsonArray(List.of(digest, InternalOperators.digestOf(old)))));
    }
    WriteRequest request =
        now == null
            ? new WriteRequest.DeleteRequest(filter, false, Hint.NONE, QueryContext.NONE)
            : new WriteRequest.UpdateRequest(
                filter,
                updateTo(new RawBsonDocument(now), isWhole),
                new BsonArray(),
                false,
                false,
                Hint.NONE,
                QueryContext.NONE);
    record(identity, now, new WriteRequest.TransactionWrite(collection, request, 1L));
  }

  private static BsonValue updateTo(BsonDocument document, boolean isWhole) {
    return isWhole
        ? document
        : new BsonArray(
            List.of(new BsonDocument("$replaceWith", new BsonDocument("$literal", document))));
  }

  private void record(
      BsonDocument identity, byte @Nullable [] now, WriteRequest.TransactionWrite write) {
    WriteRequest.TransactionWrite.checkCount(writes.size() + 1);
    if (now != null) hold(now);
    writes.add(write);
    metIn(write.collection()).put(ByteKey.of(identity), new MetDocument(now, true));
  }

  /**
   * Refuses if what it has read is not of one moment, which it is if every read before the last
   * still gives the same.
   */
  public void prepare(Caller caller) {
    checkUnchanged(caller, pastReads.subList(0, Math.max(0, pastReads.size() - 1)));
  }

  private void checkUnchanged(Caller caller, List<PastRead> reads) {
    for (PastRead each : reads) {
      if (fetch(caller, each.collection(), each.search(), document -> {}) != each.digest()) {
        throw conflict();
      }
    }
  }

  /** Follows {@link #prepare}. Under the same key, it can be sent again. */
  public void commit(Caller caller, IdempotencyKey key) {
    if (writes.isEmpty()) return;
    if (!services.cluster().isUpgraded()) throw Refusal.needsUpgrade("A driver's transaction");
    try {
      services.writes().transact(caller, writes, key);
    } catch (Refusal refusal) {
      // A transaction that looked for the key before it was taken may act otherwise next time.
      if (refusal.code() == ErrorCode.DUPLICATE_KEY) checkUnchanged(caller, pastReads);
      throw refusal.code() == ErrorCode.EXPECTATION_FAILED ? conflict() : refusal;
    }
  }

  /** Lets go of the documents that it holds. */
  public void release() {
    met.clear();
    pastReads.clear();
    writes.clear();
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
    return met.computeIfAbsent(collection, none -> new LinkedHashMap<>());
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

  private static ReadOptions optionsOf(long millis, Hint hint, QueryContext context) {
    return new ReadOptions(
        millis, false, false, true, false, 0, null, hint, context, new BsonDocument());
  }
}
