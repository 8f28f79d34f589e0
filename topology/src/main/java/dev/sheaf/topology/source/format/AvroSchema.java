package dev.sheaf.topology.source.format;

import static dev.sheaf.topology.source.format.SourceFormat.unusable;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.json.BsonBuffer;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.DocumentValidator;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.RawBson;
import dev.sheaf.topology.source.format.SchemaRegistry.SchemaText;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;

/** Turns Avro straight into BSON, by the schema that wrote it. */
final class AvroSchema implements CompiledSchema {
  /** Avro's logical types, as those of Connect and Debezium that mean the same. */
  private static final Map<String, String> TIMES =
      Map.of(
          "date",
          "Date",
          "time-millis",
          "Timestamp",
          "time-micros",
          "MicroTimestamp",
          "timestamp-millis",
          "Timestamp",
          "timestamp-micros",
          "MicroTimestamp",
          "timestamp-nanos",
          "NanoTimestamp",
          "local-timestamp-millis",
          "Timestamp",
          "local-timestamp-micros",
          "MicroTimestamp",
          "local-timestamp-nanos",
          "NanoTimestamp");

  /** Copies one value, and returns its type. */
  private interface Transcoding {
    BsonType copy(BinaryDecoder in, BsonBuffer out, int depth) throws IOException;
  }

  private final Map<LogicalTypes, Transcoding> roots = new EnumMap<>(LogicalTypes.class);
  private final BsonValue defaults;

  /** The last text is the schema, and those before it are what it refers to. */
  AvroSchema(List<SchemaText> texts) {
    Schema.Parser parser =
        new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
    List<Schema> parsed = texts.stream().map(each -> parser.parse(each.text())).toList();
    Schema schema = parsed.get(parsed.size() - 1);
    for (LogicalTypes types : LogicalTypes.values()) {
      roots.put(types, new AvroCompiler(types).of(schema, "payload"));
    }
    defaults = defaultsOf(schema, 2);
  }

  @Override
  public Payload open(byte[] bytes, int start, int maxBytes) {
    return new Payload.BinaryPayload(
        types -> decode(requireNonNull(roots.get(types)), bytes, start, maxBytes), defaults);
  }

  private static BsonValue decode(Transcoding root, byte[] bytes, int start, int maxBytes) {
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(bytes, start, bytes.length - start, null);
    BsonBuffer out = new BsonBuffer(maxBytes);
    try {
      int wrapper = out.open();
      int type = out.size();
      out.int8(0);
      out.int8(0);
      out.setInt8(type, root.copy(in, out, 0).getValue());
      out.close(wrapper);
      if (!in.isEnd()) throw new IOException("bytes are left over");
    } catch (IOException
        | AvroRuntimeException
        | IndexOutOfBoundsException
        | UnsupportedOperationException unfit) {
      throw unusable(
          "The bytes are not Avro of the schema that they name: %s."
              .formatted(unfit instanceof EOFException ? "they end too soon" : unfit.getMessage()));
    }
    byte[] wrapped = out.toBytes();
    DocumentValidator.check(wrapped);
    return RawBson.decode(wrapped, RawBson.first(0));
  }

  /**
   * The fields' defaults, so many records deep. Debezium fills the columns that it does not know
   * with them.
   */
  private static BsonDocument defaultsOf(Schema schema, int depth) {
    BsonArray fields = new BsonArray();
    for (Schema branch : schema.isUnion() ? schema.getTypes() : List.of(schema)) {
      if (branch.getType() != Schema.Type.RECORD || depth == 0) continue;
      for (Schema.Field field : branch.getFields()) {
        fields.add(
            defaultsOf(field.schema(), depth - 1)
                .append("field", new BsonString(field.name()))
                .append("default", defaultOf(field)));
      }
    }
    return new BsonDocument("fields", fields);
  }

