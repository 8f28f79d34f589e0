package dev.sheaf.topology.source.format;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/**
 * Converts the decimals, dates and times of Kafka Connect and Debezium to BSON. BSON has no time of
 * day, so such a value becomes that time on 1 January 1970.
 */
enum LogicalTypes {
  IN_ROWS,

  /** For ids, where times finer than a millisecond stay as sent, or two rows could share an id. */
  IN_IDS;

  /**
   * Signals that a decimal came as a JSON fraction and was read as a double, which may have lost
   * digits. {@link ConnectReader} then parses the message again exactly.
   */
  static final class RoundedDecimal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    RoundedDecimal() {
      super(null, null, false, false);
    }
  }

  private static final String CONNECT = "org.apache.kafka.connect.data.";
  static final String DEBEZIUM = "io.debezium.time.";
  static final String VARIABLE_DECIMAL = "io.debezium.data.VariableScaleDecimal";
  private static final long MILLIS_PER_DAY = 86_400_000;

  /** PostgreSQL's numeric, the widest, has this many digits after its point. */
  private static final int MAX_SCALE = 16_383;

  /**
   * Fits PostgreSQL's widest numeric, with 131,072 digits before its point. Arithmetic on a longer
   * number would hold up the reader.
   */
  private static final int MAX_UNSCALED_BYTES = 64 << 10;

  /**
   * Matches a long JSON number that {@link ConnectReader} quoted. No real base64 looks like this.
   */
  private static final Pattern LONG_NUMBER =
      Pattern.compile("(?=.{35})-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?");

  private static final Map<String, ConnectSchema> TIMES =
      Map.ofEntries(
          Map.entry(CONNECT + "Date", LogicalTypes::days),
          Map.entry(CONNECT + "Time", ticks(1)),
          Map.entry(CONNECT + "Timestamp", ticks(1)),
          Map.entry(DEBEZIUM + "Date", LogicalTypes::days),
          Map.entry(DEBEZIUM + "Time", ticks(1)),
          Map.entry(DEBEZIUM + "Timestamp", ticks(1)),
          Map.entry(DEBEZIUM + "IsoDate", spelled(DateTimeFormatter.ISO_DATE)));

  private static final Map<String, ConnectSchema> FINER_TIMES =
      Map.ofEntries(
          Map.entry(DEBEZIUM + "MicroTime", ticks(1_000)),
          Map.entry(DEBEZIUM + "NanoTime", ticks(1_000_000)),
          Map.entry(DEBEZIUM + "MicroTimestamp", ticks(1_000)),
          Map.entry(DEBEZIUM + "NanoTimestamp", ticks(1_000_000)),
          Map.entry(DEBEZIUM + "IsoTime", spelled(DateTimeFormatter.ISO_TIME)),
          Map.entry(DEBEZIUM + "ZonedTime", spelled(DateTimeFormatter.ISO_TIME)),
          Map.entry(DEBEZIUM + "IsoTimestamp", spelled(DateTimeFormatter.ISO_DATE_TIME)),
          Map.entry(DEBEZIUM + "ZonedTimestamp", spelled(DateTimeFormatter.ISO_DATE_TIME)));

  Optional<ConnectSchema> named(String name, BsonValue schema) {
    if (name.equals(CONNECT + "Decimal")) {
      BsonValue scale = ConnectSchema.member(ConnectSchema.member(schema, "parameters"), "scale");
      return Optional.of(value -> decimal(value, scale));
    }
    if (name.equals(VARIABLE_DECIMAL)) {
      return Optional.of(
          both ->
              decimal(ConnectSchema.member(both, "value"), ConnectSchema.member(both, "scale")));
    }
    if (this == IN_ROWS && FINER_TIMES.containsKey(name)) return Optional.of(FINER_TIMES.get(name));
    return Optional.ofNullable(TIMES.get(name));
  }

  static byte[] bytesOf(BsonValue base64) {
    return Base64.getDecoder().decode(base64.asString().getValue());
  }

  private static BsonValue decimal(BsonValue value, BsonValue givenScale) {
    if (value.isDouble() && Values.isFinite(value)) throw new RoundedDecimal();
    int scale =
        givenScale.isString()
            ? Integer.parseInt(givenScale.asString().getValue())
            : givenScale.asInt32().getValue();
    if (scale < -MAX_SCALE || scale > MAX_SCALE) throw new IllegalArgumentException();
    if (value.isString() && LONG_NUMBER.matcher(value.asString().getValue()).matches()) {
      return value;
    }
    if (value.isString()) {
      if (bytesOf(value).length == 0) throw new IllegalArgumentException();
      return decimal(bytesOf(value), scale);
    }
    BigDecimal exact = value.asNumber().decimal128Value().bigDecimalValue();
    return decimal(exact.setScale(Math.max(scale, exact.scale())));
  }

  /**
   * {@code unscaled} is a big-endian two's complement number. Protobuf sends a zero as no bytes.
   */
  static BsonValue decimal(byte[] unscaled, int scale) {
    if (unscaled.length > MAX_UNSCALED_BYTES || scale < -MAX_SCALE || scale > MAX_SCALE) {
      throw tooManyDigits();
    }
    return decimal(
        new BigDecimal(unscaled.length == 0 ? BigInteger.ZERO : new BigInteger(unscaled), scale));
  }

  private static BsonValue decimal(BigDecimal exact) {
    try {
      return new BsonDecimal128(new Decimal128(exact));
    } catch (NumberFormatException over34Digits) {
      return new BsonString(exact.toPlainString());
    }
  }

  private static Refusal tooManyDigits() {
    return SourceFormat.unusable(
        "A decimal takes more than 64 KiB. Have the connector send it as a"
            + " string, as Debezium does with decimal.handling.mode=string.");
  }

  private static BsonValue days(BsonValue value) {
    return new BsonDateTime(Math.multiplyExact(wholeIn(value), MILLIS_PER_DAY));
  }

  private static ConnectSchema ticks(long perMillisecond) {
    return value -> new BsonDateTime(Math.floorDiv(wholeIn(value), perMillisecond));
  }

  private static long wholeIn(BsonValue value) {
    return value.isInt32() ? value.asInt32().getValue() : value.asInt64().getValue();
  }

  private static ConnectSchema spelled(DateTimeFormatter form) {
    return value ->
        new BsonDateTime(
            switch (value.asString().getValue()) {
              case "infinity" -> Long.MAX_VALUE;
              case "-infinity" -> Long.MIN_VALUE;
              default -> millisOf(form.parse(value.asString().getValue()));
            });
  }

  private static long millisOf(TemporalAccessor time) {
    ToLongFunction<ChronoField> field = each -> time.isSupported(each) ? time.getLong(each) : 0;
    return Math.addExact(
        Math.multiplyExact(field.applyAsLong(ChronoField.EPOCH_DAY), MILLIS_PER_DAY),
        field.applyAsLong(ChronoField.MILLI_OF_DAY)
            - field.applyAsLong(ChronoField.OFFSET_SECONDS) * 1000);
  }
}
