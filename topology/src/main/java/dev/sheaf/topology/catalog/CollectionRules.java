package dev.sheaf.topology.catalog;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.view.EvaluatorVersion;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.CatalogCommand.CreateCollection;
import dev.sheaf.topology.log.CatalogCommand.DropIndex;
import dev.sheaf.topology.log.CatalogCommand.HideIndex;
import dev.sheaf.topology.metadata.CollectionDefinitions;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.OperationPhase;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.ViewSpec;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Creates and drops collections, and changes their indexes, whatever operations are under way. */
record CollectionRules(CatalogState catalogState, OperationQueue operations) {
  /** Each write to a base is sent on to all of them. */
  private static final int MAX_VIEWS = 16;

  /** False if it exists, with all that is asked for. */
  boolean create(CreateCollection command) {
    CollectionEntry asked = catalogState.draft(command.name(), command.definition());
    Optional<CollectionEntry> existing = catalogState.find(command.name());
    if (existing.isPresent()) {
      checkHas(existing.get(), asked, command.definition());
      return false;
    }
    if (asked.source() != null) asked.source().checkCreatable();
    catalogState.checkRoom(RecordCodec.encode(asked).length, catalogState.plan().shards());
    ViewSpec view = asked.view();
    if (view != null) checkBase(catalogState.named(view.of()));
    add(
        command.start() == null ? asked : asked.with(asked.flows().startedAt(command.start())),
        command.fill());
    return true;
  }

  private void add(CollectionEntry drafted, String fill) {
    ViewSpec view = drafted.view();
    CollectionEntry entry =
        view != null && catalogState.plan().level() >= FormatLevel.SECOND
            ? drafted.withView(view.builtWith(view.versionUnder(EvaluatorVersion.current())))
            : drafted;
    catalogState.add(ChunkMoveProcedure.joining(entry, catalogState.membersOf(entry.group())));
    if (view != null) operations.submit(fill, new Job.Fill(entry.name()));
  }

  void distrust(int id) {
    catalogState
        .findView(id)
        .ifPresent(
            entry ->
                catalogState.note(
                    entry.withView(requireNonNull(entry.view()).builtWith(ViewSpec.DISTRUSTED))));
  }

  /** Under a new id, so that no row that is still on its way to the old one can reach it. */
  void refill(CatalogCommand.RefillView command) {
    CollectionEntry old = catalogState.findView(command.view()).orElse(null);
    if (old == null || !old.isIdle()) return;
    operations.checkRoom();
    CollectionEntry fresh = catalogState.draft(old.name(), old.definition()).withZones(old.zones());
    if (catalogState.membersOf(fresh.group()).isEmpty()) {
      fresh = fresh.withChunks(old.layout().chunks());
    }
    drop(old.name());
    add(fresh, command.fill());
  }

  private static void checkHas(
      CollectionEntry existing, CollectionEntry asked, BsonDocument request) {
    List<String> lacking = CollectionDefinitions.lacking(existing, asked, request);
    if (lacking.isEmpty()) return;
    throw new Refusal(
        ErrorCode.COLLECTION_DIFFERS,
        "The collection '%s' exists with another %s. Change it, drop it or choose another name."
            .formatted(existing.name(), String.join(" and ", lacking)));
  }

  private void checkBase(CollectionEntry base) {
    if (base.view() != null) {
      throw new Refusal(
          ErrorCode.INVALID_VIEW,
          "'%s' is a view itself. Make this a view of its base, with the stages of both."
              .formatted(base.name()));
    }
    if (viewsOf(base).size() >= MAX_VIEWS) {
      throw new Refusal(
          ErrorCode.TOO_MANY_VIEWS,
          "A collection can have %d views at most. Drop one first.".formatted(MAX_VIEWS));
    }
    operations.checkRoom();
  }

  private List<String> viewsOf(CollectionEntry base) {
    return catalogState.entries().stream()
        .filter(entry -> entry.view() != null && entry.view().of().equals(base.name()))
        .map(CollectionEntry::name)
        .toList();
  }

  void drop(String name) {
    CollectionEntry entry = catalogState.named(name);
    List<String> views = viewsOf(entry);
    if (!views.isEmpty()) {
      throw new Refusal(
          ErrorCode.COLLECTION_HAS_VIEWS,
          "The collection '%s' has the views %s. Drop them first.".formatted(name, views));
    }
    operations.cancelAll(operation -> isOnlyFor(operation, entry), "its collection was dropped");
    operations.forget(entry.id());
    for (CollectionEntry base : catalogState.entries()) {
      if (!base.views().contains(entry.id())) continue;
      catalogState.publish(
          base.withViews(base.views().stream().filter(id -> id != entry.id()).toList()));
    }
    catalogState.remove(entry, false);
  }

