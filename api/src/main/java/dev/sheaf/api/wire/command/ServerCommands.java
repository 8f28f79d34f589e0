package dev.sheaf.api.wire.command;

import dev.sheaf.api.access.Role;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.write.WriteRequest;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;

/** The handshake, logging in, and what clients ask about the server itself. */
record ServerCommands(int maxMessageBytes, int maxDocumentBytes, BooleanSupplier isServing) {
  /** The release of MongoDB whose behaviour Sheaf follows. */
  static final String VERSION = "8.0.0";

  /** The protocol of that release. */
  private static final int WIRE_VERSION = 25;

  void register(Commands commands) {
    commands.add("hello isMaster ismaster", Role.ANYONE, this::hello);
    commands.add("ping", Role.ANYONE, call -> new BsonDocument());
    commands.add(
        "buildInfo buildinfo",
        Role.ANYONE,
        call ->
            BsonDocument.parse(
                "{version: '%s', versionArray: [8, 0, 0, 0], gitVersion: 'sheaf', modules: [], bits: 64, debug: false, maxBsonObjectSize: %d}"
                    .formatted(VERSION, maxDocumentBytes)));
    commands.add("saslStart", Role.ANYONE, call -> call.login().start(call));
    commands.add("saslContinue", Role.ANYONE, call -> call.login().goOn(call));
    commands.add("logout", Role.ANYONE, call -> call.login().logOut());
    commands.add("connectionStatus", Role.ANYONE, ServerCommands::connectionStatus);
    commands.add(
        "listCommands",
        Role.ANYONE,
        call -> {
          BsonDocument all = new BsonDocument();
          commands.names().forEach(name -> all.put(name, new BsonDocument()));
          return new BsonDocument("commands", all);
        });
    commands.add("isdbgrid", Role.ANYONE, call -> new BsonDocument("isdbgrid", new BsonInt32(1)));
  }

  static Refusal notServing() {
    return new Refusal(
        ErrorCode.STARTING,
        "This instance is starting or stopping. Try again shortly, or try another one.");
  }

  private BsonDocument hello(CommandCall call) {
    if (!isServing.getAsBoolean()) throw notServing();

    BsonDocument reply =
        new BsonDocument(
                call.name().equals("hello") ? "isWritablePrimary" : "ismaster", BsonBoolean.TRUE)
            .append("msg", new BsonString("isdbgrid"))
            .append("helloOk", BsonBoolean.TRUE)
            .append("maxBsonObjectSize", new BsonInt32(maxDocumentBytes))
            .append("maxMessageSizeBytes", new BsonInt32(maxMessageBytes))
            .append("maxWriteBatchSize", new BsonInt32(WriteRequest.BulkRequest.MAX_OPERATIONS))
            .append("localTime", new BsonDateTime(System.currentTimeMillis()))
            .append("logicalSessionTimeoutMinutes", new BsonInt32(Sessions.TIMEOUT_MINUTES))
            .append("readOnly", BsonBoolean.FALSE)
            .append("minWireVersion", new BsonInt32(0))
            .append("maxWireVersion", new BsonInt32(WIRE_VERSION));
    if (call.body().containsKey("saslSupportedMechs")) {
      reply.put("saslSupportedMechs", new BsonArray(List.of(new BsonString(Login.MECHANISM))));
    }
    return reply;
  }

  private static BsonDocument connectionStatus(CommandCall call) {
    CommandCall.isOn(call.fields("showPrivileges"), "showPrivileges", false);
    BsonArray users = new BsonArray();
    BsonArray roles = new BsonArray();
    call.login()
        .key()
        .ifPresent(
            key -> {
              users.add(
                  new BsonDocument("user", new BsonString(key.name()))
                      .append("db", new BsonString("admin")));
              roles.add(
                  new BsonDocument("role", new BsonString(key.role().toString()))
                      .append("db", new BsonString("admin")));
            });
    return new BsonDocument(
        "authInfo",
        new BsonDocument("authenticatedUsers", users).append("authenticatedUserRoles", roles));
  }
}
