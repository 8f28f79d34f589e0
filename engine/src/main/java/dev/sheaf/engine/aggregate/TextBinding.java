package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.aggregate.stage.Stage;
import dev.sheaf.engine.projection.Projection;
import dev.sheaf.engine.text.TextIndex;
import dev.sheaf.engine.text.TextSearch;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Ties {@code $text} to its collection's text index, and {@code {$meta: "textScore"}} to that
 * search. A score is worked out from the stored document, so past a stage that changes documents it
 * travels in a hidden field.
 *
 * @param index gives the collection's text index, and is asked only if there is a search
 */
record TextBinding(Supplier<TextIndex> index) {
  private static final BsonValue META = new BsonDocument("$meta", new BsonString("textScore"));
  private static final String SCORE = HiddenFields.named("score");
  private static final BsonValue CARRIED = new BsonString("$" + SCORE);
  private static final Set<String> KEEP_DOCUMENTS =
      Set.of("$match", "$sort", "$limit", "$skip", "$sample");
  private static final Set<String> END_SCORES =
      Set.of("$group", "$bucket", "$bucketAuto", "$count", "$sortByCount");

  /** {@code score} is the expression for a match's score, or null if the filter has no search. */
  record ScoredFilter(BsonDocument filter, @Nullable BsonValue score) {}

  ScoredFilter inFilter(BsonDocument filter) {
    List<BsonValue> searches = new ArrayList<>(0);
    BsonDocument bound = bind(filter, searches);
    if (searches.size() > 1) {
      throw TextSearch.invalid("A filter takes one $text. Put all the words in its $search.");
    }
    return searches.isEmpty()
        ? new ScoredFilter(filter, null)
        : new ScoredFilter(bound, new BsonDocument(TextSearch.SCORE, searches.get(0)));
  }

  BsonArray inPipeline(BsonArray given) {
    List<BsonValue> stages = new ArrayList<>(given);
    if (stages.isEmpty() || !(argumentOf(stages.get(0), "$match") instanceof BsonDocument filter)) {
      return new BsonArray(stages);
    }
    ScoredFilter bound = inFilter(filter);
    BsonValue score = bound.score();
    if (score == null) return new BsonArray(stages);
    stages.set(0, new BsonDocument("$match", bound.filter()));
    int changing = 1;
    for (;
        changing < stages.size() && KEEP_DOCUMENTS.contains(nameOf(stages.get(changing)));
        changing++) {
      stages.set(changing, withScore(stages.get(changing), score));
    }
    if (changing + 1 < stages.size() && moveSortAhead(stages, changing, score)) changing++;
    List<BsonValue> later = stages.subList(changing, stages.size());
    if (later.size() == 1
        || (!later.isEmpty() && later.stream().skip(1).noneMatch(TextBinding::usesScore))) {
      if (nameOf(later.get(0))
          .matches("\\$(project|addFields|set|replaceRoot|replaceWith|group)")) {
        later.set(0, withScore(later.get(0), score));
      }
    }
    if (later.stream().anyMatch(TextBinding::usesScore)) {
      List<BsonValue> carrying = carrying(later);
      later.clear();
      stages.add(HiddenFields.set(SCORE, score));
      stages.addAll(carrying);
    }
    return new BsonArray(stages);
  }

  private BsonDocument bind(BsonDocument filter, List<BsonValue> searches) {
    if (!filter.containsKey("$text") && !filter.containsKey("$and") && !filter.containsKey("$or")) {
      return filter;
    }
    return Documents.mapValues(
        filter,
        (name, argument) -> {
          if (name.equals("$text")) {
            searches.add(TextSearch.bind(argument, index.get()));
            return searches.get(searches.size() - 1);
          }
          if (!(name.equals("$and") || name.equals("$or"))
              || !(argument instanceof BsonArray clauses)) {
            return argument;
          }
          return new BsonArray(
              clauses.stream()
                  .map(each -> each instanceof BsonDocument clause ? bind(clause, searches) : each)
                  .toList());
        });
  }

