package dev.sheaf.api.wire.command;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import com.github.benmanes.caffeine.cache.Scheduler;
import dev.sheaf.api.access.Role;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.HeapShares;
import dev.sheaf.engine.limit.MemoryPool;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Members;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/**
 * The cursors that clients have open on this instance. A cursor belongs to the key that opened it,
 * and goes after ten idle minutes, or after a day with {@code noCursorTimeout}.
 */
final class OpenCursors {
  static final int FIRST_BATCH = 101;

  private static final int MAX_OPEN = 10_000;
  private static final int MAX_BATCH_BYTES = 16 << 20;

  /** For the header and the other fields of a batch's message. */
  private static final int ENVELOPE_BYTES = 2 << 10;

  /** Where a cursor's documents come from. One thread at a time uses it. */
  interface Batches {
    /** The next documents: about so many, and perhaps none for now. */
    List<BsonValue> next(CommandCall call, int wanted);

    boolean isExhausted();

    /** For a change stream, the token that resumes after all that it has given. */
    default Optional<BsonValue> resumeToken() {
      return Optional.empty();
    }

    /** Ends any wait in {@link #next}. Another thread calls it, before {@link #close}. */
    default void interrupt() {}

    default void close() {}
  }

  /** {@code ahead} has the documents that were fetched but not yet sent. */
  private record OpenCursor(
      BsonString namespace,
      String owner,
      Batches source,
      Deque<BsonValue> ahead,
      boolean isStream,
      Duration mayIdle) {}

  private final SecureRandom random = new SecureRandom();
  private final MemoryPool memory = new MemoryPool(HeapShares.OF_THIS_PROCESS.forHeldResults());
  private final Map<Long, MemoryPool.Reservation> held = new ConcurrentHashMap<>();
  private final Cache<Long, OpenCursor> open =
      Caffeine.newBuilder()
          .expireAfter(Expiry.<Long, OpenCursor>accessing((id, cursor) -> cursor.mayIdle()))
          .scheduler(Scheduler.systemScheduler())
          .removalListener(
              (id, cursor, cause) -> release(requireNonNull(id), requireNonNull(cursor)))
          .build();

  private final int maxBatchBytes;

  /** A driver refuses a reply that is larger than the messages which it may send. */
  OpenCursors(int maxMessageBytes) {
    this.maxBatchBytes = Math.min(MAX_BATCH_BYTES, maxMessageBytes - ENVELOPE_BYTES);
  }

  void register(Commands commands) {
    commands.add("getMore", Role.READ, this::getMore);
    commands.add("killCursors", Role.READ, this::kill);
  }

  /** A cursor over documents that are all in hand. */
  BsonDocument start(CommandCall call, BsonString namespace, List<BsonValue> all, int firstBatch) {
    return start(
        call,
        namespace,
        all,
        new Batches() {
          @Override
          public List<BsonValue> next(CommandCall later, int wanted) {
            return List.of();
          }

          @Override
          public boolean isExhausted() {
            return true;
          }
        },
        firstBatch);
  }

  BsonDocument start(
      CommandCall call, BsonString namespace, List<BsonValue> first, Batches rest, int firstBatch) {
    OpenCursor cursor =
        new OpenCursor(
            namespace,
            call.login().owner(),
            rest,
            new ArrayDeque<>(first),
            rest.resumeToken().isPresent(),
            BsonBoolean.TRUE.equals(call.body().get("noCursorTimeout"))
                ? Duration.ofDays(1)
                : Duration.ofMinutes(10));
    long id = random.nextLong(1, Long.MAX_VALUE);
    BsonDocument reply = batch(id, cursor, firstBatch, "firstBatch");
    if (!isOpen(cursor)) {
      rest.close();
      return reply;
    }
    MemoryPool.Reservation room = memory.reservation();
    long streams =
        cursor.isStream() ? open.asMap().values().stream().filter(OpenCursor::isStream).count() : 0;
    if (open.estimatedSize() >= MAX_OPEN
        || streams >= HeapShares.OF_THIS_PROCESS.listeners()
        || !room.tryGrow(cursor.ahead().stream().mapToLong(OpenCursors::bytesOf).sum(), 0)) {
      rest.close();
      throw new Refusal(
          ErrorCode.TOO_MANY_CURSORS,
          "This instance has all the cursors that it can hold. Close some, or ask for less.");
    }
    held.put(id, room);
    open.put(id, cursor);
    return reply;
  }

