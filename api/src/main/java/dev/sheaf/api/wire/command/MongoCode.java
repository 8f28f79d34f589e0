package dev.sheaf.api.wire.command;

import dev.sheaf.engine.Refusal;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** MongoDB's error codes, as far as Sheaf gives them. */
enum MongoCode {
  INTERNAL_ERROR(1),
  BAD_VALUE(2),
  HOST_UNREACHABLE(6),
  FAILED_TO_PARSE(9),
  UNAUTHORIZED(13),
  TYPE_MISMATCH(14),
  OVERFLOW(15),
  INVALID_LENGTH(16),
  AUTHENTICATION_FAILED(18),
  ILLEGAL_OPERATION(20),
  INVALID_BSON(22),
  NAMESPACE_NOT_FOUND(26),
  INDEX_NOT_FOUND(27),
  PATH_NOT_VIABLE(28),
  CONFLICTING_UPDATE_OPERATORS(40),
  CURSOR_NOT_FOUND(43),
  NAMESPACE_EXISTS(48),
  MAX_TIME_MS_EXPIRED(50),
  INVALID_ID_FIELD(53),
  EMPTY_FIELD_NAME(56),
  COMMAND_NOT_FOUND(59),
  SHARD_KEY_NOT_FOUND(61),
  IMMUTABLE_FIELD(66),
  CANNOT_CREATE_INDEX(67),
  SHARD_NOT_FOUND(70),
  INVALID_OPTIONS(72),
  INVALID_NAMESPACE(73),
  INDEX_OPTIONS_CONFLICT(85),
  INDEX_KEY_SPECS_CONFLICT(86),
  SHUTDOWN_IN_PROGRESS(91),
  OPERATION_FAILED(96),
  WRITE_CONFLICT(112),
  COMMAND_NOT_SUPPORTED(115),
  CONFLICTING_OPERATION_IN_PROGRESS(117),
  NAMESPACE_NOT_SHARDED(118),
  DOCUMENT_VALIDATION_FAILURE(121),
  EXCEEDED_MEMORY_LIMIT(146),
  COMMAND_NOT_SUPPORTED_ON_VIEW(166),
  INVALID_PIPELINE_OPERATOR(168),
  CANNOT_INDEX_PARALLEL_ARRAYS(171),
  QUERY_PLAN_KILLED(175),
  AMBIGUOUS_INDEX_KEY_PATTERN(181),
  TRANSACTION_TOO_OLD(225),
  MAX_SUB_PIPELINE_DEPTH_EXCEEDED(232),
  CONVERSION_FAILURE(241),
  NO_SUCH_TRANSACTION(251),
  EXCEEDED_TIME_LIMIT(262),
  OPERATION_NOT_SUPPORTED_IN_TRANSACTION(263),
  CHANGE_STREAM_FATAL_ERROR(280),
  CHANGE_STREAM_HISTORY_LOST(286),
  API_VERSION_ERROR(322),
  API_STRICT_ERROR(323),
  MECHANISM_UNAVAILABLE(334),
  BSON_OBJECT_TOO_LARGE(10334),
  DUPLICATE_KEY(11000),
  UNKNOWN_STAGE(40324),
  IDL_FAILED_TO_PARSE(40414),
  IDL_UNKNOWN_FIELD(40415),
  API_VERSION_MISSING(4886600),
  DROP_NEEDS_ONE(5255100);

  private static final Set<MongoCode> UNNAMED =
      Set.of(UNKNOWN_STAGE, API_VERSION_MISSING, DROP_NEEDS_ONE);

  private static final Set<String> CAPITALS = Set.of("MS", "API", "BSON", "IDL");

  private final int number;

  MongoCode(int number) {
    this.number = number;
  }

  int number() {
    return number;
  }

  /** MongoDB names a number that is for one mistake alone by its place in its source. */
  static String nameOf(int number) {
    return Stream.of(values())
        .filter(code -> code.number == number && !UNNAMED.contains(code))
        .findAny()
        .map(MongoCode::codeName)
        .orElse("Location" + number);
  }

