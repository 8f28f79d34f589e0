package dev.sheaf.topology.machine;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.command.Outcome;
import dev.sheaf.topology.command.WriteCommand;
import dev.sheaf.topology.command.WriteCommand.Failure;
import dev.sheaf.topology.command.WriteCommand.Insert;
import dev.sheaf.topology.command.WriteCommand.Inserted;
import dev.sheaf.topology.command.WriteCommand.Modification;
import dev.sheaf.topology.command.WriteCommand.Modified;
import dev.sheaf.topology.command.WriteCommand.Modify;
import dev.sheaf.topology.command.WriteCommand.ModifyOne;
import dev.sheaf.topology.command.WriteCommand.Step;
import dev.sheaf.topology.command.WriteCommand.Target;
import dev.sheaf.topology.command.WriteCommand.Transact;
import dev.sheaf.topology.command.WriteCommand.Transacted;
import dev.sheaf.topology.definition.Records;
import dev.sheaf.topology.kafka.Topics;
import dev.sheaf.topology.store.Fault;
import dev.sheaf.topology.store.Held;
import dev.sheaf.topology.store.State;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;

/** Applies clients' writes on one shard. A command that is refused changes nothing. */
final class ClientWrites {
  private static final int STEP_DOCUMENTS = 2_000;
  private static final long STEP_BYTES = 8 << 20;
  private static final long TRANSACTION_BYTES = 64 << 20;

  /** An answer is kept in the changelog, as one record. */
  private static final int ANSWER_BYTES = Topics.MAX_RECORD_BYTES / 4 * 3;

  /**
   * A command that outlasted Kafka's transaction would be aborted and tried again for ever. This is
   * processor time, so that a busy machine refuses nothing that an idle one takes.
   */
  private static final long COMMAND_MILLIS = 2_000;

  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private final int shard;
  private final State state;
  private final Edits edits;

  ClientWrites(int shard, State state, Edits edits) {
    this.shard = shard;
    this.state = state;
    this.edits = edits;
  }

  /** Gives the answer in its stored form. */
  byte[] apply(WriteCommand command) {
    Work work = new Work();
    try {
      byte[] answer = Fault.contain(() -> Records.encode(work.carryOut(command)));
      if (answer.length > ANSWER_BYTES) {
        throw Refusal.badRequest(
            "answer_too_large",
            "The write's answer would take over %d MiB. Send it in parts."
                .formatted(ANSWER_BYTES >> 20));
      }
      work.draft.commit(edits);
      return answer;
    } catch (Refusal refusal) {
      if (refusal.kind() != Refusal.Kind.DEADLINE) throw refusal;
      throw Refusal.badRequest(
          "write_too_slow",
          ("The write would hold its shard for more than %d ms at a time. Give it a simpler filter,"
                  + " or an index that fits.")
              .formatted(COMMAND_MILLIS));
    }
  }

  private final class Work {
    private final Draft draft = new Draft(state);
    private final Deadline deadline =
        Deadline.after(COMMAND_MILLIS, THREADS::getCurrentThreadCpuTime);

    Record carryOut(WriteCommand command) {
      if (command instanceof Insert insert) return insertEach(insert);
      if (command instanceof Transact transaction) return transact(transaction.steps());
      if (command instanceof Modify modify) {
        Modifier modifier = modifier(modify.target(), modify.modification());
        return modifier.result(
            modifier.step(
                modify.after(), new SweptKeys(modify.swept()), STEP_DOCUMENTS, STEP_BYTES));
      }
      ModifyOne one = (ModifyOne) command;
      Modifier modifier = modifier(one.target(), one.modification());
      modifier.modifyIfMatches(one.storedKey());
      return modifier.result(null);
    }

    private Inserted insertEach(Insert insert) {
      Held collection = collectionAt(insert.target());
      List<Failure> failures = new ArrayList<>();
      for (int index = 0; index < insert.documents().size(); index++) {
        try {
          insert(collection, insert.documents().get(index));
        } catch (Refusal refusal) {
          failures.add(new Failure(index, refusal.toBson()));
        }
      }
      return new Inserted(failures);
    }

    private void insert(Held collection, byte[] document) {
      byte[] key = collection.layout().place(document).storedKey();
      Constraints.checkNew(collection.layout(), draft.store(), key, document);
      draft.replace(collection, key, null, document);
    }

    private Transacted transact(List<Step> steps) {
      steps.forEach(
          step -> collectionAt(step.target())); // Those refusals are the sender's to act on.
      List<Modified> results = new ArrayList<>();
      for (Step step : steps) {
        try {
          results.add(take(step));
        } catch (Refusal refusal) {
          throw Transact.refusalAt(results.size(), refusal);
        }
      }
      return new Transacted(results);
    }

    private Modified take(Step step) {
      if (step.modification() == null) {
        Held collection = collectionAt(step.target());
        step.documents().forEach(document -> insert(collection, document));
        checkTransactionSize();
        return new Modified(0, 0, null, null);
      }
      Modifier modifier = modifier(step.target(), step.modification());
      byte[] after = null;
      do {
        deadline.check();
        after = modifier.step(after, SweptKeys.NONE, Transact.MAX_DOCUMENTS + 1, TRANSACTION_BYTES);
        checkTransactionSize();
      } while (after != null);
      Modified result = modifier.result(null);
      if (step.expectMatched() != null && step.expectMatched() != result.matched()) {
        throw Refusal.conflict(
            "expectation_failed",
            "It matched %d documents, and expectMatched is %d. Read them again, then retry."
                .formatted(result.matched(), step.expectMatched()));
      }
      return result;
    }

    private void checkTransactionSize() {
      if (draft.documents() > Transact.MAX_DOCUMENTS) throw Transact.tooManyDocuments();
      if (draft.bytes() < TRANSACTION_BYTES) return;
      throw Refusal.badRequest(
          "transaction_too_large",
          "The documents that a transaction changes may take %d MiB, before and after. Split it."
              .formatted(TRANSACTION_BYTES >> 20));
    }

    private Modifier modifier(Target target, Modification modification) {
      return new Modifier(shard, collectionAt(target), draft, modification, deadline);
    }

    private Held collectionAt(Target target) {
      Held held = state.collection(target.collection());
      if (held == null || held.layout().chunks().epochOf(shard) != target.epoch()) {
        throw Target.outdated();
      }
      if (!held.entry().isWritableOn(shard) || edits.backlog().holdsUp(held)) {
        throw Outcome.deferral();
      }
      return held;
    }
  }
}