  private static BsonValue defaultOf(Schema.Field field) {
    if (!field.hasDefaultValue()) return BsonNull.VALUE;
    ByteArrayOutputStream encoded = new ByteArrayOutputStream();
    try {
      new GenericDatumWriter<>(field.schema())
          .write(
              GenericData.get().getDefaultValue(field),
              EncoderFactory.get().directBinaryEncoder(encoded, null));
      return decode(
          new AvroCompiler(LogicalTypes.IN_ROWS).of(field.schema(), field.name()),
          encoded.toByteArray(),
          0,
          Documents.MAX_BYTES);
    } catch (IOException | RuntimeException notOfItsType) {
      return BsonNull.VALUE;
    }
  }

  private static final class AvroCompiler {
    private final LogicalTypes types;

    /** Each record's fields, which are filled in afterwards, since a record may hold itself. */
    private final Map<String, Transcoding[]> records = new HashMap<>();

    AvroCompiler(LogicalTypes types) {
      this.types = types;
    }

    Transcoding of(Schema schema, String field) {
      return switch (schema.getType()) {
        case NULL -> (in, out, depth) -> BsonType.NULL;
        case BOOLEAN -> (in, out, depth) -> put(BsonBoolean.valueOf(in.readBoolean()), out);
        case FLOAT -> (in, out, depth) -> put(new BsonDouble(in.readFloat()), out);
        case DOUBLE -> (in, out, depth) -> put(new BsonDouble(in.readDouble()), out);
        case INT, LONG, STRING -> scalar(schema, field);
        case BYTES, FIXED -> bytes(schema);
        case ENUM -> symbol(schema.getEnumSymbols().stream().map(BsonString::new).toList());
        case UNION -> union(schema.getTypes().stream().map(each -> of(each, field)).toList());
        case ARRAY -> items(of(schema.getElementType(), field), false);
        case MAP -> items(of(schema.getValueType(), field), true);
        case RECORD -> record(schema);
      };
    }

    private Transcoding scalar(Schema schema, String field) {
      String time = TIMES.get(String.valueOf(schema.getProp("logicalType")));
      String name =
          time != null
              ? LogicalTypes.DEBEZIUM + time
              : Objects.requireNonNullElse(schema.getProp("connect.name"), "");
      ConnectSchema logical = ConnectSchema.named(name, field, types);
      if (schema.getType() == Schema.Type.INT) {
        return (in, out, depth) -> put(logical.apply(new BsonInt32(in.readInt())), out);
      }
      if (schema.getType() == Schema.Type.LONG) {
        return (in, out, depth) -> put(logical.apply(new BsonInt64(in.readLong())), out);
      }
      if (logical != ConnectSchema.NONE) {
        return (in, out, depth) ->
            put(logical.apply(new BsonString(new String(read(in, in.readInt()), UTF_8))), out);
      }
      return (in, out, depth) -> {
        int length = checked(in, in.readInt());
        out.int32(length + 1);
        in.readFixed(out.extend(length), out.size() - length, length);
        out.int8(0);
        return BsonType.STRING;
      };
    }

    private static Transcoding bytes(Schema schema) {
      int fixed = schema.getType() == Schema.Type.FIXED ? schema.getFixedSize() : -1;
      String logical = schema.getProp("logicalType");
      Function<byte[], BsonValue> meaning;
      if ("decimal".equals(logical)) {
        int scale = schema.getObjectProp("scale") instanceof Number given ? given.intValue() : 0;
        meaning = unscaled -> LogicalTypes.decimal(unscaled, scale);
      } else if ("uuid".equals(logical) && fixed == 2 * Long.BYTES) {
        meaning =
            uuid ->
                new BsonString(
                    new BsonBinary(BsonBinarySubType.UUID_STANDARD, uuid).asUuid().toString());
      } else {
        meaning = BsonBinary::new;
      }
      return (in, out, depth) ->
          put(meaning.apply(read(in, fixed < 0 ? in.readInt() : fixed)), out);
    }

