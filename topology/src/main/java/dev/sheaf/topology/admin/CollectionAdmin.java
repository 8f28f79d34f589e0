package dev.sheaf.topology.admin;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.cluster.ConsistencyTokens;
import dev.sheaf.topology.cluster.LogPosition;
import dev.sheaf.topology.kafka.Backoff;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.CatalogCommand.CreateCollection;
import dev.sheaf.topology.log.CatalogCommand.Created;
import dev.sheaf.topology.log.CatalogCommand.DropCollection;
import dev.sheaf.topology.metadata.CollectionDefinitions;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.metadata.SourceStart;
import dev.sheaf.topology.metadata.ViewSpec;
import dev.sheaf.topology.source.SourceStarts;
import dev.sheaf.topology.source.SourceStatus;
import dev.sheaf.topology.store.CollectionMetadata;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.bson.BsonDocument;

/** Creates, describes, lists, syncs and drops collections. */
public final class CollectionAdmin {
  static final int MAX_DEFINITION_BYTES = 1 << 20;
  private static final long FILLING_LOOK_MILLIS = 250;

  private final CatalogClient catalogClient;
  private final SourceStarts starts;
  private final SourceStatus sources;
  private final ViewAdmin views;

  public CollectionAdmin(
      CatalogClient catalogClient, SourceStarts starts, SourceStatus sources, ViewAdmin views) {
    this.views = views;
    this.catalogClient = catalogClient;
    this.starts = starts;
    this.sources = sources;
  }

  /** False if it exists, with all that is asked for. */
  public boolean create(String name, BsonDocument definition) {
    CatalogClient.checkSize("a collection", definition, MAX_DEFINITION_BYTES);
    SourceSpec source = draft(name, definition).source();
    if (source != null) starts.check(source);
    SourceStart start =
        source == null || !starts.settings().isSecondLevel()
            ? null
            : starts.of(source.topic(), source.startAt());
    CreateCollection command =
        new CreateCollection(name, definition, UUID.randomUUID().toString(), start);
    return catalogClient
        .catalog()
        .decide(command, Deadlines.standard())
        .answerAs(Created.class)
        .isNew();
  }

  /** With the health of its source or view. */
  public CollectionDescription describe(String name) {
    CollectionEntry entry = catalogClient.catalog().current(name, Deadlines.standard()).entry();
    return new CollectionDescription(
        name,
        entry.definition(),
        entry.source() == null ? Optional.empty() : Optional.of(sources.status(entry)),
        entry.view() == null ? Optional.empty() : Optional.of(views.status(entry)));
  }

  /** Only the definitions, so that no shard is asked. */
  public List<CollectionDescription> list() {
    return catalogClient.catalog().all(Deadlines.standard()).stream()
        .map(CollectionMetadata::entry)
        .map(
            entry ->
                new CollectionDescription(
                    entry.name(), entry.definition(), Optional.empty(), Optional.empty()))
        .toList();
  }

  /**
   * Waits until what the collection's source holds can be queried. For a view it waits for the
   * base's source, and then for the view.
   *
   * @param offsets the last offset to wait for in each partition, if not the topic's end
   * @param acceptSkipped how many offsets the caller knows to be gone before they were read
   * @return a token that lets a read from a standby wait for the same
   */
  public String sync(
      String name, Optional<BsonDocument> offsets, long acceptSkipped, Deadline deadline) {
    CollectionMetadata collection = catalogClient.catalog().current(name, deadline);
    ViewSpec view = collection.entry().view();
    CollectionMetadata base =
        view == null ? collection : catalogClient.catalog().cached(view.of(), deadline);
    List<LogPosition> ends = sources.sync(base.entry(), offsets, acceptSkipped, deadline);
    return ConsistencyTokens.of(view == null ? ends : views.follow(collection, base, deadline));
  }

  public void drop(String name) {
    catalogClient.enact(new DropCollection(name));
  }

  public Optional<CollectionEntry> find(String name) {
    return Optional.ofNullable(
            catalogClient.catalog().latest(Deadlines.standard()).collections().get(name))
        .map(CollectionMetadata::entry);
  }

  /** What {@link #create} would make, or its refusal. */
  public CollectionEntry draft(String name, BsonDocument definition) {
    return CollectionDefinitions.define(0, name, definition, catalogClient.plan());
  }

  /**
   * Renames a collection in one step, once no operation is working on it or on the one that it
   * replaces.
   */
  public void rename(CatalogCommand.RenameCollection command, Deadline deadline) {
    catalogClient.requireSecondLevel("Renaming");
    for (Backoff backoff = new Backoff(); ; ) {
      try {
        catalogClient.enact(command);
        return;
      } catch (Refusal refusal) {
        if (refusal.code() != ErrorCode.CHUNKS_MOVING || !backoff.within(deadline)) throw refusal;
      }
    }
  }

  /**
   * Whether the collection, or the base of this view, is still taking in the backlog with which its
   * source began.
   */
  public boolean isFilling(String name) {
    if (!isFilling(catalogClient.catalog().known(), name)) return false;
    try {
      // A sync through another instance may have just seen the backlog end.
      return isFilling(catalogClient.catalog().latest(Deadlines.in(FILLING_LOOK_MILLIS)), name);
    } catch (Refusal unanswered) {
      return true;
    }
  }

  private static boolean isFilling(CatalogFollower.CatalogSnapshot catalog, String name) {
    CollectionMetadata collection = catalog.collections().get(name);
    if (collection == null) return false;
    ViewSpec view = collection.entry().view();
    return view == null
        ? !collection.entry().reading().backlog().isEmpty()
        : isFilling(catalog, view.of());
  }

  /**
   * A collection as clients see it.
   *
   * @param definition with its defaults filled in, in the form that creates a collection
   */
  public record CollectionDescription(
      String name,
      BsonDocument definition,
      Optional<SourceStatus.SourceHealth> source,
      Optional<ViewAdmin.ViewHealth> view) {}
}
