package dev.sheaf.bench.differential;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.differential.ComparedRequest.Yield;
import dev.sheaf.bench.differential.Difference.Symptom;
import dev.sheaf.bench.differential.Twin.Declined;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** The same collections in Sheaf and in MongoDB, which are sent the same requests. */
final class Twins implements AutoCloseable {
  /** All that is stored, with the widths of integers, which Sheaf's JSON does not show. */
  private static final BsonDocument CONTENTS =
      BsonDocument.parse(
          """
          {pipeline: [{$addFields: {types: [{$type: '$n'}, {$type: '$x'}, {$type: '$a'}]}}],
           pageSize: 10000}
          """);

  private static final BsonDocument ROWS = BsonDocument.parse("{pipeline: [], pageSize: 10000}");
  private static final BsonDocument EVERYTHING = BsonDocument.parse("{filter: {}, multi: true}");

  /** The one target of {@code $merge} and {@code $out} that no layout has. */
  private static final String FRESH = "fresh";

  /** This view is created before its base has documents. Any other is filled from them. */
  private static final String EARLY_VIEW = "early";

  private final Twin sheaf;
  private final Oracle oracle;

  /** The collections and views that exist on both sides. */
  private final Map<String, BsonDocument> definitions = new LinkedHashMap<>();

  /** What they hold. A collection is absent when its two sides may have parted. */
  private final Map<String, List<BsonDocument>> loaded = new HashMap<>();

  private boolean lastDiffered;
  private boolean lastFailedToLoad;
  private Yield lastYield = Yield.REFUSED;

  Twins(Twin sheaf, MongoTwin mongoDb) {
    this.sheaf = sheaf;
    this.oracle = new Oracle(mongoDb);
  }

  /**
   * Loads the case's documents unless they are there already, and sends its request.
   *
   * @param withViews whether to sync and compare the views afterwards
   */
  Optional<Difference> run(Case given, boolean withViews) {
    lastFailedToLoad = true;
    Optional<Difference> difference;
    try {
      difference = load(given).or(() -> send(given.kind(), given.body()));
      if (withViews && loaded.containsKey(Case.MAIN)) {
        difference = difference.or(this::compareViews);
      }
    } catch (Declined refusal) {
      difference =
          Optional.of(new Difference(Symptom.REFUSED, String.valueOf(refusal.getMessage())));
    } catch (BenchFailure failure) {
      difference =
          Optional.of(new Difference(Symptom.FAILED, String.valueOf(failure.getMessage())));
    }
    lastDiffered = difference.isPresent();
    if (lastFailedToLoad) loaded.clear();
    return difference;
  }

  Yield lastYield() {
    return lastYield;
  }

  /** Whether the last case differed before its request was sent, as the rest of its round would. */
  boolean lastFailedToLoad() {
    return lastFailedToLoad;
  }

  /** What the next case should start from, if it is to follow on from the last. */
  Map<String, List<BsonDocument>> documents() {
    Map<String, List<BsonDocument>> documents = new LinkedHashMap<>();
    for (String name : names(false)) {
      documents.put(name, loaded.containsKey(name) ? loaded.get(name) : oracle.documents(name));
    }
    return documents;
  }

  @Override
  public void close() {
    names(true).forEach(sheaf::drop);
    names(false).forEach(sheaf::drop);
    sheaf.drop(FRESH);
  }

  private List<String> names(boolean ofViews) {
    return definitions.keySet().stream().filter(name -> isView(name) == ofViews).toList();
  }

  private boolean isView(String name) {
    return definitions.getOrDefault(name, new BsonDocument()).containsKey("view");
  }

  /**
   * Makes anew what is not as the case wants it. A collection whose sides have parted in a way that
   * is allowed is only emptied and filled again, which is quicker.
   */
  private Optional<Difference> load(Case given) {
    BsonDocument layout = given.layout().document();
    boolean newBase = !isKept(Case.MAIN, layout, given);
    for (String view : names(true)) {
      if (newBase || !isKept(view, layout, given)) drop(view);
    }
    for (String name : names(false)) {
      if (!isKept(name, layout, given)) drop(name);
    }
    List<String> unloaded =
        layout.keySet().stream().filter(name -> !loaded.containsKey(name)).toList();
    for (String name : unloaded) {
      if (name.equals(EARLY_VIEW) || !layout.getDocument(name).containsKey("view")) {
        empty(name, layout.getDocument(name));
      }
    }
    for (String name : unloaded) {
      if (!definitions.containsKey(name)) empty(name, layout.getDocument(name));
      Optional<Difference> difference = fill(name, given.documentsOf(name));
      if (difference.isPresent()) return difference;
      loaded.put(name, given.documentsOf(name));
    }
    return Optional.empty();
  }