  /**
   * Swaps a projection with the sort after it, if that can go by the stored documents. The index
   * may then give its order.
   */
  private static boolean moveSortAhead(List<BsonValue> stages, int at, BsonValue score) {
    String name = nameOf(stages.get(at));
    if (!Set.of("$project", "$addFields", "$set").contains(name)
        || !(argumentOf(stages.get(at), name) instanceof BsonDocument fields)
        || !(argumentOf(stages.get(at + 1), "$sort") instanceof BsonDocument sort)) {
      return false;
    }
    Stage reshape = Stage.Reshape.parse(name, withScore(fields, score), Collation.SIMPLE);
    BsonDocument early =
        Documents.mapValues(
            sort,
            (path, order) ->
                order.equals(META)
                        || (META.equals(fields.get(path)) && Values.equal(order, new BsonInt32(-1)))
                    ? score
                    : order);
    if (!early.entrySet().stream()
        .allMatch(
            field ->
                field.getValue().equals(score)
                    || reshape.preserves(FieldPath.parse(field.getKey())))) {
      return false;
    }
    stages.set(at + 1, stages.get(at));
    stages.set(at, new BsonDocument("$sort", early));
    return true;
  }

  /**
   * The stages, made to keep the hidden field up to the last that uses it, and to drop it there.
   */
  private static List<BsonValue> carrying(List<BsonValue> stages) {
    List<BsonValue> changed = new ArrayList<>();
    boolean isCarried = true;
    for (int at = 0; at < stages.size(); at++) {
      if (isCarried
          && stages.subList(at, stages.size()).stream().noneMatch(TextBinding::usesScore)) {
        changed.add(HiddenFields.unset(SCORE));
        isCarried = false;
      }
      changed.add(isCarried ? keeping(stages.get(at)) : stages.get(at));
      isCarried &= !END_SCORES.contains(nameOf(stages.get(at)));
    }
    if (isCarried) changed.add(HiddenFields.unset(SCORE));
    return changed;
  }

  private static BsonValue keeping(BsonValue stage) {
    String name = nameOf(stage);
    BsonValue argument = argumentOf(stage, name);
    if (argument instanceof BsonDocument parts && name.equals("$facet")) {
      return new BsonDocument(
          name,
          Documents.mapValues(
              parts,
              (branch, value) ->
                  value instanceof BsonArray stages ? new BsonArray(carrying(stages)) : value));
    }
    if (argument instanceof BsonDocument sort && name.equals("$sort")) {
      BsonDocument fields = new BsonDocument();
      sort.forEach(
          (path, order) ->
              fields.put(
                  order.equals(META) ? SCORE : path,
                  order.equals(META) ? new BsonInt32(-1) : order));
      return new BsonDocument(name, fields);
    }
    if (argument == null || name.equals("$unionWith")) return stage;
    BsonValue bound =
        withScore(
            name.equals("$lookup")
                ? stage
                : HiddenFields.hiding(SCORE).inPipeline(new BsonArray(List.of(stage))).get(0),
            CARRIED);
    BsonValue spec = Objects.requireNonNull(argumentOf(bound, name));
    if (name.equals("$project")
        && spec.isDocument()
        && !Projection.forProjectStage(spec.asDocument(), Collation.SIMPLE).keepsOthers()) {
      return new BsonDocument(
          name, Documents.shallowCopy(spec.asDocument()).append(SCORE, CARRIED));
    }
    BsonValue root =
        name.equals("$replaceWith")
            ? spec
            : name.equals("$replaceRoot") ? argumentOf(spec, "newRoot") : null;
    if (root == null) return bound;
    return new BsonDocument(
        "$replaceWith",
        new BsonDocument(
            "$setField",
            new BsonDocument("field", new BsonString(SCORE))
                .append("input", root)
                .append("value", CARRIED)));
  }

  private static boolean usesScore(BsonValue stage) {
    return !withScore(stage, CARRIED).equals(stage);
  }

  static BsonValue withScore(BsonValue spec, BsonValue score) {
    if (spec instanceof BsonArray items) {
      return new BsonArray(items.stream().map(item -> withScore(item, score)).toList());
    }
    if (!(spec instanceof BsonDocument object) || object.containsKey("$literal")) return spec;
    return object.equals(META)
        ? score
        : Documents.mapValues(object, (name, member) -> withScore(member, score));
  }

  /** Empty for a malformed stage, which is left for the parser to refuse. */
  static String nameOf(BsonValue stage) {
    return stage instanceof BsonDocument object && object.size() == 1 ? object.getFirstKey() : "";
  }

  static @Nullable BsonValue argumentOf(BsonValue stage, String name) {
    return stage instanceof BsonDocument object && object.size() == 1 ? object.get(name) : null;
  }
}
