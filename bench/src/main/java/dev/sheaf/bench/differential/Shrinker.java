package dev.sheaf.bench.differential;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonElement;
import org.bson.BsonValue;

/** Cuts down a case's documents, request and layout, for as long as it still fails. */
final class Shrinker {
  /** Each may reload both collections. */
  private static final int MAX_ATTEMPTS = 600;

  private final Grammar grammar;
  private final Predicate<Case> fails;
  private final Set<Case> tried = new HashSet<>();

  private Shrinker(Grammar grammar, Predicate<Case> fails) {
    this.grammar = grammar;
    this.fails = fails;
  }

  static Case shrink(Case failing, Grammar grammar, Predicate<Case> fails) {
    return new Shrinker(grammar, fails).shrink(failing);
  }

  private Case shrink(Case failing) {
    List<Function<Case, Stream<Case>>> passes =
        List.of(
            now -> varyDocuments(now, Lists::cuts),
            now -> now.request().smaller(grammar::simplest).map(now::withRequest),
            now -> now.options().smaller(grammar::simplest).map(now::withOptions),
            now -> now.layout().smaller(grammar::simplest).map(now::withLayout),
            now -> varyDocuments(now, all -> Lists.varyEach(all, Shrinker::thinner)));
    Case smallest = failing;
    for (Function<Case, Stream<Case>> pass : passes) smallest = exhaust(pass, smallest);
    return smallest.equals(failing) ? smallest : shrink(smallest);
  }

  private static Stream<Case> varyDocuments(
      Case given, Function<List<BsonDocument>, Stream<List<BsonDocument>>> variants) {
    return given.documents().keySet().stream()
        .flatMap(
            name ->
                variants
                    .apply(given.documentsOf(name))
                    .map(documents -> given.withDocuments(name, documents)));
  }

  private Case exhaust(Function<Case, Stream<Case>> pass, Case failing) {
    Optional<Case> smaller =
        pass.apply(failing)
            .takeWhile(unused -> tried.size() < MAX_ATTEMPTS)
            .filter(candidate -> tried.add(candidate) && fails.test(candidate))
            .findFirst();
    return smaller.isPresent() ? exhaust(pass, smaller.get()) : failing;
  }

  /** The document without some of its fields, or of the members and elements within them. */
  private static Stream<BsonDocument> thinner(BsonDocument document) {
    return thinnerValues(document)
        .map(BsonValue::asDocument)
        .filter(thinned -> thinned.containsKey("_id"));
  }

  private static Stream<BsonValue> thinnerValues(BsonValue value) {
    if (value.isArray()) {
      List<BsonValue> elements = value.asArray().getValues();
      return Stream.concat(Lists.cuts(elements), Lists.varyEach(elements, Shrinker::thinnerValues))
          .map(BsonArray::new);
    }
    if (!value.isDocument()) return Stream.empty();
    List<BsonElement> members =
        value.asDocument().entrySet().stream()
            .map(member -> new BsonElement(member.getKey(), member.getValue()))
            .toList();
    return Stream.concat(Lists.cuts(members), Lists.varyEach(members, Shrinker::thinnerMembers))
        .map(BsonDocument::new);
  }

  private static Stream<BsonElement> thinnerMembers(BsonElement member) {
    return thinnerValues(member.getValue()).map(value -> new BsonElement(member.getName(), value));
  }
}
