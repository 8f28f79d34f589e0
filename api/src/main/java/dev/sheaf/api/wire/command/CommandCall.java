package dev.sheaf.api.wire.command;

import static java.util.Objects.requireNonNull;

import dev.sheaf.api.service.Caller;
import dev.sheaf.api.service.OpenTransaction;
import dev.sheaf.api.service.Services;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.write.IdempotencyKey;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** One command, and what its handler needs. */
final class CommandCall {
  /** MongoDB has no limit unless it is given one, but every wait in Sheaf has a bound. */
  private static final long USUAL_MILLIS = 300_000;

  private final BsonDocument body;
  private final Login login;
  private @Nullable Services services;
  private @Nullable Caller caller;
  private @Nullable OpenTransaction transaction;
  private String part = "";

  CommandCall(BsonDocument body, Login login) {
    this.body = body;
    this.login = login;
  }

  void admit(Services all, Caller admitted) {
    services = all;
    caller = admitted;
  }

  void join(OpenTransaction open) {
    transaction = open;
  }

  BsonDocument body() {
    return body;
  }

  Login login() {
    return login;
  }

  Services services() {
    return requireNonNull(services);
  }

  Caller caller() {
    return requireNonNull(caller);
  }

  Optional<OpenTransaction> transaction() {
    return Optional.ofNullable(transaction);
  }

  String name() {
    return body.getFirstKey();
  }

  BsonValue argument() {
    return requireNonNull(body.get(name()));
  }

  String database() {
    if (body.get("$db") instanceof BsonString name) return name.getValue();
    throw new CommandError(MongoCode.IDL_FAILED_TO_PARSE, "A command needs the field $db.");
  }

  /** The collection that the command's first field names. */
  Namespace namespace() {
    if (argument() instanceof BsonString collection) {
      return new Namespace(database(), collection.getValue());
    }
    throw new CommandError(
        MongoCode.INVALID_NAMESPACE, "'%s' takes a collection's name.".formatted(name()));
  }

  void requireAdminDatabase() {
    if (!database().equals("admin")) {
      throw new CommandError(
          MongoCode.UNAUTHORIZED,
          "%s may only be run against the admin database.".formatted(name()));
    }
  }

  /** Refuses any field but these and the generic ones. */
  Members fields(String... own) {
    return Members.of(
        "the command " + name(),
        body,
        Stream.of(List.of(name()), List.of(own), GenericArguments.NAMES)
            .flatMap(List::stream)
            .toArray(String[]::new));
  }

  /** The same command with another body, as {@code explain} has one within it. */
  CommandCall about(BsonDocument inner) {
    if (inner.isEmpty()) {
      throw new CommandError(MongoCode.BAD_VALUE, "'%s' needs a command.".formatted(name()));
    }
    BsonDocument command = Documents.shallowCopy(inner).append("$db", new BsonString(database()));
    maxTime().ifPresent(millis -> command.put("maxTimeMS", new BsonInt64(millis)));
    CommandCall call = new CommandCall(command, login);
    call.admit(services(), caller());
    return call;
  }

  /**
   * One of the commands that this one is carried out as. {@code number} tells its retries from the
   * others'.
   */
  CommandCall part(int number, String database, BsonDocument command) {
    command.putAll(GenericArguments.of(body));
    CommandCall call = new CommandCall(command.append("$db", new BsonString(database)), login);
    call.admit(services(), caller());
    call.transaction = transaction;
    call.part = "/" + number;
    return call;
  }

  /** The command's {@code maxTimeMS}, for which 0 is no limit. */
  Optional<Long> maxTime() {
    return Optional.ofNullable(body.get("maxTimeMS"))
        .filter(Arithmetic::isNumber)
        .map(given -> Math.min((long) Arithmetic.doubleOf(given), Deadline.MAX_MILLIS))
        .filter(millis -> millis > 0);
  }

