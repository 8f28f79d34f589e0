package dev.sheaf.topology.source.format;

import static dev.sheaf.topology.source.format.ConnectSchema.member;
import static dev.sheaf.topology.source.format.ConnectSchema.text;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.topology.source.format.SchemaRegistry.SchemaText;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * JSON under a JSON Schema stays as it was sent. But Confluent's converter notes Kafka Connect's
 * types in the schema, so this turns it back into Connect's own form, for the formats that go by
 * that.
 */
final class JsonSchema implements CompiledSchema {
  /** A schema may refer to itself, so only so many of its parts are converted. */
  private static final int MAX_PARTS = 10_000;

  private static final int MAX_DEPTH = 16;

  private final Map<String, BsonValue> files = new HashMap<>();
  private final BsonValue connect;
  private int parts;

  JsonSchema(List<SchemaText> texts) {
    texts.forEach(each -> files.put(each.name(), JsonReader.value(each.text().getBytes(UTF_8))));
    BsonValue root = Objects.requireNonNull(files.get(""));
    connect = convert(root, root, 0);
  }

  @Override
  public Payload open(byte[] bytes, int start, int maxBytes) {
    return new Payload.TextPayload(Arrays.copyOfRange(bytes, start, bytes.length), connect);
  }

  private BsonDocument convert(BsonValue schema, BsonValue file, int depth) {
    BsonDocument type = new BsonDocument();
    if (depth > MAX_DEPTH || parts++ > MAX_PARTS) return type;
    String[] reference = text(schema, "$ref").split("#", -1);
    if (!text(schema, "$ref").isEmpty()) {
      BsonValue in =
          reference[0].isEmpty() ? file : files.getOrDefault(reference[0], BsonNull.VALUE);
      BsonValue target = in;
      for (String name : reference.length > 1 ? reference[1].split("/", -1) : new String[0]) {
        if (!name.isEmpty()) target = member(target, name);
      }
      return convert(target, in, depth + 1);
    }
    if (member(schema, "oneOf") instanceof BsonArray choices) {
      List<BsonValue> others =
          choices.stream().filter(each -> !text(each, "type").equals("null")).toList();
      if (others.size() == 1) type = convert(others.get(0), file, depth + 1);
    } else if (member(schema, "properties") instanceof BsonDocument properties) {
      BsonArray fields = new BsonArray();
      properties.forEach(
          (name, each) ->
              fields.add(convert(each, file, depth + 1).append("field", new BsonString(name))));
      type.append("type", new BsonString("struct")).append("fields", fields);
    } else if (member(schema, "items") instanceof BsonDocument items) {
      type.append("type", new BsonString("array")).append("items", convert(items, file, depth + 1));
    } else {
      type.put(
          "type", new BsonString(text(schema, "connect.type").replaceFirst("float\\d+", "double")));
    }
    for (String[] names :
        new String[][] {
          {"title", "name"}, {"connect.parameters", "parameters"}, {"default", "default"}
        }) {
      if (!member(schema, names[0]).isNull()) type.put(names[1], member(schema, names[0]));
    }
    return type;
  }
}
