package dev.sheaf.api.wire.command;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Scheduler;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.service.OpenTransaction;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.HeapShares;
import dev.sheaf.engine.limit.MemoryPool;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.write.IdempotencyKey;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * The sessions that have used this instance, and each one's latest transaction. Drivers send all of
 * a transaction to one instance. Retried writes need no state here, since they are told by their
 * idempotency keys.
 */
final class Sessions {
  static final int TIMEOUT_MINUTES = 30;

  /** As in MongoDB, after which a transaction is aborted. */
  private static final Duration LIFETIME = Duration.ofSeconds(60);

  /** Long enough for a driver to have given up repeating a commit. */
  private static final Duration KEPT = Duration.ofMinutes(4);

  private static final int MAX_SESSIONS = 100_000;

  private enum TransactionState {
    OPEN,
    COMMITTING,
    COMMITTED,
    ABORTED
  }

  private static final class SessionTransaction {
    final String statement;
    final OpenTransaction work;
    final Deadline life = Deadlines.in(LIFETIME.toMillis());
    TransactionState state = TransactionState.OPEN;

    SessionTransaction(String statement, OpenTransaction work) {
      this.statement = statement;
      this.work = work;
    }

    synchronized void end(TransactionState last) {
      if (state != TransactionState.COMMITTED) state = last;
      work.release();
    }
  }

  private final MemoryPool memory = new MemoryPool(HeapShares.OF_THIS_PROCESS.forBodies());
  private final Cache<String, SessionTransaction> latest =
      Caffeine.newBuilder()
          .expireAfterWrite(KEPT)
          .maximumSize(MAX_SESSIONS)
          .scheduler(Scheduler.systemScheduler())
          .<String, SessionTransaction>removalListener(
              (session, transaction, cause) ->
                  requireNonNull(transaction).end(TransactionState.ABORTED))
          .build();

  private record SessionUse(String user, BsonBinary id, long atMillis) {}

  private final Cache<String, SessionUse> used =
      Caffeine.newBuilder()
          .expireAfterWrite(Duration.ofMinutes(TIMEOUT_MINUTES))
          .maximumSize(MAX_SESSIONS)
          .build();

  void register(Commands commands) {
    commands.add("commitTransaction", Role.READ, this::commit);
    commands.add("abortTransaction", Role.READ, this::abort);
    commands.add(
        "startSession",
        Role.READ,
        call ->
            new BsonDocument("id", new BsonDocument("id", new BsonBinary(UUID.randomUUID())))
                .append("timeoutMinutes", new BsonInt32(TIMEOUT_MINUTES)));
    commands.add("refreshSessions", Role.READ, call -> new BsonDocument());
    commands.add(
        "endSessions killSessions",
        Role.READ,
        call -> {
          for (BsonValue id : listIn(call)) {
            Members.of("a session's id", id, "id", "uid");
            end(call.sessionOf(id.asDocument()));
          }
          return new BsonDocument();
        });
    commands.add(
        "killAllSessions",
        Role.READ,
        call -> {
          sessionsOf(call, listIn(call)).keySet().forEach(this::end);
          return new BsonDocument();
        });
  }

  private static BsonArray listIn(CommandCall call) {
    return call.fields().array(call.name()).orElseGet(BsonArray::new);
  }

  private static String userOf(CommandCall call) {
    return call.login().key().map(key -> key.name()).orElse("");
  }

  private void end(String session) {
    latest.invalidate(session);
    used.invalidate(session);
  }

  /** Notes that the command's session is in use. */
  void touch(CommandCall call) {
    if (call.body().get("lsid") instanceof BsonDocument id) {
      used.put(
          call.sessionOf(id),
          new SessionUse(userOf(call), id.getBinary("id"), System.currentTimeMillis()));
    }
  }

  List<BsonDocument> list(CommandCall call, @Nullable BsonArray users) {
    return sessionsOf(call, users).values().stream()
        .map(
            use ->
                new BsonDocument("_id", new BsonDocument("id", use.id()))
                    .append("lastUse", new BsonDateTime(use.atMillis())))
        .toList();
  }

  /**
   * Those of the caller for null, of everyone for an empty array, or else of the named users.
   * Others' take an admin.
   */
  private Map<String, SessionUse> sessionsOf(CommandCall call, @Nullable BsonArray users) {
    Set<String> names = new HashSet<>();
    if (users == null) {
      names.add(userOf(call));
    } else {
      call.services().cluster().requireAdmin(call.caller());
      for (BsonValue user : users) {
        Members fields = Members.of("a user", user, "user", "db");
        fields.string("db");
        names.add(fields.string("user").orElseThrow(() -> fields.missing("user")));
      }
    }
    Map<String, SessionUse> chosen = new HashMap<>(used.asMap());
    chosen.values().removeIf(use -> !names.isEmpty() && !names.contains(use.user()));
    return chosen;
  }

