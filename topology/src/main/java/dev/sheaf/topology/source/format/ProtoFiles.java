package dev.sheaf.topology.source.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.AnyProto;
import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DurationProto;
import com.google.protobuf.EmptyProto;
import com.google.protobuf.FieldMaskProto;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.StructProto;
import com.google.protobuf.TimestampProto;
import com.google.protobuf.UnknownFieldSet;
import com.google.protobuf.WrappersProto;
import com.squareup.wire.Syntax;
import com.squareup.wire.schema.Field.Label;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import com.squareup.wire.schema.internal.parser.TypeElement;
import dev.sheaf.topology.source.format.SchemaRegistry.SchemaText;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Makes descriptors of a registry's {@code .proto} texts. A registry may also hold a descriptor
 * itself, in base64.
 */
final class ProtoFiles {
  /**
   * The number of the option in which Confluent's converter notes a field's type in Kafka Connect.
   */
  private static final int FIELD_META = 1088;

  private static final Pattern CONNECT_NAME = Pattern.compile("io\\.debezium\\.time\\.[A-Za-z]+");
  private static final Pattern MAP = Pattern.compile("map<\\s*(\\S+?)\\s*,\\s*(\\S+?)\\s*>");
  private static final Pattern SCALAR =
      Pattern.compile("double|float|bool|string|bytes|([su]?int|s?fixed)(32|64)");

  private static final List<FileDescriptor> WELL_KNOWN =
      List.of(
          AnyProto.getDescriptor(),
          DurationProto.getDescriptor(),
          EmptyProto.getDescriptor(),
          FieldMaskProto.getDescriptor(),
          StructProto.getDescriptor(),
          TimestampProto.getDescriptor(),
          WrappersProto.getDescriptor());

  /** Imports that a registry knows by itself, and so gives no reference for. */
  private static final Map<String, String> BUILT_IN =
      Map.of(
          "confluent/type/decimal.proto",
              "package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }",
          "google/type/date.proto",
              "package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }",
          "google/type/timeofday.proto",
              "package google.type; message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }",
          "google/type/money.proto",
              "package google.type; message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }",
          "google/type/latlng.proto",
              "package google.type; message LatLng { double latitude = 1; double longitude = 2; }");

  private final Map<String, FileDescriptor> linked = new HashMap<>();

  private ProtoFiles() {
    WELL_KNOWN.forEach(file -> linked.put(file.getName(), file));
  }

  /** The last text's descriptor. Those before it are its imports. */
  static FileDescriptor link(List<SchemaText> texts) {
    ProtoFiles files = new ProtoFiles();
    texts.subList(0, texts.size() - 1).forEach(files::add);
    return files.add(texts.get(texts.size() - 1));
  }

  /** The name of the field's logical type in Debezium, or an empty string. */
  static String connectNameOf(FieldDescriptor field) {
    return field
        .getOptions()
        .getUnknownFields()
        .getField(FIELD_META)
        .getLengthDelimitedList()
        .stream()
        .flatMap(meta -> CONNECT_NAME.matcher(meta.toStringUtf8()).results())
        .map(MatchResult::group)
        .findFirst()
        .orElse("");
  }

  private FileDescriptor add(SchemaText schema) {
    FileDescriptor known = linked.get(schema.name());
    if (known != null) return known;
    try {
      String text = schema.text().strip();
      FileDescriptorProto.Builder file =
          (text.matches("[A-Za-z0-9+/=]++")
                  ? FileDescriptorProto.parseFrom(Base64.getDecoder().decode(text)).toBuilder()
                  : describe(ProtoParser.Companion.parse(Location.get(schema.name()), text)))
              .setName(schema.name());
      for (String name : file.getDependencyList()) {
        if (BUILT_IN.containsKey(name)) {
          add(new SchemaText(name, "syntax = \"proto3\"; " + BUILT_IN.get(name)));
        }
      }
      // An import that is not at hand is left out. Most only define options, and a type that is
      // missing fails below.
      List<String> imports = file.getDependencyList().stream().filter(linked::containsKey).toList();
      file.clearDependency()
          .clearPublicDependency()
          .clearWeakDependency()
          .clearExtension()
          .clearService()
          .addAllDependency(imports);
      IntStream.range(0, imports.size()).forEach(file::addPublicDependency);
      FileDescriptor built =
          FileDescriptor.buildFrom(
              file.build(), imports.stream().map(linked::get).toArray(FileDescriptor[]::new));
      linked.put(schema.name(), built);
      return built;
    } catch (InvalidProtocolBufferException | DescriptorValidationException malformed) {
      throw new IllegalArgumentException(malformed.getMessage(), malformed);
    }
  }

