package dev.sheaf.bench.differential;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;

/**
 * A request to the collection {@code main}.
 *
 * @param layout the definition of each collection and view, by name
 * @param documents what each collection holds, by name
 * @param options more fields of the request
 */
record Case(
    Phrase layout,
    Map<String, List<BsonDocument>> documents,
    CaseKind kind,
    Phrase request,
    Phrase options) {
  static final String MAIN = "main";

  private static final int DOCUMENTS_SHOWN = 20;
  private static final JsonWriterSettings SHELL =
      JsonWriterSettings.builder().outputMode(JsonMode.SHELL).build();

  Case withLayout(Phrase other) {
    return new Case(other, documents, kind, request, options);
  }

  Case withDocuments(String collection, List<BsonDocument> others) {
    Map<String, List<BsonDocument>> changed = new LinkedHashMap<>(documents);
    changed.put(collection, others);
    return new Case(layout, changed, kind, request, options);
  }

  Case withRequest(Phrase other) {
    return new Case(layout, documents, kind, other, options);
  }

  Case withOptions(Phrase other) {
    return new Case(layout, documents, kind, request, other);
  }

  List<BsonDocument> documentsOf(String collection) {
    return documents.getOrDefault(collection, List.of());
  }

  BsonDocument body() {
    BsonDocument body = request.document();
    if (kind.takesOptions()) body.putAll(options.document());
    return body;
  }

  String describe() {
    StringBuilder text = new StringBuilder();
    for (Map.Entry<String, BsonValue> each : layout.document().entrySet()) {
      text.append("  %s: %s\n".formatted(each.getKey(), show(each.getValue())));
      List<BsonDocument> held = documentsOf(each.getKey());
      if (held.isEmpty()) continue;
      String shown = held.stream().limit(DOCUMENTS_SHOWN).map(Case::show).collect(joining(", "));
      text.append("    %d documents: %s\n".formatted(held.size(), shown));
    }
    return text + "  %s: %s".formatted(kind.route.path, show(body()));
  }

  /** As MongoDB's shell writes it, which shows each number's type. */
  static String show(BsonValue value) {
    String wrapped = new BsonDocument("v", value).toJson(SHELL);
    return wrapped.substring("{\"v\": ".length(), wrapped.length() - 1);
  }
}
