package dev.sheaf.bench.differential;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/** What one seed stands for: a layout, its first documents, and an endless series of requests. */
final class Round {
  private static final int MAX_FEW_DOCUMENTS = 80;

  /** In a collection other than the main one. */
  private static final int MAX_OTHER_DOCUMENTS = 40;

  final Grammar grammar;
  private final RandomGenerator random;
  private final Phrase layout;
  private final Map<String, List<BsonDocument>> firstDocuments = new LinkedHashMap<>();

  Round(Theme theme, long seed) {
    grammar = theme.grammar();
    random = new SplittableRandom(seed);
    layout = grammar.expand("collections", random);
    String rule = random.nextInt(4) == 0 ? "tidy_fields" : "fields";
    int most = random.nextInt(20) == 0 ? theme.mostDocuments() : MAX_FEW_DOCUMENTS;
    for (Map.Entry<String, BsonValue> each : layout.document().entrySet()) {
      if (each.getValue().asDocument().containsKey("view")) continue;
      int count = random.nextInt(15, each.getKey().equals(Case.MAIN) ? most : MAX_OTHER_DOCUMENTS);
      firstDocuments.put(each.getKey(), draw(rule, count));
    }
  }

  Map<String, List<BsonDocument>> firstDocuments() {
    return firstDocuments;
  }

  Case next(Map<String, List<BsonDocument>> documents) {
    CaseKind kind = CaseKind.draw(grammar, random);
    Phrase request = grammar.expand(kind.rule(), random);
    return new Case(layout, documents, kind, request, grammar.expand("options", random));
  }

  private List<BsonDocument> draw(String rule, int count) {
    List<BsonDocument> documents = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      BsonDocument document =
          new BsonDocument("_id", i % 7 == 6 ? new BsonString("id" + i) : new BsonInt32(i));
      document.putAll(grammar.expand(rule, random).document());
      documents.add(document);
    }
    return documents;
  }
}