  private static FileDescriptorProto.Builder describe(ProtoFileElement parsed) {
    boolean isProto3 = parsed.getSyntax() == Syntax.PROTO_3;
    FileDescriptorProto.Builder file =
        FileDescriptorProto.newBuilder()
            .setSyntax(isProto3 ? "proto3" : "proto2")
            .addAllDependency(parsed.getImports())
            .addAllDependency(parsed.getPublicImports());
    if (parsed.getPackageName() != null) file.setPackage(parsed.getPackageName());
    for (TypeElement type : parsed.getTypes()) {
      if (type instanceof MessageElement message) file.addMessageType(describe(message, isProto3));
      else file.addEnumType(describe((EnumElement) type));
    }
    return file;
  }

  private static DescriptorProto.Builder describe(MessageElement parsed, boolean isProto3) {
    if (!parsed.getGroups().isEmpty()) {
      throw new IllegalArgumentException("Sheaf does not read the groups in " + parsed.getName());
    }
    DescriptorProto.Builder message = DescriptorProto.newBuilder().setName(parsed.getName());
    if (parsed.getOptions().stream().anyMatch(option -> option.getName().equals("map_entry"))) {
      message.getOptionsBuilder().setMapEntry(true);
    }
    for (TypeElement type : parsed.getNestedTypes()) {
      if (type instanceof MessageElement nested) message.addNestedType(describe(nested, isProto3));
      else message.addEnumType(describe((EnumElement) type));
    }
    for (FieldElement field : parsed.getFields()) {
      FieldDescriptorProto.Builder described = describe(field, message);
      // To be optional in proto3 is to be alone in a oneof.
      if (isProto3 && field.getLabel() == Label.OPTIONAL) {
        described.setOneofIndex(message.getOneofDeclCount());
        message.addOneofDeclBuilder().setName("_" + field.getName());
      }
      message.addField(described);
    }
    for (OneOfElement choice : parsed.getOneOfs()) {
      choice
          .getFields()
          .forEach(
              field ->
                  message.addField(
                      describe(field, message).setOneofIndex(message.getOneofDeclCount())));
      message.addOneofDeclBuilder().setName(choice.getName());
    }
    return message;
  }

  /**
   * A map's entry type goes after the declared types of {@code owner}, since message indexes do not
   * count it.
   */
  private static FieldDescriptorProto.Builder describe(
      FieldElement parsed, DescriptorProto.Builder owner) {
    Matcher map = MAP.matcher(parsed.getType());
    if (map.matches()) {
      String entry = "Entry_of_" + parsed.getName();
      owner
          .addNestedTypeBuilder()
          .setName(entry)
          .addField(field("key", 1, map.group(1)))
          .addField(field("value", 2, map.group(2)))
          .getOptionsBuilder()
          .setMapEntry(true);
      return field(parsed.getName(), parsed.getTag(), entry)
          .setLabel(FieldDescriptorProto.Label.LABEL_REPEATED);
    }
    FieldDescriptorProto.Builder field = field(parsed.getName(), parsed.getTag(), parsed.getType());
    if (parsed.getLabel() == Label.REPEATED) {
      field.setLabel(FieldDescriptorProto.Label.LABEL_REPEATED);
    }
    if (parsed.getDefaultValue() != null) field.setDefaultValue(parsed.getDefaultValue());
    Matcher logical = CONNECT_NAME.matcher(parsed.getOptions().toString());
    if (logical.find()) {
      UnknownFieldSet.Field meta =
          UnknownFieldSet.Field.newBuilder()
              .addLengthDelimited(ByteString.copyFrom(logical.group(), UTF_8))
              .build();
      field
          .getOptionsBuilder()
          .setUnknownFields(UnknownFieldSet.newBuilder().addField(FIELD_META, meta).build());
    }
    return field;
  }

  private static FieldDescriptorProto.Builder field(String name, int number, String type) {
    FieldDescriptorProto.Builder field =
        FieldDescriptorProto.newBuilder()
            .setName(name)
            .setNumber(number)
            .setLabel(FieldDescriptorProto.Label.LABEL_OPTIONAL);
    return SCALAR.matcher(type).matches()
        ? field.setType(FieldDescriptorProto.Type.valueOf("TYPE_" + type.toUpperCase(Locale.ROOT)))
        : field.setTypeName(type);
  }

  private static EnumDescriptorProto.Builder describe(EnumElement parsed) {
    EnumDescriptorProto.Builder type = EnumDescriptorProto.newBuilder().setName(parsed.getName());
    parsed
        .getConstants()
        .forEach(
            constant ->
                type.addValueBuilder().setName(constant.getName()).setNumber(constant.getTag()));
    return type;
  }
}