    private static Transcoding symbol(List<BsonString> names) {
      return (in, out, depth) -> {
        int number = in.readEnum();
        return put(
            number >= 0 && number < names.size() ? names.get(number) : new BsonInt32(number), out);
      };
    }

    private static Transcoding union(List<Transcoding> branches) {
      return (in, out, depth) -> branches.get(in.readIndex()).copy(in, out, depth);
    }

    private static Transcoding items(Transcoding item, boolean isMap) {
      return (in, out, depth) -> {
        int start = openAt(depth, out);
        int index = 0;
        for (long count = in.readArrayStart(); count > 0; count = in.arrayNext()) {
          for (long left = count; left > 0; left--) {
            int type = out.size();
            out.int8(0);
            if (isMap) out.cString(new String(read(in, in.readInt()), UTF_8));
            else out.index(index++);
            out.setInt8(type, item.copy(in, out, depth + 1).getValue());
          }
        }
        out.close(start);
        return isMap ? BsonType.DOCUMENT : BsonType.ARRAY;
      };
    }

    private Transcoding record(Schema schema) {
      if (LogicalTypes.VARIABLE_DECIMAL.equals(schema.getFullName())) {
        return (in, out, depth) -> {
          int scale = in.readInt();
          return put(LogicalTypes.decimal(read(in, in.readInt()), scale), out);
        };
      }
      byte[][] heads =
          schema.getFields().stream()
              .map(field -> ("\0" + field.name() + "\0").getBytes(UTF_8))
              .toArray(byte[][]::new);
      boolean isNew = !records.containsKey(schema.getFullName());
      Transcoding[] fields =
          records.computeIfAbsent(schema.getFullName(), name -> new Transcoding[heads.length]);
      if (isNew) {
        schema.getFields().forEach(field -> fields[field.pos()] = of(field.schema(), field.name()));
      }
      return (in, out, depth) -> {
        int start = openAt(depth, out);
        for (int field = 0; field < fields.length; field++) {
          int type = out.size();
          out.raw(heads[field]);
          out.setInt8(type, fields[field].copy(in, out, depth + 1).getValue());
        }
        out.close(start);
        return BsonType.DOCUMENT;
      };
    }
  }

  private static int openAt(int depth, BsonBuffer out) {
    if (depth >= Documents.MAX_DEPTH) throw DocumentLimit.tooDeep(Documents.MAX_DEPTH);
    return out.open();
  }

  private static byte[] read(BinaryDecoder in, int length) throws IOException {
    byte[] bytes = new byte[checked(in, length)];
    in.readFixed(bytes);
    return bytes;
  }

  /** A length is checked before any memory is taken for it. */
  private static int checked(BinaryDecoder in, int length) throws IOException {
    if (length < 0 || length > in.inputStream().available()) throw new EOFException();
    return length;
  }

  private static BsonType put(BsonValue scalar, BsonBuffer out) {
    switch (scalar.getBsonType()) {
      case BOOLEAN -> out.int8(scalar.asBoolean().getValue() ? 1 : 0);
      case INT32 -> out.int32(scalar.asInt32().getValue());
      case INT64 -> out.int64(scalar.asInt64().getValue());
      case DATE_TIME -> out.int64(scalar.asDateTime().getValue());
      case DOUBLE -> out.int64(Double.doubleToLongBits(scalar.asDouble().getValue()));
      case DECIMAL128 -> {
        out.int64(scalar.asDecimal128().getValue().getLow());
        out.int64(scalar.asDecimal128().getValue().getHigh());
      }
      case BINARY -> {
        out.int32(scalar.asBinary().getData().length);
        out.int8(0);
        out.raw(scalar.asBinary().getData());
      }
      default -> {
        byte[] text = scalar.asString().getValue().getBytes(UTF_8);
        out.int32(text.length + 1);
        out.raw(text);
        out.int8(0);
      }
    }
    return scalar.getBsonType();
  }
}