  void rename(CatalogCommand.RenameCollection command) {
    String to = command.to();
    CollectionDefinitions.checkName(to);
    CollectionEntry entry = catalogState.named(command.name());
    Optional<CollectionEntry> target = catalogState.find(to);
    if (target.isPresent() && (!command.replaces() || to.equals(entry.name()))) {
      throw new Refusal(
          ErrorCode.COLLECTION_EXISTS,
          "There is a collection '%s' already. Choose another name, or add \"replace\": true to drop that one."
              .formatted(to));
    }
    List<CollectionEntry> views = viewsOf(entry).stream().map(catalogState::named).toList();
    // An operation that has started goes by the names that it was given.
    if (Stream.of(Stream.of(entry), target.stream(), views.stream())
        .flatMap(some -> some)
        .anyMatch(each -> !each.isIdle())) {
      throw new Refusal(
          ErrorCode.CHUNKS_MOVING,
          "An operation is working on '%s' or '%s'. Try again when that has ended."
              .formatted(entry.name(), to));
    }
    if (target.isPresent()) {
      // The balancer may have split either.
      if (command.onlyIfAlike()
          && (!target.get().zones().isEmpty()
              || !List.of("splitPoints")
                  .containsAll(CollectionDefinitions.differences(target.get(), entry)))) {
        throw new Refusal(
            ErrorCode.COLLECTION_DIFFERS,
            "The definition of '%s' changed meanwhile, so it was not replaced. Try again."
                .formatted(to));
      }
      drop(to);
    }
    operations.cancelAll(operation -> isOnlyFor(operation, entry), "its collection was renamed");
    CollectionEntry current = catalogState.entry(entry.id());
    catalogState.publish(current.withLayout(current.layout().withName(to)));
    for (String name : viewsOf(entry)) {
      CollectionEntry view = catalogState.named(name);
      catalogState.publish(view.withView(requireNonNull(view.view()).following(to)));
    }
  }

  /** A move that has started is the whole group's, and goes on while that has other members. */
  private boolean isOnlyFor(Operation operation, CollectionEntry entry) {
    boolean isMove =
        operation.job() instanceof Job.Move || operation.job() instanceof Job.MovePrimary;
    if (!isMove || operation.phase() == OperationPhase.WAITING) {
      return operation.job().summary().collection().equals(Optional.of(entry.name()));
    }
    return entry.isTransferredBy(operation.id())
        && catalogState.transferredBy(operation.id()).stream()
            .noneMatch(other -> other.move() != null && other.id() != entry.id());
  }

  void hideIndex(HideIndex command) {
    changeIndex(
        command.collection(),
        command.index(),
        layout -> layout.withHidden(command.index(), command.hidden()));
  }

  void changeExpiry(CatalogCommand.ChangeExpiry command) {
    changeIndex(
        command.collection(),
        command.index(),
        layout -> layout.withExpiry(command.index(), command.seconds()));
  }

  void dropIndex(DropIndex command) {
    CollectionEntry entry = catalogState.named(command.collection());
    Optional<CollectionEntry.Build> build =
        entry.buildOf(entry.layout().index(command.index()).id());
    if (build.isPresent()) {
      operations.cancelAll(
          each -> each.id().equals(build.get().operation()), "its index was dropped");
    } else {
      checkNotKeptUnique(entry, entry.layout().index(command.index()));
      changeIndex(
          command.collection(), command.index(), layout -> layout.withoutIndex(command.index()));
    }
  }

  /** The copy checks nothing, so the old collection must go on doing that for its successor. */
  private void checkNotKeptUnique(CollectionEntry entry, IndexSpec index) {
    for (CollectionEntry other : catalogState.entries()) {
      if (index.unique()
          && other.isSuccessor()
          && other.lineage() == entry.lineage()
          && other.layout().key().pattern().equals(index.key())) {
        throw new Refusal(
                ErrorCode.INDEX_REQUIRED,
                "A reshard is making the index '%s' the shard key's own. Cancel that first."
                    .formatted(index.name()))
            .as(Refusal.Kind.CONFLICT);
      }
    }
  }

  /** In its successor too, unless the index is the new shard key's own. */
  private void changeIndex(
      String collection, String index, UnaryOperator<CollectionLayout> change) {
    CollectionEntry entry = catalogState.named(collection);
    catalogState.publish(entry.withLayout(change.apply(entry.layout())));
    for (CollectionEntry other : catalogState.entries()) {
      if (other.isSuccessor()
          && other.lineage() == entry.lineage()
          && other.layout().indexes().stream()
              .anyMatch(each -> each.name().equals(index) && !each.builtIn())) {
        catalogState.publish(other.withLayout(change.apply(other.layout())));
      }
    }
  }
}
