package dev.sheaf.api.wire.command;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import java.util.List;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonString;

/** A failed command or write, as MongoDB's clients expect it. */
final class CommandError extends RuntimeException {
  private static final long serialVersionUID = 1L;

  static final String TRANSIENT = "TransientTransactionError";

  private final MongoCode code;

  /** The code's own, or a finer one. */
  private final int number;

  private final BsonDocument facts = new BsonDocument();

  CommandError(MongoCode code, String message) {
    this(code, code.number(), message);
  }

  private CommandError(MongoCode code, int number, String message) {
    super(Refusal.shortened(message), null, false, false);
    this.code = code;
    this.number = number;
  }

  static CommandError of(Refusal refusal, String namespace) {
    BsonDocument members = refusal.members();
    String message =
        refusal.code() != ErrorCode.DUPLICATE_KEY
            ? refusal.detail()
            : "E11000 duplicate key error collection: %s index: %s dup key: %s"
                .formatted(
                    namespace,
                    members.getString("indexName", new BsonString("")).getValue(),
                    members.containsKey("keyValue")
                        ? members.getDocument("keyValue").toJson()
                        : refusal.detail());
    MongoCode code = MongoCode.of(refusal);
    CommandError error =
        new CommandError(code, ErrorNumbers.of(refusal).orElse(code.number()), message);
    members.keySet().retainAll(Set.of("keyPattern", "keyValue"));
    error.facts.putAll(members);
    return error;
  }

  static CommandError unsupported(String what) {
    return new CommandError(
        MongoCode.COMMAND_NOT_SUPPORTED, "Sheaf does not support %s.".formatted(what));
  }

  MongoCode code() {
    return code;
  }

  CommandError labelled(String label) {
    facts.put("errorLabels", new BsonArray(List.of(new BsonString(label))));
    return this;
  }

  BsonDocument asReply() {
    return described(new BsonDocument("ok", new BsonDouble(0)))
        .append("codeName", new BsonString(MongoCode.nameOf(number)));
  }

  BsonDocument asWriteError(int index) {
    return described(new BsonDocument("index", new BsonInt32(index)));
  }

  private BsonDocument described(BsonDocument start) {
    start
        .append("code", new BsonInt32(number))
        .append("errmsg", new BsonString(String.valueOf(getMessage())))
        .putAll(facts);
    return start;
  }
}
