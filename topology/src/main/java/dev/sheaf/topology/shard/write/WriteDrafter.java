package dev.sheaf.topology.shard.write;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.topology.log.CommandProgress;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.log.WriteCommand.Insert;
import dev.sheaf.topology.log.WriteCommand.Inserted;
import dev.sheaf.topology.log.WriteCommand.Modification;
import dev.sheaf.topology.log.WriteCommand.Modified;
import dev.sheaf.topology.log.WriteCommand.Modify;
import dev.sheaf.topology.log.WriteCommand.ModifyOne;
import dev.sheaf.topology.log.WriteCommand.Step;
import dev.sheaf.topology.log.WriteCommand.Target;
import dev.sheaf.topology.log.WriteCommand.Transact;
import dev.sheaf.topology.log.WriteCommand.Transacted;
import dev.sheaf.topology.log.WriteCommand.WriteFailure;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.CommandFault;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Works out what a client's command would change, one turn's worth at a time. It only reads the
 * store, so any one thread at a time may run it.
 */
final class WriteDrafter {
  private static final int TURN_DOCUMENTS = 2_000;
  private static final long TURN_BYTES = 8 << 20;
  private static final long TRANSACTION_BYTES = 64 << 20;

  /** A transaction is applied in one turn, and each index entry is a write of its own. */
  private static final int TRANSACTION_ENTRIES = 200_000;

  /**
   * An update gets one more turn for each this many bytes of its request, before its sender must
   * send it again. So sending and parsing a long {@code $in} stays a fixed share of the work.
   */
  private static final int BYTES_PER_TURN = 128 << 10;

  /**
   * {@code limitMillis} is the time limit for each turn. A turn that exceeds it is refused as past
   * its deadline.
   */
  record Bounds(
      LongSupplier nanoClock,
      long limitMillis,
      long turnNanos,
      boolean mayPause,
      boolean mayBeRepeating) {}

  /**
   * {@code result} is the command's answer, or its {@link CommandProgress} if it needs another
   * turn.
   */
  record Drafted(WriteDraft draft, Record result, boolean isRepeatable) {}

  private final int shard;
  private final Map<Integer, CollectionMetadata> collections;
  private final WriteCommand command;
  private final int turns;
  private final Bounds bounds;
  private final Deadline deadline;
  private long startedAt;

  private boolean wasCutShort;
  private @Nullable UpdateDrafter prepared;

  WriteDrafter(
      int shard,
      Map<Integer, CollectionMetadata> collections,
      WriteCommand command,
      int bytes,
      Bounds bounds) {
    this.shard = shard;
    this.collections = collections;
    this.command = command;
    this.turns = bounds.mayPause() ? 1 + bytes / BYTES_PER_TURN : 1;
    this.bounds = bounds;
    this.startedAt = bounds.nanoClock().getAsLong();
    this.deadline = Deadline.after(bounds.limitMillis(), this::elapsed);
  }

  Drafted draft(KeyValues store, CommandProgress from) {
    startedAt = bounds.nanoClock().getAsLong();
    WriteDraft draft = new WriteDraft(store);
    Record result = CommandFault.contain(() -> carryOut(draft, from));
    // How far a view lags depends on the clock, and can defer a write to its base.
    boolean isFollowed =
        command.targets().stream().anyMatch(target -> collectionAt(target).entry().isFollowed());
    return new Drafted(
        draft, result, !wasCutShort && isShort() && !isFollowed && !command.mayVary());
  }

  /**
   * A search by anything but {@code _id} may take another plan on another copy, and end its step
   * elsewhere.
   */
  private boolean isShort() {
    return !(command instanceof Modify) || (prepared != null && prepared.isById());
  }

  /**
   * Whether to end the command early for lack of time. A write that was acknowledged whole must be
   * repeated whole.
   */
  private boolean cutsShort(boolean isTimeUp) {
    if (bounds.mayBeRepeating() && isShort()) return false;
    wasCutShort |= isTimeUp;
    return isTimeUp;
  }

  void cancel() {
    deadline.cancel();
  }

  private long elapsed() {
    return bounds.nanoClock().getAsLong() - startedAt;
  }

  private Record carryOut(WriteDraft draft, CommandProgress from) {
    if (command instanceof Insert insert) {
      return storeEach(
          insert.documents(), from, each -> insert(collectionAt(insert.target()), each, draft));
    }
    if (command instanceof WriteCommand.Restore restore) {
      return storeEach(
          restore.documents(), from, each -> draft.restore(collectionAt(restore.target()), each));
    }
    if (command instanceof Transact transaction) return transact(transaction.steps(), draft);
    if (command instanceof Modify modify) return modifySome(modify, draft, from);
    if (command instanceof WriteCommand.Bulk bulk) return takeEach(bulk, draft);
    if (command instanceof WriteCommand.FindAndModify find) {
      return modifier(find.target(), find.modification(), VisitedKeys.NONE)
          .findAndModify(draft, find);
    }
    ModifyOne one = (ModifyOne) command;
    return modifier(one.target(), one.modification(), VisitedKeys.NONE)
        .modifyIfMatches(draft, one.storedKey());
  }

  private Record storeEach(List<byte[]> documents, CommandProgress from, Consumer<byte[]> store) {
    List<WriteFailure> failures = new ArrayList<>(from.failures());
    for (int index = from.items(); index < documents.size(); index++) {
      if (index > from.items() && bounds.mayPause() && elapsed() >= bounds.turnNanos()) {
        return new CommandProgress(index, failures, null);
      }
      try {
        store.accept(documents.get(index));
      } catch (Refusal refusal) {
        failures.add(new WriteFailure(index, refusal.toBson()));
      }
    }
    return new Inserted(failures);
  }