  /** The size of the first batch, from a command's field {@code cursor}. */
  static int firstBatchOf(Members command, int otherwise) {
    return batchSizeIn(Members.of("'cursor'", CommandCall.orEmpty(command, "cursor"), "batchSize"))
        .orElse(otherwise);
  }

  static Optional<Integer> batchSizeIn(Members fields) {
    return CommandCall.amount(fields, "batchSize", 0)
        .map(size -> (int) Math.min(size, Integer.MAX_VALUE));
  }

  boolean awaitsChanges(CommandCall call) {
    return call.name().equals("getMore")
        && find(call, call.argument()).filter(OpenCursor::isStream).isPresent();
  }

  private Optional<OpenCursor> find(CommandCall call, BsonValue id) {
    return Optional.ofNullable(
            id instanceof BsonInt64 number ? open.getIfPresent(number.getValue()) : null)
        .filter(cursor -> cursor.owner().equals(call.login().owner()));
  }

  private BsonDocument getMore(CommandCall call) {
    Members fields = call.fields("collection", "batchSize");
    if (!(call.argument() instanceof BsonInt64 id)) {
      throw new CommandError(MongoCode.TYPE_MISMATCH, "A cursor's id is a long.");
    }
    if (fields.string("collection").isEmpty()) throw fields.missing("collection");
    int wanted = batchSizeIn(fields).filter(size -> size > 0).orElse(Integer.MAX_VALUE);
    OpenCursor cursor =
        find(call, id)
            .orElseThrow(
                () ->
                    new CommandError(
                        MongoCode.CURSOR_NOT_FOUND,
                        "The cursor %d is not open on this instance.".formatted(id.getValue())));
    synchronized (cursor) {
      boolean stays = false;
      try {
        if (cursor.ahead().isEmpty() && !cursor.source().isExhausted()) {
          cursor.ahead().addAll(cursor.source().next(call, wanted));
        }
        BsonDocument reply = batch(id.getValue(), cursor, wanted, "nextBatch");
        stays = isOpen(cursor);
        return reply;
      } finally {
        if (!stays) open.invalidate(id.getValue());
      }
    }
  }

  private BsonDocument batch(long id, OpenCursor cursor, int wanted, String field) {
    BsonArray batch = new BsonArray();
    long bytes = 0;
    while (batch.size() < wanted && !cursor.ahead().isEmpty()) {
      bytes += bytesOf(cursor.ahead().element());
      if (bytes > maxBatchBytes && !batch.isEmpty()) break;
      batch.add(cursor.ahead().remove());
    }
    BsonDocument reply =
        new BsonDocument(field, batch)
            .append("id", new BsonInt64(isOpen(cursor) ? id : 0))
            .append("ns", cursor.namespace());
    cursor
        .source()
        .resumeToken()
        .ifPresent(
            all -> {
              if (cursor.ahead().isEmpty()) reply.put("postBatchResumeToken", all);
            });
    return new BsonDocument("cursor", reply);
  }

  /** With its key in the batch's array. */
  private static long bytesOf(BsonValue document) {
    return 8L
        + (document instanceof RawBsonDocument raw
            ? raw.getByteLength()
            : Documents.bytesOf(document.asDocument()).length);
  }

  private static boolean isOpen(OpenCursor cursor) {
    return !cursor.ahead().isEmpty() || !cursor.source().isExhausted();
  }

  private BsonDocument kill(CommandCall call) {
    Members fields = call.fields("cursors");
    BsonArray killed = new BsonArray();
    BsonArray unknown = new BsonArray();
    BsonArray ids = fields.array("cursors").orElseThrow(() -> fields.missing("cursors"));
    if (!ids.stream().allMatch(BsonValue::isInt64)) {
      throw fields.wrongType("cursors", "an array of longs");
    }
    for (BsonValue id : ids) {
      boolean isOpen = find(call, id).isPresent();
      if (isOpen) open.invalidate(id.asInt64().getValue());
      (isOpen ? killed : unknown).add(id);
    }
    return new BsonDocument("cursorsKilled", killed)
        .append("cursorsNotFound", unknown)
        .append("cursorsAlive", new BsonArray())
        .append("cursorsUnknown", new BsonArray());
  }

  private void release(long id, OpenCursor cursor) {
    Optional.ofNullable(held.remove(id)).ifPresent(MemoryPool.Reservation::close);
    cursor.source().interrupt();
    synchronized (cursor) {
      cursor.source().close();
    }
  }

  void closeAll() {
    open.invalidateAll();
  }
}
