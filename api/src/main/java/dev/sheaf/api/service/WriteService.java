package dev.sheaf.api.service;

import static dev.sheaf.api.access.Role.WRITE;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.ParsedDocument;
import dev.sheaf.engine.value.DocumentValidator;
import dev.sheaf.topology.write.IdempotencyKey;
import dev.sheaf.topology.write.WriteRequest;
import dev.sheaf.topology.write.WriteRequest.DeleteRequest;
import dev.sheaf.topology.write.WriteRequest.InsertRequest;
import dev.sheaf.topology.write.WriteRequest.TransactionWrite;
import dev.sheaf.topology.write.WriteRequest.UpdateRequest;
import dev.sheaf.topology.write.WriteResult.Acknowledged;
import dev.sheaf.topology.write.WriteRouter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Inserts, updates, deletes and transactions. Every new document is validated here, as BSON,
 * whichever front door it came through.
 */
public final class WriteService {
  private final WriteRouter router;
  private final Overload overload;

  WriteService(WriteRouter router, Overload overload) {
    this.overload = overload;
    this.router = router;
  }

  /** Stores the documents that can be stored, and reports the others. */
  public Acknowledged insert(
      Caller caller, String collection, InsertRequest request, @Nullable IdempotencyKey key) {
    caller.require(WRITE, collection);
    return overload.write(() -> router.insert(collection, validated(request), key));
  }

  public Acknowledged update(
      Caller caller, String collection, UpdateRequest request, @Nullable IdempotencyKey key) {
    caller.require(WRITE, collection);
    return overload.write(() -> router.update(collection, request, key, caller));
  }

  public Acknowledged delete(
      Caller caller, String collection, DeleteRequest request, @Nullable IdempotencyKey key) {
    caller.require(WRITE, collection);
    return overload.write(() -> router.delete(collection, request, key, caller));
  }

  public Acknowledged transact(
      Caller caller, List<TransactionWrite> writes, @Nullable IdempotencyKey key) {
    caller.require(WRITE);
    writes.forEach(write -> caller.require(WRITE, write.collection()));
    return overload.write(
        () -> router.transact(writes.stream().map(WriteService::validated).toList(), key));
  }

  /** Makes sure that no write takes effect under the key. False if one has begun already. */
  public boolean forestall(Caller caller, IdempotencyKey key) {
    caller.require(WRITE);
    return router.forestall(key);
  }

  public Acknowledged findAndModify(
      Caller caller,
      String collection,
      WriteRequest.FindAndModifyRequest request,
      @Nullable IdempotencyKey key) {
    caller.require(WRITE, collection);
    return overload.write(() -> router.findAndModify(collection, request, key));
  }

  public Acknowledged bulk(
      Caller caller,
      String collection,
      WriteRequest.BulkRequest request,
      @Nullable IdempotencyKey key) {
    caller.require(WRITE, collection);
    return overload.write(() -> bulkUnchecked(caller, collection, request, key));
  }

  /** For a collection that the caller is known to be allowed to write, whatever its name. */
  Acknowledged bulkUnchecked(
      Caller caller,
      String collection,
      WriteRequest.BulkRequest request,
      @Nullable IdempotencyKey key) {
    return router.bulk(
        collection,
        new WriteRequest.BulkRequest(
            request.operations().stream().map(WriteService::validated).toList(), request.ordered()),
        key,
        caller);
  }

  private static TransactionWrite validated(TransactionWrite write) {
    return write.request() instanceof InsertRequest insert
        ? new TransactionWrite(write.collection(), validated(insert), null)
        : write;
  }

  private static InsertRequest validated(InsertRequest request) {
    return new InsertRequest(request.documents().stream().map(WriteService::validated).toList());
  }

  private static ParsedDocument validated(ParsedDocument document) {
    try {
      DocumentValidator.check(document.bson());
      return document;
    } catch (Refusal invalid) {
      return new ParsedDocument.Invalid(invalid);
    }
  }
}
