package dev.sheaf.topology.shard.ingest;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.CollectionEntry.Build;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.shard.write.DocumentWriter;
import dev.sheaf.topology.shard.write.IndexConstraints;
import dev.sheaf.topology.statemachine.ResumableWalk;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * Resolves conflicts between a source's records and an index that is being built.
 *
 * <p>A source's record comes only once, so the record wins: if the new index cannot take it, it is
 * stored and the build fails. But once this shard has reported its part of the build as done, the
 * catalog may complete the index before it hears of the failure. Such a record is therefore
 * <i>provisional</i>, and is taken back and rejected if the index is completed after all.
 */
public record ProvisionalRecords(
    MachineState state, Outbox outbox, DocumentWriter edits, Turn turn) {
  /** The stored form of where a provisional record came from, and what it replaced. */
  public record Provisional(
      @BsonProperty("origin") Origin origin,
      @BsonProperty("offset") long offset,
      @BsonProperty("storedKey") byte[] storedKey,
      @BsonProperty("replaced") byte @Nullable [] replaced) {}

  /**
   * Refuses a record that a complete index cannot take. If only indexes that are being built cannot
   * take it, fails those builds.
   */
  void admit(
      CollectionMetadata metadata, Origin origin, long offset, byte[] storedKey, byte[] document) {
    Map<IndexSpec, Refusal> broken = new LinkedHashMap<>();
    for (IndexSpec index : metadata.layout().indexes()) {
      Refusal unfit = refusalOf(metadata, index, storedKey, document);
      if (unfit == null) continue;
      // An instance of the first format level would not take a provisional record back.
      if (metadata.entry().buildOf(index.id()).isEmpty()
          || (isWalked(metadata, index) && !turn.isSecondLevel())) {
        throw unfit;
      }
      broken.put(index, unfit);
    }
    broken.forEach(
        (index, unfit) -> {
          String operation = metadata.entry().buildOf(index.id()).orElseThrow().operation();
          outbox.send(TopicNames.CATALOG, new CatalogCommand.Fail(operation, unfit.toBson()));
          if (isWalked(metadata, index)) {
            noteProvisional(
                metadata, index, new Provisional(origin, offset, storedKey, state.get(storedKey)));
          }
        });
  }

  /** Fails the builds of the indexes that the check refuses, and says whether there were any. */
  static boolean failAny(CollectionMetadata metadata, Outbox outbox, Consumer<IndexSpec> check) {
    boolean failed = false;
    for (Build build : metadata.entry().builds()) {
      try {
        check.accept(metadata.entry().indexOf(build));
      } catch (Refusal unfit) {
        outbox.send(TopicNames.CATALOG, new CatalogCommand.Fail(build.operation(), unfit.toBson()));
        failed = true;
      }
    }
    return failed;
  }

  private void noteProvisional(CollectionMetadata metadata, IndexSpec index, Provisional record) {
    byte[] key =
        new KeyBuilder()
            .bytes(KeyPrefix.PROVISIONAL.key(metadata.id(), index.id()))
            .bytes(record.storedKey())
            .build();
    byte[] replaced = record.replaced();
    Optional<Provisional> earlier = state.read(key, Provisional.class);
    if (earlier.isPresent()
        && replaced != null
        && refusalOf(metadata, index, record.storedKey(), replaced) != null) {
      replaced = earlier.get().replaced();
    }
    state.write(
        key, new Provisional(record.origin(), record.offset(), record.storedKey(), replaced));
  }

  /**
   * Settles the provisional records of the index builds that are ending. Returns false if that
   * needs another turn.
   */
  public boolean conclude(CollectionMetadata old, CollectionEntry now) {
    for (Build build : old.entry().builds()) {
      if (now.builds().contains(build)) continue;
      IndexSpec index = old.entry().indexOf(build);
      boolean isComplete =
          now.layout().indexes().stream().anyMatch(each -> each.id() == index.id());
      KeyRange noted = KeyRange.startingWith(KeyPrefix.PROVISIONAL.key(old.id(), index.id()));
      byte[] next =
          ResumableWalk.over(
              state,
              KeyRanges.of(noted),
              noted.from(),
              turn::shouldPause,
              entry -> {
                if (isComplete) {
                  takeBack(old, index, RecordCodec.decode(entry.value(), Provisional.class));
                }
                state.delete(entry.key());
              });
      if (next != null) return false;
    }
    return true;
  }

  private void takeBack(CollectionMetadata metadata, IndexSpec index, Provisional record) {
    byte[] key = record.storedKey();
    byte[] document = state.get(key);
    Refusal unfit = document == null ? null : refusalOf(metadata, index, key, document);
    if (document == null || unfit == null) return;
    RejectedRecords rejections = new RejectedRecords(state, turn);
    rejections.add(metadata, record.origin(), record.offset(), document, unfit);
    byte[] replaced = record.replaced();
    for (IndexSpec each : metadata.layout().indexes()) {
      Refusal taken = replaced == null ? null : refusalOf(metadata, each, key, replaced);
      if (replaced == null || taken == null) continue;
      // Another document has taken one of the replaced document's unique values meanwhile.
      rejections.add(metadata, record.origin(), record.offset(), replaced, taken);
      replaced = null;
    }
    edits.put(metadata, key, replaced);
  }

  private boolean isWalked(CollectionMetadata metadata, IndexSpec index) {
    return Arrays.equals(
        state.walkOf(metadata.id(), index.id()).upTo(), KeySpace.DOCUMENTS.end(metadata.id()));
  }

  private @Nullable Refusal refusalOf(
      CollectionMetadata metadata, IndexSpec index, byte[] storedKey, byte[] document) {
    try {
      IndexConstraints.check(metadata.layout(), index, state, storedKey, document);
      return null;
    } catch (Refusal unfit) {
      return unfit;
    }
  }
}