  private static void insert(CollectionMetadata collection, byte[] document, WriteDraft draft) {
    byte[] key = collection.layout().place(document).storedKey();
    IndexConstraints.checkNew(collection.layout(), draft.store(), key, document);
    draft.replace(collection, key, null, document);
  }

  private Record modifySome(Modify modify, WriteDraft draft, CommandProgress from) {
    if (prepared == null) {
      prepared = modifier(modify.target(), modify.modification(), new VisitedKeys(modify.swept()));
    }
    Modified before =
        from.modified() == null ? new Modified(0, 0, null, modify.after()) : from.modified();
    Stopwatch work = new Stopwatch();
    try {
      // The search gets only a third of the turn, since matches that the turn does not get to must
      // be found again.
      Modified done =
          prepared.step(
              draft,
              before,
              TURN_DOCUMENTS,
              () -> cutsShort(work.hasRun(bounds.turnNanos() / 3)),
              () -> cutsShort(work.hasRun(bounds.turnNanos())) || draft.bytes() >= TURN_BYTES);
      int turn = from.items() + 1;
      return done.resumeAfter() == null || turn >= turns
          ? done
          : new CommandProgress(turn, List.of(), done);
    } catch (Refusal refusal) {
      if (from.modified() == null) throw refusal;
      // Answer with the earlier turns' counts, which the sender must learn. Its next command meets
      // the refusal again.
      draft.clear();
      return before;
    }
  }

  /** Starts at its first reading, so that a turn gets its full time however long planning took. */
  private final class Stopwatch {
    private long start = -1;

    boolean hasRun(long nanos) {
      long now = elapsed();
      if (start < 0) start = now;
      return now - start >= nanos;
    }
  }

  private Transacted transact(List<Step> steps, WriteDraft draft) {
    List<Modified> results = new ArrayList<>();
    for (Step step : steps) {
      try {
        results.add(take(step, draft));
      } catch (Refusal refusal) {
        throw Transact.refusalAt(results.size(), refusal);
      }
    }
    return new Transacted(results);
  }

  private Record takeEach(WriteCommand.Bulk bulk, WriteDraft draft) {
    List<Modified> results = new ArrayList<>();
    List<WriteFailure> failures = new ArrayList<>();
    for (Step step : bulk.steps()) {
      WriteDraft own = draft.nested();
      try {
        results.add(take(step, own));
        draft.addAll(own);
      } catch (Refusal refusal) {
        if (refusal.kind() == Refusal.Kind.DEADLINE) throw refusal;
        failures.add(new WriteFailure(results.size(), refusal.toBson()));
        results.add(Modified.NOTHING);
        // The router takes a step that is too large by itself, before those that follow it.
        if (bulk.stopsAtFailure() || refusal.code() == ErrorCode.TRANSACTION_TOO_LARGE) break;
      }
      if (draft.documents() >= TURN_DOCUMENTS
          || draft.bytes() >= TURN_BYTES
          || draft.entries() >= TRANSACTION_ENTRIES
          || cutsShort(2 * deadline.remainingMillis() < bounds.limitMillis())) {
        break;
      }
    }
    if (bulk.rehearses()) draft.clear();
    return new WriteCommand.BulkSteps(results, failures);
  }

  private Modified take(Step step, WriteDraft draft) {
    if (step.modification() == null) {
      for (byte[] document : step.documents()) {
        deadline.check();
        insert(collectionAt(step.target()), document, draft);
        checkTransactionSize(draft);
      }
      return Modified.NOTHING;
    }
    UpdateDrafter modifier = modifier(step.target(), step.modification(), VisitedKeys.NONE);
    Modified result = Modified.NOTHING;
    do {
      deadline.check();
      result =
          modifier.step(
              draft, result, Transact.MAX_DOCUMENTS + 1, deadline::passed, () -> isTooLarge(draft));
      checkTransactionSize(draft);
    } while (result.resumeAfter() != null);
    if (step.expectMatched() != null && step.expectMatched() != result.matched()) {
      throw new Refusal(
          ErrorCode.EXPECTATION_FAILED,
          "It matched %d documents, and expectMatched is %d. Read them again, then retry."
              .formatted(result.matched(), step.expectMatched()));
    }
    return result;
  }

  private static void checkTransactionSize(WriteDraft draft) {
    if (draft.documents() > Transact.MAX_DOCUMENTS) throw Transact.tooManyDocuments();
    if (!isTooLarge(draft)) return;
    throw new Refusal(
        ErrorCode.TRANSACTION_TOO_LARGE,
        "The documents that a transaction changes may take %d MiB, before and after, and it may add or remove %d index entries. Split it."
            .formatted(TRANSACTION_BYTES >> 20, TRANSACTION_ENTRIES));
  }

  private static boolean isTooLarge(WriteDraft draft) {
    return draft.bytes() >= TRANSACTION_BYTES || draft.entries() > TRANSACTION_ENTRIES;
  }

  private UpdateDrafter modifier(Target target, Modification modification, VisitedKeys swept) {
    return new UpdateDrafter(shard, collectionAt(target), modification, swept, deadline);
  }

  private CollectionMetadata collectionAt(Target target) {
    return requireNonNull(collections.get(target.collection()));
  }
}
