package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.geo.GeoIndex;
import dev.sheaf.engine.geo.Nearness;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Writes {@code $near}, {@code $nearSphere} and {@code $geoNear} as the filter, the sort and the
 * fields that they stand for.
 *
 * @param indexes gives the collection's geospatial indexes, and is asked only if there is a search
 */
record GeoBinding(Supplier<List<GeoIndex>> indexes, Deadline deadline) {
  private static final String FOUND = HiddenFields.named("nearest");

  /** {@code order} is the sort by distance, and is empty if the filter asks for none. */
  record OrderedFilter(BsonDocument filter, BsonDocument order) {}

  OrderedFilter inFilter(BsonDocument filter) {
    List<Nearness> searches = new ArrayList<>(0);
    BsonDocument rest = withoutSearches(filter, searches);
    if (searches.isEmpty()) return new OrderedFilter(filter, new BsonDocument());
    if (searches.size() > 1 || rest.containsKey("$text")) {
      throw new Refusal(
          ErrorCode.INVALID_GEOMETRY,
          "A filter takes one $near or $nearSphere, and then no $text.");
    }
    return ordered(searches.get(0), rest);
  }

  BsonArray inPipeline(BsonArray stages) {
    BsonValue spec = stages.isEmpty() ? null : TextBinding.argumentOf(stages.get(0), "$geoNear");
    if (spec == null) return stages;
    try {
      BsonArray bound = stagesOf(spec);
      bound.addAll(stages.subList(1, stages.size()));
      return bound;
    } catch (Refusal refusal) {
      throw refusal.within("$geoNear");
    }
  }

  private OrderedFilter ordered(Nearness search, BsonDocument rest) {
    search.checkServedBy(indexes.get());
    return new OrderedFilter(
        call("$and", search.asFilter(), rest),
        new BsonDocument("distance", search.asSortKey()).append("_id", new BsonInt32(1)));
  }

  /** Any that is not among the clauses that must all hold stays, for the parser to refuse. */
  private static BsonDocument withoutSearches(BsonDocument filter, List<Nearness> searches) {
    BsonDocument rest = new BsonDocument();
    Documents.forEach(
        filter,
        (name, argument) -> {
          if (name.equals("$and") && argument instanceof BsonArray clauses) {
            BsonArray kept = new BsonArray();
            clauses.forEach(
                each ->
                    kept.add(
                        each instanceof BsonDocument clause
                            ? withoutSearches(clause, searches)
                            : each));
            rest.put(name, kept);
          } else if (!name.startsWith("$")
              && argument instanceof BsonDocument conditions
              && Nearness.operatorIn(conditions).isPresent()) {
            searches.add(Nearness.ofConditions(FieldPath.parse(name), conditions));
          } else {
            rest.put(name, argument);
          }
        });
    return rest;
  }

  private BsonArray stagesOf(BsonValue spec) {
    Members options =
        Members.of(
            "$geoNear",
            spec,
            "near",
            "distanceField",
            "spherical",
            "minDistance",
            "maxDistance",
            "query",
            "distanceMultiplier",
            "includeLocs",
            "key",
            "uniqueDocs");
    BsonValue near =
        constant("near", options.value("near").orElseThrow(() -> options.missing("near")));
    if (!near.isArray() && !near.isDocument()) throw options.wrongType("near", "a point");
    FieldPath distanceField =
        options.path("distanceField").orElseThrow(() -> options.missing("distanceField"));
    Optional<FieldPath> locationField = options.path("includeLocs");
    BsonDocument query = options.document("query").orElseGet(BsonDocument::new);
    double multiplier = distanceIn(options, "distanceMultiplier", 1);
    double least = distanceIn(options, "minDistance", 0);
    double most = distanceIn(options, "maxDistance", Double.POSITIVE_INFINITY);
    Nearness search =
        Nearness.of(
            options.path("key").orElseGet(this::onlyField),
            near,
            options.value("spherical").filter(Expression::isTrue).isPresent(),
            least,
            most);
    OrderedFilter bound = ordered(search, query);
    BsonDocument measured = call("$multiply", search.asSortKey(), new BsonDouble(multiplier));
    BsonArray stages = new BsonArray();
    stages.add(new BsonDocument("$match", bound.filter()));
    stages.add(new BsonDocument("$sort", bound.order()));
    // Setting a field could change the shapes, so both values are worked out first.
    BsonDocument found = new BsonDocument("distance", measured);
    if (locationField.isPresent()) {
      found.put("location", new BsonDocument(Nearness.LOCATION, search.spec()));
    }
    stages.add(HiddenFields.set(FOUND, found));
    stages.add(setting(distanceField, "distance"));
    locationField.ifPresent(field -> stages.add(setting(field, "location")));
    stages.add(HiddenFields.unset(FOUND));
    return stages;
  }

  /** Unlike {@code $set}, this puts an object in the place of an array on the path's way. */
  private static BsonDocument setting(FieldPath path, String found) {
    BsonValue value = new BsonString("$" + FOUND + "." + found);
    for (int part = path.length() - 1; part > 0; part--) {
      BsonString parent = new BsonString("$" + String.join(".", path.parts().subList(0, part)));
      BsonDocument isObject =
          call("$eq", new BsonDocument("$type", parent), new BsonString("object"));
      value =
          call(
              "$mergeObjects",
              call("$cond", isObject, parent, new BsonDocument()),
              new BsonDocument(path.part(part), value));
    }
    return new BsonDocument("$addFields", new BsonDocument(path.part(0), value));
  }

  private static BsonDocument call(String operator, BsonValue... arguments) {
    return new BsonDocument(operator, new BsonArray(List.of(arguments)));
  }

  /** As in MongoDB, a 2d index comes before a 2dsphere one. */
  private FieldPath onlyField() {
    List<GeoIndex> all = indexes.get();
    boolean hasFlat = all.stream().anyMatch(index -> !index.isSpherical());
    List<FieldPath> fields =
        all.stream()
            .filter(index -> index.isSpherical() != hasFlat)
            .flatMap(index -> index.paths().stream())
            .distinct()
            .toList();
    if (fields.size() == 1) return fields.get(0);
    throw new Refusal(
            ErrorCode.GEO_INDEX_REQUIRED,
            fields.isEmpty()
                ? "$geoNear needs a 2dsphere or a 2d index, and the collection has none."
                : "The fields %s all have geospatial indexes. Name one in 'key'.".formatted(fields))
        .at("key");
  }

  private double distanceIn(Members options, String name, double otherwise) {
    return options
        .value(name)
        .map(given -> Nearness.distanceOf(name, constant(name, given)))
        .orElse(otherwise);
  }

  private BsonValue constant(String name, BsonValue spec) {
    Expression expression = Expression.parse(spec);
    if (!expression.fieldsRead().equals(Optional.of(Set.of()))) {
      throw StageParser.invalid(
              Flaw.NOT_CONSTANT, "'%s' in $geoNear cannot depend on a document.".formatted(name))
          .at(name);
    }
    return Objects.requireNonNullElse(
        expression.evaluate(new BsonDocument(), deadline), BsonNull.VALUE);
  }
}
