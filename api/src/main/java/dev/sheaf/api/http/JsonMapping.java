package dev.sheaf.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.cfg.EnumFeature;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * How Jackson maps results and administrative requests. A record's components are its fields. An
 * empty {@link Optional} is left out, a null is written, an enum is in lower case, and BSON is
 * relaxed Extended JSON.
 */
public final class JsonMapping {
  static final ObjectMapper MAPPER =
      JsonMapper.builder(factory())
          .addModule(new Jdk8Module())
          .addModule(
              new SimpleModule()
                  .addSerializer(BsonValue.class, new BsonSerializer())
                  .addDeserializer(BsonDocument.class, new BsonDeserializer()))
          .withConfigOverride(
              Optional.class,
              optional ->
                  optional.setIncludeAsProperty(
                      JsonInclude.Value.construct(JsonInclude.Include.NON_ABSENT, null)))
          .enable(EnumFeature.WRITE_ENUMS_TO_LOWERCASE)
          .enable(
              DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES,
              DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
          .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
          .build();

  private JsonMapping() {}

  /**
   * Maps a request's body to a record, or refuses with the field's name. The body has been read as
   * BSON first, so that its syntax, its limits and its Extended JSON are those of any other
   * request.
   *
   * @param owner names the request in messages, such as "a split request"
   */
  public static <T extends Record> T bind(Context ctx, Class<T> type, String owner) {
    return bind(HttpCall.of(ctx).body(), type, owner);
  }

  static <T extends Record> T bind(BsonDocument body, Class<T> type, String owner) {
    // An unknown field is named first, since it is usually a misspelling of the one that is
    // missing.
    Members members =
        Members.of(
            owner,
            body,
            Arrays.stream(type.getRecordComponents())
                .map(RecordComponent::getName)
                .toArray(String[]::new));
    ObjectNode tree = MAPPER.createObjectNode();
    body.forEach((name, value) -> tree.set(name, nodeOf(value)));
    try {
      return MAPPER.treeToValue(tree, type);
    } catch (MismatchedInputException mismatch) {
      String field = mismatch.getPath().get(0).getFieldName();
      throw members.value(field).isEmpty()
          ? members.missing(field)
          : members.wrongType(field, nameOf(mismatch.getTargetType()));
    } catch (JsonProcessingException failure) {
      if (failure.getCause() instanceof Refusal invalid) throw invalid;
      throw new IllegalStateException(failure);
    }
  }

  /**
   * Its generators neither flush nor close what they write to, and never complete a text that was
   * cut short.
   */
  private static JsonFactory factory() {
    return JsonFactory.builder()
        .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
        .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
        .disable(
            StreamWriteFeature.AUTO_CLOSE_TARGET,
            StreamWriteFeature.AUTO_CLOSE_CONTENT,
            StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
        .build();
  }

  /** A whole number may be of any numeric type. Anything else keeps its BSON, and so its types. */
  private static JsonNode nodeOf(BsonValue value) {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    if (value.isNull()) return nodes.nullNode();
    if (value.isBoolean()) return nodes.booleanNode(value.asBoolean().getValue());
    return Members.isWhole(value, Long.MIN_VALUE, Long.MAX_VALUE)
        ? nodes.numberNode(Values.exact(value).longValue())
        : nodes.pojoNode(value);
  }

  private static String nameOf(Class<?> expected) {
    if (expected == BsonDocument.class) return "an object";
    return expected == boolean.class || expected == Boolean.class
        ? "true or false"
        : "a whole number";
  }

  private static final class BsonSerializer extends JsonSerializer<BsonValue> {
    @Override
    public void serialize(BsonValue value, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      if (out.getOutputTarget() instanceof OutputStream stream) {
        // The generator writes only what comes before the value, so that documents keep their
        // direct path.
        out.writeRawValue("");
        out.flush();
        JsonWriter.write(value, stream);
      } else {
        out.writeRawValue(new String(JsonWriter.bytesOf(value), UTF_8));
      }
    }
  }

  private static final class BsonDeserializer extends JsonDeserializer<BsonDocument> {
    @Override
    public BsonDocument deserialize(JsonParser in, DeserializationContext context)
        throws IOException {
      if (in.getEmbeddedObject() instanceof BsonDocument document) return document;
      throw MismatchedInputException.from(in, BsonDocument.class, "not an object");
    }
  }
}
