package dev.sheaf.api.wire.command;

import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import java.util.List;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Checks what any command may carry. Every write is durable and every read is fresh, which meets
 * nearly all concerns.
 */
final class GenericArguments {
  static final List<String> NAMES =
      List.of(
          "$db",
          "lsid",
          "txnNumber",
          "autocommit",
          "startTransaction",
          "$clusterTime",
          "$readPreference",
          "readConcern",
          "writeConcern",
          "maxTimeMS",
          "comment",
          "apiVersion",
          "apiStrict",
          "apiDeprecationErrors");

  private static final Set<String> LEVELS =
      Set.of("local", "available", "majority", "linearizable", "snapshot");
  private static final Set<String> QUERIES =
      Set.of("find", "aggregate", "count", "distinct", "explain");

  /** Those that write, although a reader may send them. */
  private static final Set<String> MAY_WRITE =
      Set.of("aggregate", "commitTransaction", "abortTransaction");

  private static final int MAX_REPLICAS = 50;

  private GenericArguments() {}

  /** The generic fields that a command has. */
  static BsonDocument of(BsonDocument body) {
    BsonDocument given = new BsonDocument();
    NAMES.stream().filter(body::containsKey).forEach(name -> given.put(name, body.get(name)));
    return given;
  }

  static Members membersOf(CommandCall call) {
    return Members.of("the command " + call.name(), of(call.body()), NAMES.toArray(String[]::new));
  }

  static void check(CommandCall call, Members fields, boolean changesData) {
    fields.whole("maxTimeMS", 0, Integer.MAX_VALUE);
    fields.document("readConcern").ifPresent(concern -> checkReadConcern(call, concern));
    fields
        .document("writeConcern")
        .ifPresent(
            concern -> {
              checkWriteConcern(concern);
              if (!changesData && !MAY_WRITE.contains(call.name())) {
                throw new CommandError(
                    MongoCode.INVALID_OPTIONS, "%s takes no writeConcern.".formatted(call.name()));
              }
            });
  }

  private static void checkReadConcern(CommandCall call, BsonDocument given) {
    Members concern =
        Members.of(
            "readConcern", given, "level", "afterClusterTime", "atClusterTime", "provenance");
    concern.string("provenance");
    for (String time : List.of("afterClusterTime", "atClusterTime")) {
      if (!concern.value(time).stream().allMatch(BsonValue::isTimestamp)) {
        throw concern.wrongType(time, "a timestamp");
      }
    }
    String level = concern.string("level").orElse("local");
    if (!LEVELS.contains(level)) {
      throw new CommandError(
          MongoCode.BAD_VALUE, "'%s' is not a level of read concern.".formatted(level));
    }
    boolean isInTransaction = call.body().containsKey("autocommit");
    if (concern.value("atClusterTime").isPresent()
        || (level.equals("snapshot") && !isInTransaction)) {
      throw new CommandError(
          MongoCode.INVALID_OPTIONS,
          "Sheaf does not support the read concern 'snapshot' or atClusterTime here. It has no snapshot across shards.");
    }
    if (!level.equals("local") && !isInTransaction && !QUERIES.contains(call.name())) {
      throw new CommandError(
          MongoCode.INVALID_OPTIONS,
          "%s takes only the read concern 'local'.".formatted(call.name()));
    }
  }

  private static void checkWriteConcern(BsonDocument given) {
    Members concern =
        Members.of("writeConcern", given, "w", "j", "fsync", "wtimeout", "provenance");
    concern.string("provenance");
    CommandCall.isOn(concern, "j", false);
    CommandCall.isOn(concern, "fsync", false);
    if (concern
        .value("wtimeout")
        .filter(Arithmetic::isNumber)
        .filter(millis -> Arithmetic.doubleOf(millis) >= Integer.MAX_VALUE + 1.0)
        .isPresent()) {
      throw new CommandError(MongoCode.FAILED_TO_PARSE, "'wtimeout' must fit in 32 bits.");
    }
    BsonValue replicas = concern.value("w").orElse(new BsonString("majority"));
    if (replicas.equals(new BsonString("majority"))
        || (Arithmetic.isNumber(replicas)
            && Arithmetic.doubleOf(replicas) > -1
            && Arithmetic.doubleOf(replicas) < MAX_REPLICAS + 1)) {
      return;
    }
    throw new CommandError(
        replicas.isString() ? MongoCode.INVALID_OPTIONS : MongoCode.FAILED_TO_PARSE,
        "Sheaf does not support the write concern %s. Use \"majority\", or a number from 0 to %d."
            .formatted(Excerpt.of(replicas), MAX_REPLICAS));
  }
}
