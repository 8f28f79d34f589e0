package dev.sheaf.api.service;

import static dev.sheaf.api.access.Role.ADMIN;
import static dev.sheaf.api.access.Role.READ;

import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.service.AdminRequests.IndexChangeRequest;
import dev.sheaf.api.service.AdminRequests.SyncRequest;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.Node;
import dev.sheaf.topology.admin.CollectionAdmin.CollectionDescription;
import dev.sheaf.topology.changes.ChangeQuery;
import dev.sheaf.topology.changes.Subscription;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.source.Rejections;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Collections, with their sources, changes and indexes. A method that starts long work gives its
 * operation's id.
 */
public final class CollectionService {
  /** {@code isNew} is false if the collection already existed, with all that was asked for. */
  public record CreatedCollection(boolean isNew, CollectionDescription description) {}

  private final Node node;

  CollectionService(Node node) {
    this.node = node;
  }

  public List<CollectionDescription> list(Caller caller) {
    CollectionScope scope = caller.require(READ);
    return node.collections().list().stream().filter(each -> scope.reaches(each.name())).toList();
  }

  public CreatedCollection create(Caller caller, String name, BsonDocument definition) {
    caller.require(ADMIN, name);
    checkInputs(caller, definition);
    boolean isNew = node.collections().create(name, definition);
    return new CreatedCollection(isNew, node.collections().describe(name));
  }

  /**
   * Makes an unsharded collection for its first write, unless one of that name exists. A writer
   * may, as with {@code $out}.
   */
  public void ensure(Caller caller, String name) {
    caller.require(Role.WRITE, name);
    node.collections().create(name, new BsonDocument());
  }

  /** The definition, without asking any shard. Empty if there is no such collection. */
  public Optional<BsonDocument> definition(Caller caller, String name) {
    caller.require(READ, name);
    return node.collections().find(name).map(CollectionEntry::definition);
  }

  /** For a stream that was opened by an earlier request. */
  public void requireReadable(Caller caller, String name) {
    caller.require(READ, name);
  }

  public CollectionDescription describe(Caller caller, String name) {
    caller.require(READ, name);
    return node.collections().describe(name);
  }

  /**
   * Changes the given fields of the definition. Like a rewind, it waits for any operation that is
   * working on the collection.
   */
  public CollectionDescription patch(Caller caller, String name, BsonDocument changes) {
    caller.require(ADMIN, name);
    checkInputs(caller, changes);
    node.sourceAdmin().patch(name, changes, caller.presence());
    return node.collections().describe(name);
  }

  public CollectionDescription rewind(Caller caller, String name, BsonValue to) {
    caller.require(ADMIN, name);
    node.sourceAdmin().rewind(name, to, caller.presence());
    return node.collections().describe(name);
  }

  public CollectionDescription rename(Caller caller, String name, String to, boolean replaces) {
    caller.require(ADMIN, name);
    caller.require(ADMIN, to);
    withinReach(
        caller,
        () ->
            node.collections()
                .rename(
                    new CatalogCommand.RenameCollection(name, to, replaces, false),
                    Deadlines.standard()));
    return node.collections().describe(to);
  }

  /**
   * A limited key must not get at other collections' documents through a view of them, or through
   * their topics.
   */
  void checkInputs(Caller caller, BsonDocument definition) {
    if (definition.get("view") instanceof BsonDocument view
        && view.get("of") instanceof BsonString base) {
      caller.require(ADMIN, base.getValue());
    }
    if (definition.get("source") instanceof BsonDocument source
        && source.get("topic") instanceof BsonString topic) {
      checkTopic(caller, topic.getValue());
    }
  }

  void checkTopic(Caller caller, String topic) {
    CollectionScope scope = caller.require(ADMIN);
    if (scope.isAll()) return;
    if (!fedByTopic().getOrDefault(topic, List.of()).stream().allMatch(scope::reaches)) {
      throw Caller.outOfReach("a collection that this topic feeds");
    }
  }

  /** The names of the collections that each topic feeds. */
  Map<String, List<String>> fedByTopic() {
    Map<String, List<String>> fed = new HashMap<>();
    for (CollectionDescription each : node.collections().list()) {
      if (each.definition().get("source") instanceof BsonDocument source) {
        fed.computeIfAbsent(source.getString("topic").getValue(), first -> new ArrayList<>())
            .add(each.name());
      }
    }
    return fed;
  }

  public void drop(Caller caller, String name) {
    caller.require(ADMIN, name);
    withinReach(caller, () -> node.collections().drop(name));
  }

  /** A limited key is not told the names of views that it may not reach. */
  private static void withinReach(Caller caller, Runnable removal) {
    try {
      removal.run();
    } catch (Refusal refusal) {
      if (refusal.code() != ErrorCode.COLLECTION_HAS_VIEWS || caller.require(ADMIN).isAll()) {
        throw refusal;
      }
      throw refusal.withDetail(
          "The collection has views. Drop them first, or have someone do so whose key reaches them.");
    }
  }

  /** Waits until what its source or its base holds can be queried, and gives a token for that. */
  public String sync(Caller caller, String name, SyncRequest request) {
    caller.require(READ, name);
    Deadline deadline = Deadlines.in(request.timeoutMs().orElse(Deadline.DEFAULT_MILLIS));
    caller.started(deadline);
    return node.collections()
        .sync(name, request.offsets(), request.acceptSkipped().orElse(0L), deadline);
  }

  public Rejections.RejectionList rejected(Caller caller, String name) {
    caller.require(READ, name);
    return node.sourceAdmin().rejected(name).list();
  }

  public String retryRejected(Caller caller, String name) {
    caller.require(ADMIN, name);
    return node.sourceAdmin().retry(name);
  }

  /** Gives how many there were. */
  public long forgetRejected(Caller caller, String name) {
    caller.require(ADMIN, name);
    Rejections rejected = node.sourceAdmin().rejected(name);
    rejected.forget(null);
    return rejected.total();
  }

  /** Follows its changes. */
  public Subscription subscribe(Caller caller, String name, ChangeQuery query) {
    caller.require(READ, name);
    return node.changes().subscribe(name, query);
  }

  /** A ranged key without split points gets some from a sample of the documents. */
  public String reshard(Caller caller, String name, BsonDocument definition) {
    caller.require(ADMIN, name);
    return node.operations()
        .reshard(name, node.placement().advisor().withSplitPoints(name, definition));
  }

  public List<IndexSpec> indexes(Caller caller, String name) {
    caller.require(READ, name);
    return node.indexes().list(name);
  }

  public String buildIndex(Caller caller, String name, BsonDocument definition) {
    caller.require(ADMIN, name);
    return node.indexes().build(name, definition);
  }

  public IndexSpec changeIndex(
      Caller caller, String name, String index, IndexChangeRequest request) {
    caller.require(ADMIN, name);
    return node.indexes().change(name, index, request.hidden(), request.expireAfterSeconds());
  }

  public void dropIndex(Caller caller, String name, String index) {
    caller.require(ADMIN, name);
    node.indexes().drop(name, index);
  }
}