  private String codeName() {
    return Stream.of(name().split("_", -1))
        .map(
            word ->
                CAPITALS.contains(word)
                    ? word
                    : word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
        .collect(Collectors.joining());
  }

  /** Whether a driver tries again after it. */
  boolean isPassing() {
    return this == HOST_UNREACHABLE || this == SHUTDOWN_IN_PROGRESS || this == EXCEEDED_TIME_LIMIT;
  }

  static MongoCode of(Refusal refusal) {
    return switch (refusal.code()) {
      case DUPLICATE_KEY -> DUPLICATE_KEY;
      case VALIDATION_FAILED -> DOCUMENT_VALIDATION_FAILURE;
      case IMMUTABLE_FIELD -> IMMUTABLE_FIELD;
      case WRONG_TYPE, UPDATE_NOT_APPLICABLE, INVALID_OPERAND, NOT_AN_OBJECT, UNSUPPORTED_TYPE ->
          TYPE_MISMATCH;
      case UNKNOWN_FIELD -> IDL_UNKNOWN_FIELD;
      case MISSING_FIELD -> IDL_FAILED_TO_PARSE;
      case UNKNOWN_STAGE -> UNKNOWN_STAGE;
      case INVALID_EXPRESSION -> INVALID_PIPELINE_OPERATOR;
      case INVALID_UPDATE, INVALID_STAGE -> FAILED_TO_PARSE;
      case OVERLAPPING_FIELDS -> CONFLICTING_UPDATE_OPERATORS;
      case BAD_DOCUMENT -> INVALID_BSON;
      case TOO_DEEP -> OVERFLOW;
      case INVALID_ID -> INVALID_ID_FIELD;
      case INVALID_NAME -> INVALID_NAMESPACE;
      case COLLECTION_NOT_FOUND -> NAMESPACE_NOT_FOUND;
      case COLLECTION_EXISTS, COLLECTION_DIFFERS -> NAMESPACE_EXISTS;
      case INDEX_NOT_FOUND -> INDEX_NOT_FOUND;
      case INDEX_CONFLICT -> INDEX_OPTIONS_CONFLICT;
      case INDEX_REQUIRED -> INVALID_OPTIONS;
      case INVALID_INDEX, INVALID_UNIQUE_INDEX, INVALID_KEY_PATTERN, TOO_MANY_INDEXES ->
          CANNOT_CREATE_INDEX;
      case PARALLEL_ARRAYS -> CANNOT_INDEX_PARALLEL_ARRAYS;
      case SHARD_KEY_REQUIRED -> SHARD_KEY_NOT_FOUND;
      case SHARD_NOT_FOUND -> SHARD_NOT_FOUND;
      case NOT_SHARDED -> NAMESPACE_NOT_SHARDED;
      case READ_ONLY_VIEW -> COMMAND_NOT_SUPPORTED_ON_VIEW;
      case WRITE_CONFLICT -> WRITE_CONFLICT;
      case TRANSACTION_SPANS_SHARDS -> OPERATION_NOT_SUPPORTED_IN_TRANSACTION;
      case MEMORY_EXCEEDED -> EXCEEDED_MEMORY_LIMIT;
      case CHANGES_GONE -> CHANGE_STREAM_HISTORY_LOST;
      case STARTING, STOPPING, INSTANCE_STOPPING -> SHUTDOWN_IN_PROGRESS;
      default -> ofKind(refusal.kind());
    };
  }

  private static MongoCode ofKind(Refusal.Kind kind) {
    return switch (kind) {
      case BAD_REQUEST, NOT_FOUND -> BAD_VALUE;
      case UNAUTHENTICATED, FORBIDDEN -> UNAUTHORIZED;
      case CONFLICT -> OPERATION_FAILED;
      case GONE -> QUERY_PLAN_KILLED;
      case TOO_LARGE -> BSON_OBJECT_TOO_LARGE;
      case BUSY -> EXCEEDED_TIME_LIMIT;
      case UNAVAILABLE -> HOST_UNREACHABLE;
      case DEADLINE -> MAX_TIME_MS_EXPIRED;
    };
  }
}