  /** As in MongoDB, any failure aborts the transaction. */
  BsonDocument within(CommandCall call, Commands.CommandHandler handler) {
    if (call.body().containsKey("startTransaction")) {
      latest.put(
          call.session().orElseThrow(Sessions::unnamed),
          new SessionTransaction(
              call.statement().orElseThrow(Sessions::unnamed),
              new OpenTransaction(call.services(), memory.reservation())));
    }
    SessionTransaction transaction = find(call).orElseThrow(Sessions::aborted);
    synchronized (transaction) {
      requireOpen(transaction);
      boolean succeeded = false;
      try {
        call.join(transaction.work);
        BsonDocument reply = handler.answer(call);
        succeeded =
            !reply.containsKey("writeErrors")
                && reply.getNumber("nErrors", new BsonInt32(0)).intValue() == 0;
        return reply;
      } finally {
        if (!succeeded) transaction.end(TransactionState.ABORTED);
      }
    }
  }

  private BsonDocument commit(CommandCall call) {
    SessionTransaction transaction = find(call).orElseThrow(() -> unknown(call));
    synchronized (transaction) {
      if (transaction.state == TransactionState.COMMITTED) return new BsonDocument();
      if (transaction.state != TransactionState.COMMITTING) requireOpen(transaction);
      try {
        if (transaction.state == TransactionState.OPEN) transaction.work.prepare(call.caller());
        transaction.state = TransactionState.COMMITTING;
        transaction.work.commit(call.caller(), commitKeyOf(call));
        transaction.end(TransactionState.COMMITTED);
        return new BsonDocument();
      } catch (Refusal refusal) {
        CommandError error = CommandError.of(refusal, "");
        if (error.code().isPassing() || error.code() == MongoCode.MAX_TIME_MS_EXPIRED) {
          throw refusal;
        }
        transaction.end(TransactionState.ABORTED);
        throw error.code() == MongoCode.WRITE_CONFLICT
            ? error.labelled(CommandError.TRANSIENT)
            : error;
      }
    }
  }

  /**
   * A driver whose instance has failed sends the commit to another. The client may run the
   * transaction again only once it is sure never to be committed.
   */
  private static CommandError unknown(CommandCall call) {
    boolean writes = call.login().key().map(key -> key.role().includes(Role.WRITE)).orElse(true);
    if (!writes || call.services().writes().forestall(call.caller(), commitKeyOf(call))) {
      return aborted();
    }
    return new CommandError(
            MongoCode.OPERATION_FAILED,
            "The transaction's commit has been sent before, and this instance cannot tell how it ended.")
        .labelled("UnknownTransactionCommitResult");
  }

  private static IdempotencyKey commitKeyOf(CommandCall call) {
    return new IdempotencyKey(call.statement().orElseThrow(Sessions::unnamed), new BsonDocument());
  }

  private BsonDocument abort(CommandCall call) {
    SessionTransaction transaction = find(call).orElseThrow(Sessions::aborted);
    synchronized (transaction) {
      requireOpen(transaction);
      transaction.end(TransactionState.ABORTED);
    }
    return new BsonDocument();
  }

  private Optional<SessionTransaction> find(CommandCall call) {
    String statement = call.statement().orElseThrow(Sessions::unnamed);
    return call.session()
        .map(latest::getIfPresent)
        .filter(each -> each.statement.equals(statement));
  }

  private static void requireOpen(SessionTransaction transaction) {
    if (transaction.state == TransactionState.OPEN && transaction.life.passed()) {
      transaction.end(TransactionState.ABORTED);
    }
    if (transaction.state == TransactionState.ABORTED) throw aborted();
    if (transaction.state != TransactionState.OPEN) {
      throw new CommandError(
          MongoCode.ILLEGAL_OPERATION, "The transaction has been sent to be committed.");
    }
  }

  private static CommandError aborted() {
    return new CommandError(
            MongoCode.NO_SUCH_TRANSACTION,
            "The transaction has been aborted, is over a minute old, or began on another instance.")
        .labelled(CommandError.TRANSIENT);
  }

  private static CommandError unnamed() {
    return new CommandError(MongoCode.INVALID_OPTIONS, "A transaction needs lsid and txnNumber.");
  }
}
