package dev.sheaf.engine.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.Flaw;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonString;
import org.bson.BsonValue;

/** How {@code $convert} writes binary data as a string, and reads it back. */
enum BinaryFormat {
  /** Only for writing: a UUID as one, and other data in base 64. */
  AUTO,
  BASE64,
  BASE64URL,
  HEX,
  UTF8,
  UUID_TEXT;

  private static final int UUID_BYTES = 16;

  static BinaryFormat parse(BsonValue name) {
    for (BinaryFormat format : values()) {
      if (format.toString().equals(Operands.string(name))) return format;
    }
    throw BadOperand.expected(
        Flaw.UNKNOWN_VALUE, "auto, base64, base64url, hex, utf8 or uuid as 'format'", name);
  }

  String write(BsonBinary binary) {
    byte[] data = binary.getData();
    boolean isUuid =
        binary.getType() == BsonBinarySubType.UUID_STANDARD.getValue() && data.length == UUID_BYTES;
    return switch (this) {
      case AUTO -> (isUuid ? UUID_TEXT : BASE64).write(binary);
      case BASE64 -> Base64.getEncoder().encodeToString(data);
      case BASE64URL -> Base64.getUrlEncoder().withoutPadding().encodeToString(data);
      case HEX -> HexFormat.of().withUpperCase().formatHex(data);
      case UTF8 -> {
        try {
          yield UTF_8.newDecoder().decode(ByteBuffer.wrap(data)).toString();
        } catch (CharacterCodingException broken) {
          throw unfit(binary);
        }
      }
      case UUID_TEXT -> {
        if (!isUuid) throw unfit(binary);
        yield binary.asUuid().toString();
      }
    };
  }

  BsonBinary read(BsonString given, byte subtype) {
    String text = given.getValue();
    if ((this == UUID_TEXT) != (subtype == BsonBinarySubType.UUID_STANDARD.getValue())) {
      throw new BadOperand(
          Flaw.UNCONVERTIBLE, "takes the format uuid with the subtype 4, and with no other");
    }
    try {
      return switch (this) {
        case AUTO -> throw unfit(given);
        case BASE64 -> new BsonBinary(subtype, Base64.getDecoder().decode(text));
        case BASE64URL -> new BsonBinary(subtype, Base64.getUrlDecoder().decode(text));
        case HEX -> new BsonBinary(subtype, HexFormat.of().parseHex(text));
        case UTF8 -> new BsonBinary(subtype, text.getBytes(UTF_8));
        case UUID_TEXT -> {
          UUID uuid = UUID.fromString(text);
          // Java also reads groups that are too short.
          if (!uuid.toString().equalsIgnoreCase(text)) throw unfit(given);
          yield new BsonBinary(uuid);
        }
      };
    } catch (IllegalArgumentException malformed) {
      throw unfit(given);
    }
  }

  private BadOperand unfit(BsonValue value) {
    return BadOperand.expected(Flaw.UNCONVERTIBLE, "a value that fits the format " + this, value);
  }

  @Override
  public String toString() {
    return this == UUID_TEXT ? "uuid" : name().toLowerCase(Locale.ROOT);
  }
}
