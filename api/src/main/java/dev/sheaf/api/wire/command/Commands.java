package dev.sheaf.api.wire.command;

import dev.sheaf.api.access.Role;
import dev.sheaf.api.service.Admission;
import dev.sheaf.api.service.AdmissionLane;
import dev.sheaf.api.service.Caller;
import dev.sheaf.api.service.Services;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.value.Values;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds a command's handler, admits the request, and turns any failure into MongoDB's form. */
public final class Commands implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Commands.class);

  /** About how much larger than its bytes a parsed command is. */
  private static final int HEAP_PER_BYTE = 4;

  private static final Set<String> IN_TRANSACTIONS =
      Set.of(
          "find",
          "aggregate",
          "count",
          "distinct",
          "insert",
          "update",
          "delete",
          "findAndModify",
          "findandmodify",
          "bulkWrite",
          "getMore",
          "killCursors");

  interface CommandHandler {
    BsonDocument answer(CommandCall call);
  }

  /** A command for {@link Role#ANYONE} is not admitted, and cannot use the services. */
  private record Registered(Role role, CommandHandler handler) {}

  private final Map<String, Registered> byName = new HashMap<>();
  private final Admission admission;
  private final Supplier<@Nullable Services> services;
  private final DocumentLimit documents;
  private final OpenCursors cursors;
  private final Sessions sessions = new Sessions();
  private final Diagnostics diagnostics = new Diagnostics();

  public Commands(
      Admission admission,
      Supplier<@Nullable Services> services,
      int maxMessageBytes,
      DocumentLimit documents) {
    this.admission = admission;
    this.services = services;
    this.documents = documents;
    this.cursors = new OpenCursors(maxMessageBytes);
    new ServerCommands(maxMessageBytes, documents.bytes(), () -> services.get() != null)
        .register(this);
    cursors.register(this);
    sessions.register(this);
    diagnostics.register(this);
    new ReadCommands(cursors, new ReportStages(sessions)).register(this);
    WriteCommands.register(this);
    add("bulkWrite", Role.WRITE, call -> ClientBulkWrite.answer(call, cursors));
    new CollectionCommands(cursors).register(this);
    new IndexCommands(cursors).register(this);
    ShardingCommands.register(this);
  }

  /** {@code names} has the command's spellings, with spaces between them. */
  void add(String names, Role role, CommandHandler handler) {
    for (String name : names.split(" ", -1)) byName.put(name, new Registered(role, handler));
  }

  Set<String> names() {
    return new TreeSet<>(byName.keySet());
  }

  /** The request keeps its place until {@code sender} has returned. */
  public void run(
      Supplier<BsonDocument> message,
      int bytes,
      Login login,
      Caller.ClientConnection connection,
      Consumer<BsonDocument> sender) {
    CommandCall call = null;
    Caller caller = null;
    try {
      BsonDocument reply;
      try {
        call = new CommandCall(message.get(), login);
        Registered command = byName.get(call.name());
        if (command == null) {
          throw new CommandError(
              MongoCode.COMMAND_NOT_FOUND, "no such command: '%s'".formatted(call.name()));
        }
        Members generic = GenericArguments.membersOf(call);
        StableApi.check(call, generic);
        if (command.role() != Role.ANYONE) {
          Services ready = services.get();
          if (ready == null) throw ServerCommands.notServing();
          caller =
              admission.admit(
                  login.identity(),
                  command.role(),
                  cursors.awaitsChanges(call) ? AdmissionLane.EVENTS : AdmissionLane.WORK,
                  connection);
          caller.reserve((long) HEAP_PER_BYTE * bytes);
          call.admit(ready, caller);
          check(call, generic, command.role());
          call.maxTime().ifPresent(caller::limitTo);
          sessions.touch(call);
          diagnostics.count(call.name());
        }
        boolean isInTransaction =
            call.body().containsKey("autocommit")
                && command.role() != Role.ANYONE
                && !call.name().endsWith("Transaction");
        reply =
            (isInTransaction ? within(call, command.handler()) : command.handler().answer(call))
                .append("ok", new BsonDouble(1));
      } catch (RuntimeException failure) {
        reply = errorOf(failure, call).asReply();
      }
      sender.accept(reply);
    } finally {
      if (caller != null) caller.close();
    }
  }

  private void check(CommandCall call, Members generic, Role role) {
    GenericArguments.check(call, generic, role != Role.READ);
    if (!call.services().cluster().isUpgraded() && holdsCode(call.body())) {
      throw Refusal.needsUpgrade("A JavaScript value");
    }
    if (documents.depth() < Documents.MAX_DEPTH
        && RawBson.depthOf(Documents.bytesOf(call.body()), 0) > documents.depth() + 2) {
      throw DocumentLimit.tooDeep(documents.depth());
    }
  }

  private static boolean holdsCode(BsonValue value) {
    if (value instanceof BsonArray items) return items.stream().anyMatch(Commands::holdsCode);
    return value instanceof BsonDocument fields
        ? fields.values().stream().anyMatch(Commands::holdsCode)
        : Values.isCode(value);
  }

  private BsonDocument within(CommandCall call, CommandHandler handler) {
    if (!IN_TRANSACTIONS.contains(call.name())) {
      throw new CommandError(
          MongoCode.OPERATION_NOT_SUPPORTED_IN_TRANSACTION,
          "Cannot run '%s' in a transaction.".formatted(call.name()));
    }
    return sessions.within(call, handler);
  }

  private static CommandError errorOf(RuntimeException failure, @Nullable CommandCall call) {
    if (failure instanceof CommandError error) return error;
    if (!(failure instanceof Refusal refusal)) {
      LOG.error("A command failed", failure);
      return new CommandError(
          MongoCode.INTERNAL_ERROR, "This is a bug in Sheaf. The instance's log has the cause.");
    }
    if (call == null) return CommandError.of(refusal, "");
    CommandError error =
        CommandError.of(refusal, call.argument() instanceof BsonString name ? name.getValue() : "");
    if (!error.code().isPassing()) return error;
    if (call.name().equals("getMore")) return error.labelled("ResumableChangeStreamError");
    if (call.body().containsKey("autocommit") && !call.name().endsWith("Transaction")) {
      return error.labelled(CommandError.TRANSIENT);
    }
    return call.body().containsKey("txnNumber") ? error.labelled("RetryableWriteError") : error;
  }

  @Override
  public void close() {
    cursors.closeAll();
  }
}