  private boolean isKept(String name, BsonDocument layout, Case given) {
    // Equal documents may differ in the order of their fields, which matters in an index's key.
    return layout.containsKey(name)
        && layout.getDocument(name).toString().equals(String.valueOf(definitions.get(name)))
        && (loaded.containsKey(name)
            ? given.documentsOf(name).equals(loaded.get(name))
            : !lastDiffered);
  }

  private void drop(String name) {
    sheaf.drop(name);
    definitions.remove(name);
    loaded.remove(name);
  }

  private void empty(String name, BsonDocument definition) {
    oracle.recreate(name, definition);
    if (definitions.put(name, definition) == null) {
      sheaf.create(name, definition);
    } else {
      sheaf.send(name, CaseRoute.DELETE, EVERYTHING);
    }
  }

  private Optional<Difference> fill(String name, List<BsonDocument> documents) {
    if (documents.isEmpty()) return Optional.empty();
    BsonDocument insert = new BsonDocument("documents", new BsonArray(documents));
    return exchange(name, CaseKind.INSERT, insert)
        .difference(false)
        .or(() -> stored(name, exchange(name, CaseKind.PIPELINE, CONTENTS), false));
  }

  private Optional<Difference> send(CaseKind kind, BsonDocument request) {
    lastFailedToLoad = false;
    if (kind.writes()) return sendWrite(kind, request);
    ComparedRequest read = exchange(Case.MAIN, kind, request);
    lastYield = read.yieldOfMongoDb();
    return read.difference(Leeway.mayReorderFields(kind, request));
  }

  private Optional<Difference> sendWrite(CaseKind kind, BsonDocument request) {
    String target = kind == CaseKind.OUTPUT ? targetOf(request) : Case.MAIN;
    loaded.remove(target);
    if (target.equals(FRESH)) {
      sheaf.drop(FRESH);
      oracle.drop(FRESH);
    }
    int sizeBefore = oracle.documents(target).size();
    ComparedRequest write = exchange(Case.MAIN, kind, request);
    lastYield = write.yieldOfMongoDb();
    // How far a write of many documents gets before it fails depends on their order, and so does
    // whether it passes through a duplicate key on the way.
    boolean multi = request.getBoolean("multi", BsonBoolean.FALSE).getValue();
    if (multi && write.metDuplicateKey()) return Optional.empty();
    List<BsonDocument> after = oracle.documents(target);
    boolean byName =
        Leeway.mayReorderFields(kind, request)
            || Leeway.mayStoreInAnyOrder(kind, request, after.size() > sizeBefore);
    Optional<Difference> difference = write.difference(byName);
    if (difference.isPresent()) return difference;
    if (lastYield == Yield.REFUSED && (multi || Leeway.merges(request))) return difference;
    if (target.equals(FRESH) && after.isEmpty() && !sheaf.has(FRESH)) return difference;
    ComparedRequest contents = exchange(target, CaseKind.PIPELINE, CONTENTS);
    // Where the order of fields differs and may, the next case loads both sides afresh.
    if (contents.difference(false).isPresent()) return stored(target, contents, byName);
    if (!target.equals(FRESH)) loaded.put(target, after);
    return difference;
  }

  private static String targetOf(BsonDocument request) {
    BsonArray stages = request.getArray("pipeline");
    BsonValue last = stages.get(stages.size() - 1);
    return Forms.strings(last)
        .filter(text -> text.startsWith("@"))
        .findFirst()
        .orElseThrow()
        .substring(1);
  }

  private Optional<Difference> compareViews() {
    for (String view : names(true)) {
      sheaf.sync(view);
      BsonDocument source = definitions.getOrDefault(view, ROWS).getDocument("view");
      Optional<Difference> difference =
          stored(
              view,
              exchange(view, CaseKind.GROUPING, ROWS),
              Leeway.mayReorderFields(CaseKind.GROUPING, source));
      if (difference.isPresent()) {
        loaded.remove(Case.MAIN);
        return difference;
      }
    }
    return Optional.empty();
  }

  private Optional<Difference> stored(String name, ComparedRequest contents, boolean byName) {
    Symptom symptom = isView(name) ? Symptom.VIEW : Symptom.STORED;
    return contents
        .difference(byName)
        .map(found -> new Difference(symptom, "In " + name + ": " + found.detail()));
  }

  private ComparedRequest exchange(String collection, CaseKind kind, BsonDocument request) {
    return new ComparedRequest(sheaf, oracle, collection, kind, request);
  }
}