  ReadOptions options(Members fields, boolean explains) {
    return new ReadOptions(
        maxTime().orElse(USUAL_MILLIS),
        explains,
        fields.flag("allowPartialResults", false),
        true,
        false,
        0,
        null,
        Hint.of(fields.value("hint").orElse(null)),
        QueryContext.of(fields, System.currentTimeMillis()),
        ownFields());
  }

  /** Names the command's session and transaction number in the whole cluster, if it has them. */
  Optional<String> statement() {
    return body.get("txnNumber") instanceof BsonNumber number
        ? session().map(id -> id + "/" + number.longValue() + part)
        : Optional.empty();
  }

  Optional<String> session() {
    return body.get("lsid") instanceof BsonDocument id
        ? Optional.of(sessionOf(id))
        : Optional.empty();
  }

  String sessionOf(BsonDocument id) {
    if (id.get("id") instanceof BsonBinary uuid
        && uuid.getData().length == 16
        && uuid.getType() == BsonBinarySubType.UUID_STANDARD.getValue()) {
      return login.owner() + "/" + HexFormat.of().formatHex(uuid.getData());
    }
    throw new CommandError(MongoCode.TYPE_MISMATCH, "A session's id must be a UUID.");
  }

  /**
   * A driver sends a write again under the same session and number, but not with the same generic
   * fields.
   */
  @Nullable IdempotencyKey key() {
    return statement().map(id -> new IdempotencyKey(id, ownFields())).orElse(null);
  }

  /** A copy of the body without the generic fields. */
  BsonDocument ownFields() {
    BsonDocument own = Documents.shallowCopy(body);
    own.keySet().removeAll(GenericArguments.NAMES);
    return own;
  }

  /** Refuses a write that asks to get past the validator of one of these collections. */
  void checkValidated(Members fields, Collection<String> collections) {
    if (isOn(fields, "bypassDocumentValidation", false)
        && collections.stream()
            .flatMap(name -> services().collections().definition(caller(), name).stream())
            .anyMatch(definition -> definition.containsKey("validator"))) {
      throw CommandError.unsupported(
          "bypassDocumentValidation. Set the collection's validationLevel to \"off\" for the time");
    }
  }

  /** MongoDB takes a number for many of its flags. */
  static boolean isOn(Members fields, String name, boolean otherwise) {
    return fields
        .value(name)
        .filter(Arithmetic::isNumber)
        .map(Expression::isTrue)
        .orElseGet(() -> fields.flag(name, otherwise));
  }

  /** A count as MongoDB reads it: a double is cut, a decimal rounded, and NaN is zero. */
  static Optional<Long> amount(Members fields, String name, long min) {
    return fields
        .value(name)
        .map(
            given -> {
              if (!Arithmetic.isNumber(given)) throw fields.wrongType(name, "a number");
              double number = Arithmetic.doubleOf(given);
              long amount =
                  given.isInt64()
                      ? given.asInt64().getValue()
                      : (long) (given.isDecimal128() ? Math.rint(number) : number);
              if (amount < min) {
                throw fields
                    .wrongType(name, Members.wholeNumber(min, Long.MAX_VALUE))
                    .because(Flaw.OUT_OF_RANGE);
              }
              return amount;
            });
  }

  static BsonDocument orEmpty(Members fields, String name) {
    return fields.document(name).orElseGet(BsonDocument::new);
  }

  /** As MongoDB counts: in 32 bits where that fits. */
  static BsonNumber number(long value) {
    return value == (int) value ? new BsonInt32((int) value) : new BsonInt64(value);
  }

  /** Runs the work, or else the other if its collection does not exist. */
  static <T> T unlessMissing(Supplier<T> work, Supplier<T> otherwise) {
    try {
      return work.get();
    } catch (Refusal refusal) {
      if (refusal.code() != ErrorCode.COLLECTION_NOT_FOUND) throw refusal;
      return otherwise.get();
    }
  }
}
