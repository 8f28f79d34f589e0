package dev.sheaf.topology.write;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.ParsedDocument;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.write.WriteResult.Acknowledged;
import dev.sheaf.topology.write.WriteRouter.RoutedWrite;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.bson.BsonArray;
import org.bson.BsonInt64;

/** Stores each document that can be stored, and reports the others by their positions. */
final class RoutedInsert implements RoutedWrite {
  /** A document with its id, and where it stood in the request. */
  record InsertItem(int index, byte[] document) {}

  private final String collection;
  private final List<ParsedDocument> documents;
  private final DocumentLimit documentLimit;

  RoutedInsert(
      CollectionLayout layout, List<ParsedDocument> documents, DocumentLimit documentLimit) {
    this.collection = layout.name();
    this.documents = documents;
    this.documentLimit = documentLimit;
  }

  String collection() {
    return collection;
  }

  int size() {
    return documents.size();
  }

  @Override
  public int idsNeeded() {
    int missing = 0;
    for (ParsedDocument each : documents) {
      if (each instanceof ParsedDocument.Valid && !IdentityFields.hasId(each.bson())) missing++;
    }
    return missing;
  }

  /** Refuses a document that is malformed or too large. */
  InsertItem prepare(int index, WriteExecution execution) {
    byte[] given = documents.get(index).bson();
    byte[] document =
        IdentityFields.hasId(given)
            ? IdentityFields.withIdFirst(given)
            : IdentityFields.withId(given, new BsonInt64(execution.nextId()));
    documentLimit.check(document);
    return new InsertItem(index, document);
  }

  @Override
  public Acknowledged carryOut(WriteExecution execution) {
    SortedMap<Integer, Refusal> errors = new TreeMap<>();
    List<InsertItem> items = new ArrayList<>();
    for (int index = 0; index < documents.size(); index++) {
      try {
        items.add(prepare(index, execution));
      } catch (Refusal refusal) {
        errors.put(index, refusal);
      }
    }
    errors.putAll(
        execution.rerouting(
            new InsertDelivery(collection, items, execution, WriteCommand.Insert::new)::send));
    items.removeIf(item -> errors.containsKey(item.index()));
    return execution.acknowledge(resultOf(items), errors);
  }

  static WriteResult resultOf(List<InsertItem> stored) {
    return new WriteResult.InsertedDocuments(
        stored.size(),
        new BsonArray(stored.stream().map(item -> IdentityFields.idOf(item.document())).toList()));
  }
}
