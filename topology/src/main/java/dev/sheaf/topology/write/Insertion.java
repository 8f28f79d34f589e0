package dev.sheaf.topology.write;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.Parsed;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.topology.command.Batches;
import dev.sheaf.topology.command.Outcome;
import dev.sheaf.topology.command.WriteCommand.Failure;
import dev.sheaf.topology.command.WriteCommand.Insert;
import dev.sheaf.topology.command.WriteCommand.Inserted;
import dev.sheaf.topology.command.WriteCommand.Target;
import dev.sheaf.topology.definition.Fields;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;

/** Stores each document that can be stored, and reports the others by their positions. */
final class Insertion implements Write {
  /** A document with its id, and where it stood in the request. */
  record Item(int index, int shard, byte[] document) {}

  private final CollectionLayout layout;
  private final List<Parsed> documents;
  private final int maxDocumentBytes;

  Insertion(CollectionLayout layout, List<Parsed> documents, int maxDocumentBytes) {
    this.layout = layout;
    this.documents = documents;
    this.maxDocumentBytes = maxDocumentBytes;
  }

  int size() {
    return documents.size();
  }

  @Override
  public int idsNeeded() {
    int missing = 0;
    for (Parsed each : documents) {
      if (each instanceof Parsed.Document && !Fields.hasId(each.bson())) missing++;
    }
    return missing;
  }

  /** Refuses a document that no shard could take. */
  Item prepare(int index, Errand errand) {
    byte[] given = documents.get(index).bson();
    byte[] document =
        Fields.hasId(given)
            ? Fields.withIdFirst(given)
            : Fields.withId(given, new BsonInt64(errand.nextId()));
    Fields.checkSize(document, maxDocumentBytes);
    return new Item(index, layout.place(document).shard(), document);
  }

  @Override
  public BsonDocument carryOut(Errand errand) {
    SortedMap<Integer, Refusal> errors = new TreeMap<>();
    List<Item> items = new ArrayList<>();
    for (int index = 0; index < documents.size(); index++) {
      try {
        items.add(prepare(index, errand));
      } catch (Refusal refusal) {
        errors.put(index, refusal);
      }
    }
    send(items, errand, errors);
    items.removeIf(item -> errors.containsKey(item.index()));
    BsonDocument answer = answerFor(items).append("token", errand.token());
    if (errors.isEmpty()) return answer;
    throw problem(errors, answer);
  }

  static BsonDocument answerFor(List<Item> stored) {
    return new BsonDocument("inserted", new BsonInt32(stored.size()))
        .append(
            "ids",
            new BsonArray(stored.stream().map(item -> Fields.idOf(item.document())).toList()));
  }

  /** One batch to each shard at a time, so that other clients' writes get their turns. */
  private void send(List<Item> items, Errand errand, Map<Integer, Refusal> errors) {
    Map<Integer, Iterator<List<Item>>> batches = new TreeMap<>();
    items.stream()
        .collect(Collectors.groupingBy(Item::shard))
        .forEach(
            (shard, all) ->
                batches.put(shard, Batches.of(all, item -> item.document().length).iterator()));
    while (!batches.isEmpty()) {
      Map<Integer, List<Item>> round = new TreeMap<>();
      batches.forEach((shard, rest) -> round.put(shard, rest.next()));
      batches.values().removeIf(rest -> !rest.hasNext());
      Map<Integer, Insert> commands = new TreeMap<>();
      round.forEach(
          (shard, batch) ->
              commands.put(
                  shard,
                  new Insert(
                      Target.of(layout, shard), batch.stream().map(Item::document).toList())));
      for (Map.Entry<Integer, Outcome> outcome : errand.round(commands).entrySet()) {
        List<Item> batch = requireNonNull(round.get(outcome.getKey()));
        for (Failure failure : outcome.getValue().answerAs(Inserted.class).failures()) {
          errors.put(batch.get(failure.index()).index(), Refusal.fromBson(failure.refusal()));
        }
      }
    }
  }

  private Refusal problem(SortedMap<Integer, Refusal> errors, BsonDocument answer) {
    Refusal first = requireNonNull(errors.get(errors.firstKey()));
    boolean alike = errors.values().stream().allMatch(each -> each.code().equals(first.code()));
    String detail =
        "%d of %d documents were refused, and the others are stored. The first, at index %d: %s"
            .formatted(errors.size(), documents.size(), errors.firstKey(), first.detail());
    Refusal problem =
        documents.size() == 1
            ? first
            : alike
                ? new Refusal(first.kind(), first.code(), detail)
                : Refusal.badRequest("documents_refused", detail);
    BsonArray listed = new BsonArray();
    errors.forEach(
        (index, error) ->
            listed.add(
                new BsonDocument("index", new BsonInt32(index))
                    .append("code", new BsonString(error.code()))
                    .append("detail", new BsonString(error.detail()))));
    return problem.with(answer.append("errors", listed));
  }
}
