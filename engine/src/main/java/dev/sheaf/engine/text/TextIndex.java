package dev.sheaf.engine.text;

import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.MemberFinder;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Which strings of a document are searched, and how much each counts. A score depends on its own
 * document alone, so the best of all shards are the best of each shard's best.
 *
 * @param weights by path, where {@value #EVERY_FIELD} stands for all the others
 * @param languageField names the language of the object that has it
 */
public record TextIndex(SortedMap<String, Integer> weights, String language, String languageField) {
  public static final String EVERY_FIELD = "$**";

  /** The two fields of an index entry. No document's path can be named so. */
  public static final FieldPath TERM = FieldPath.parseLenient("$term");

  public static final FieldPath SCORE = FieldPath.parseLenient("$score");

  /** The options of an index's definition that {@link #parse} reads. */
  public static final List<String> OPTIONS =
      List.of("weights", "default_language", "language_override");

  private static final int MAX_WEIGHT = 99_999;

  /** One string of a document. */
  record Passage(String text, Language language, int weight) {}

  /** {@code fields} are those that the index's key marks as text. */
  public static TextIndex parse(List<String> fields, Members options) {
    SortedMap<String, Integer> weights = new TreeMap<>();
    fields.forEach(field -> weights.put(field, 1));
    BsonDocument given = options.document("weights").orElseGet(BsonDocument::new);
    Members numbers = Members.of("'weights'", given, given.keySet().toArray(String[]::new));
    for (String field : given.keySet()) {
      if (!field.equals(EVERY_FIELD)) FieldPath.parse(field);
      weights.put(field, numbers.whole(field, 1, MAX_WEIGHT).orElse(1L).intValue());
    }
    return new TextIndex(
        weights,
        Language.named(options.string("default_language").orElse("english")).toString(),
        options.string("language_override").orElse("language"));
  }

  static TextIndex fromBson(BsonValue described) {
    return parse(List.of(), Members.of("a text index", described, OPTIONS.toArray(String[]::new)));
  }

  public BsonDocument describe() {
    BsonDocument listed = new BsonDocument();
    weights.forEach((field, weight) -> listed.put(field, new BsonInt32(weight)));
    return new BsonDocument("weights", listed)
        .append("default_language", new BsonString(language))
        .append("language_override", new BsonString(languageField));
  }

  /** The document's score for each of its terms, by MongoDB's formula. */
  public Map<String, Double> scoresOf(BsonDocument document) {
    Map<String, Double> scores = new HashMap<>();
    for (Passage passage : passagesOf(document)) {
      Map<String, Integer> counts = new HashMap<>();
      passage
          .language()
          .forEachTerm(
              passage.text(), Language.Folding.FULL, term -> counts.merge(term, 1, Integer::sum));
      int all = counts.values().stream().mapToInt(Integer::intValue).sum();
      counts.forEach(
          (term, count) -> {
            // Each repeat of a term counts half as much as the one before.
            double frequency = 2 - Math.scalb(1.0, 1 - count);
            double share = 0.5 * count / all + 0.5;
            double bonus = passage.text().equalsIgnoreCase(term) ? 1.1 : 1;
            scores.merge(term, passage.weight() * frequency * share * bonus, Double::sum);
          });
    }
    return scores;
  }

  List<Passage> passagesOf(BsonDocument document) {
    List<Passage> passages = new ArrayList<>();
    collect(document, "", Language.named(language), passages);
    return passages;
  }

  private void collect(BsonValue value, String path, Language outer, List<Passage> passages) {
    boolean takesAll = weights.containsKey(EVERY_FIELD);
    if (value instanceof BsonString text && (takesAll || weights.containsKey(path))) {
      passages.add(new Passage(text.getValue(), outer, weights.getOrDefault(path, 1)));
    } else if (value instanceof BsonArray items) {
      for (BsonValue item : items) {
        if (takesAll || !item.isArray()) collect(item, path, outer, passages);
      }
    } else if (value instanceof BsonDocument object) {
      String prefix = path.isEmpty() ? "" : path + ".";
      if (!takesAll && weights.keySet().stream().noneMatch(field -> field.startsWith(prefix))) {
        return;
      }
      Language own =
          MemberFinder.PLAIN.member(object, languageField) instanceof BsonString name
              ? Language.find(name.getValue()).orElse(outer)
              : outer;
      Documents.forEach(
          object,
          (name, member) -> {
            if (!takesAll || !name.equals(languageField)) {
              collect(member, prefix + name, own, passages);
            }
          });
    }
  }
}
