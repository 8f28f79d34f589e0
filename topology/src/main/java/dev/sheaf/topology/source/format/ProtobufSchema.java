package dev.sheaf.topology.source.format;

import static dev.sheaf.topology.source.format.SourceFormat.unusable;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Excerpt;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.ToIntFunction;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/** Turns Protobuf into BSON. The bytes begin with the place of their message's type in the file. */
record ProtobufSchema(FileDescriptor file) implements CompiledSchema {
  @Override
  public Payload open(byte[] bytes, int start, int maxBytes) {
    return new Payload.BinaryPayload(
        types -> decode(bytes, start, maxBytes, types), BsonNull.VALUE);
  }

  private BsonValue decode(byte[] bytes, int start, int maxBytes, LogicalTypes types) {
    if (bytes.length - start > maxBytes) throw tooLarge(maxBytes);
    CodedInputStream in = CodedInputStream.newInstance(bytes, start, bytes.length - start);
    try {
      return new ProtoValues(types, maxBytes)
          .of(DynamicMessage.newBuilder(typeAt(in)).mergeFrom(in).buildPartial());
    } catch (IOException
        | IndexOutOfBoundsException
        | DateTimeException
        | ArithmeticException unfit) {
      throw unusable(
          "The bytes are not Protobuf of the schema that they name: %s"
              .formatted(unfit.getMessage()));
    }
  }

  private Descriptor typeAt(CodedInputStream in) throws IOException {
    // A message starts with a field's tag, which is 8 or more. The serializer of kafkajs writes no
    // indexes before it.
    int count = in.isAtEnd() ? 0 : in.readSInt32();
    if (count < 0 || count >= 4) {
      throw new IOException("they lack the indexes that name the message's type.");
    }
    Descriptor type = file.getMessageTypes().get(count == 0 ? 0 : in.readSInt32());
    for (int depth = 1; depth < count; depth++) type = type.getNestedTypes().get(in.readSInt32());
    return type;
  }

  private static Refusal tooLarge(int maxBytes) {
    return new Refusal(
        ErrorCode.DOCUMENT_TOO_LARGE,
        "The message takes more than the %d bytes that are allowed. Split it up."
            .formatted(maxBytes));
  }

  /** Converts the values of one record. */
  private static final class ProtoValues {
    private final LogicalTypes types;
    private final int maxBytes;

    /** Unset fields take no bytes in the record, but do in its document. */
    private long namesBytes;

    ProtoValues(LogicalTypes types, int maxBytes) {
      this.types = types;
      this.maxBytes = maxBytes;
    }

    BsonValue of(Message message) {
      Descriptor type = message.getDescriptorForType();
      if (type.getFile().getName().equals("google/protobuf/wrappers.proto")) {
        return member(message, type.getFields().get(0));
      }
      BsonDocument fields = new BsonDocument();
      for (FieldDescriptor field : type.getFields()) {
        if (field.hasPresence() && !message.hasField(field) && !field.hasDefaultValue()) continue;
        namesBytes += field.getName().length() + 2L;
        if (namesBytes > maxBytes) throw tooLarge(maxBytes);
        fields.put(field.getName(), member(message, field));
      }
      return meaningOf(type, fields);
    }

    private static BsonValue meaningOf(Descriptor type, BsonDocument fields) {
      ToIntFunction<String> number = name -> fields.getNumber(name).intValue();
      if (type.getName().equals("VariableScaleDecimal")
          && fields.isBinary("value")
          && fields.isInt32("scale")) {
        return decimalOf(fields);
      }
      return switch (type.getFullName()) {
        case "confluent.type.Decimal" -> decimalOf(fields);
        case "google.protobuf.Timestamp" ->
            new BsonDateTime(
                Instant.ofEpochSecond(
                        fields.getInt64("seconds").getValue(), number.applyAsInt("nanos"))
                    .toEpochMilli());
        // A date may leave out its year or its day.
        case "google.type.Date" ->
            fields.containsValue(new BsonInt32(0))
                ? fields
                : new BsonDateTime(
                    TimeUnit.DAYS.toMillis(
                        LocalDate.of(
                                number.applyAsInt("year"),
                                number.applyAsInt("month"),
                                number.applyAsInt("day"))
                            .toEpochDay()));
        case "google.type.TimeOfDay" ->
            new BsonDateTime(
                Duration.ofHours(number.applyAsInt("hours"))
                    .plusMinutes(number.applyAsInt("minutes"))
                    .plusSeconds(number.applyAsInt("seconds"))
                    .plusNanos(number.applyAsInt("nanos"))
                    .toMillis());
        case "google.protobuf.Struct", "google.protobuf.ListValue", "google.protobuf.Value" ->
            fields.isEmpty() || fields.containsKey("null_value")
                ? BsonNull.VALUE
                : fields.values().iterator().next();
        default -> fields;
      };
    }

    private static BsonValue decimalOf(BsonDocument fields) {
      return LogicalTypes.decimal(
          fields.getBinary("value").getData(), fields.getInt32("scale").getValue());
    }

    private BsonValue member(Message message, FieldDescriptor field) {
      if (!field.isRepeated()) return typed(field, message.getField(field));
      List<?> items = (List<?>) message.getField(field);

      if (!field.isMapField()) {
        return new BsonArray(items.stream().map(item -> typed(field, item)).toList());
      }
      List<FieldDescriptor> parts = field.getMessageType().getFields();
      BsonDocument map = new BsonDocument();
      for (Object item : items) {
        BsonValue key = member((Message) item, parts.get(0));
        String name =
            key.isString()
                ? key.asString().getValue()
                : key.isDecimal128() ? key.asDecimal128().getValue().toString() : Excerpt.of(key);
        if (name.indexOf(0) >= 0) {
          throw unusable(
              "A key of the map '%s' has the character \\u0000, which no field's name may."
                  .formatted(field.getName()));
        }
        map.put(name, member((Message) item, parts.get(1)));
      }
      return map;
    }

    private BsonValue typed(FieldDescriptor field, Object value) {
      BsonValue plain = plain(field, value);
      if (field.getOptions().getUnknownFields().isEmpty()) return plain;
      // The converter sends a null as the field's default, and an empty string is no time.
      return plain.equals(new BsonString(""))
          ? plain
          : ConnectSchema.named(ProtoFiles.connectNameOf(field), field.getName(), types)
              .apply(plain);
    }

    private BsonValue plain(FieldDescriptor field, Object value) {
      return switch (field.getType()) {
        case INT32, SINT32, SFIXED32 -> new BsonInt32((Integer) value);
        case UINT32, FIXED32 -> new BsonInt64(Integer.toUnsignedLong((Integer) value));
        case INT64, SINT64, SFIXED64 -> new BsonInt64((Long) value);
        case UINT64, FIXED64 ->
            (Long) value >= 0
                ? new BsonInt64((Long) value)
                : new BsonDecimal128(Decimal128.parse(Long.toUnsignedString((Long) value)));
        case FLOAT, DOUBLE -> new BsonDouble(((Number) value).doubleValue());
        case BOOL -> BsonBoolean.valueOf((Boolean) value);
        case STRING -> new BsonString((String) value);
        case BYTES -> new BsonBinary(((ByteString) value).toByteArray());
        case ENUM -> symbolOf((EnumValueDescriptor) value);
        case MESSAGE, GROUP -> of((Message) value);
      };
    }

    private static BsonValue symbolOf(EnumValueDescriptor value) {
      return value.getType().findValueByNumber(value.getNumber()) == null
          ? new BsonInt32(value.getNumber())
          : new BsonString(value.getName());
    }
  }
}
