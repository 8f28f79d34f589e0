package dev.sheaf.topology.write;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.QueryEngine;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.metadata.FormatLevel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Many writes to one collection. Each shard gets its share in one command, and all shards work at
 * once.
 *
 * <p>That alone could not stop an ordered bulk at its first failure, nor tell which shard has the
 * match of a write that names no shard key. So those are <i>rehearsed</i> first: the shards say
 * what each write would do, and change nothing. Then only the writes up to the first failure are
 * sent, each to its one shard.
 */
final class RoutedBulk implements WriteRouter.RoutedWrite {
  private static final int MAX_ROUND_OPERATIONS = 2_000;
  private static final long MAX_ROUND_BYTES = 1 << 20;

  private final String collection;
  private final boolean ordered;
  private final QueryEngine queries;
  private final Deadline wanted;
  private final List<BulkOperation> all = new ArrayList<>();
  private final Deque<BulkOperation> pending = new ArrayDeque<>();

  /** It shrinks when a rehearsal is cut short, so that the work thrown away stays in proportion. */
  private int roundOperations = MAX_ROUND_OPERATIONS;

  /** What one shard said of one write. */
  private record StepResult(int shard, WriteCommand.Modified done, @Nullable Refusal failure) {
    boolean isTooLarge() {
      return failure != null && failure.code() == ErrorCode.TRANSACTION_TOO_LARGE;
    }
  }

  RoutedBulk(
      String collection,
      WriteRequest.BulkRequest request,
      WriteSetting setting,
      QueryEngine queries,
      Deadline wanted) {
    this.collection = setting.layout(collection).name();
    this.ordered = request.ordered();
    this.queries = queries;
    this.wanted = wanted;
    for (int index = 0; index < request.operations().size(); index++) {
      all.addAll(BulkOperation.of(index, request.operations().get(index), setting));
    }
  }

  @Override
  public int idsNeeded() {
    return all.stream().mapToInt(BulkOperation::idsNeeded).sum();
  }

  @Override
  public WriteResult.Acknowledged carryOut(WriteExecution execution) {
    if (execution.formatLevel() < FormatLevel.SECOND) throw Refusal.needsUpgrade("A bulk");
    all.forEach(operation -> operation.stamp(execution));
    pending.addAll(all);
    try {
      while (execution.rerouting(() -> advance(execution))) wanted.check();
    } catch (Refusal refusal) {
      WriteResult.BulkApplied done = result();
      throw refusal.with(
          new BsonDocument("inserted", new BsonInt64(done.inserted()))
              .append("matched", new BsonInt64(done.matched()))
              .append("modified", new BsonInt64(done.modified()))
              .append("deleted", new BsonInt64(done.deleted()))
              .append("upserted", new BsonInt64(done.upserted())));
    }
    SortedMap<Integer, Refusal> refused = new TreeMap<>();
    all.stream()
        .filter(each -> each.failure != null)
        .limit(ordered ? 1 : all.size())
        .forEach(each -> refused.putIfAbsent(each.index, each.failure));
    return execution.acknowledge(result(), refused);
  }

  /** Stored outcomes go by position, so a retry must leave out the same operations as invalid. */
  @Override
  public Stream<byte[]> premises() {
    return all.stream()
        .filter(operation -> operation.failure != null)
        .map(operation -> new ByteSink().int32(operation.index).toArray());
  }

  /** Takes the next writes a step further, and says whether any were left. */
  private boolean advance(WriteExecution execution) {
    CollectionLayout layout = execution.layout(collection);
    List<BulkOperation> round = nextRound(layout, execution);
    if (round.isEmpty()) return false;
    BulkOperation first = round.get(0);
    if (first.goesAlone || (round.size() == 1 && first.shards.size() > 1)) {
      writeAlone(first, execution);
      return true;
    }
    boolean spreads =
        round.stream()
            .anyMatch(
                each -> each.shards.size() > 1 || (ordered && !each.shards.equals(first.shards)));
    if (spreads) round = rehearsed(round, layout, execution);
    roundOperations =
        Math.min(MAX_ROUND_OPERATIONS, 2 * (spreads ? round.size() + 1 : roundOperations));
    round.stream()
        .filter(each -> each.shards.isEmpty())
        .forEach(each -> each.done = WriteCommand.Modified.NOTHING);
    send(
        round,
        false,
        layout,
        execution,
        (operation, result) -> {
          operation.goesAlone = result.isTooLarge() && operation.update != null;
          if (result.failure() == null) {
            operation.done = result.done();
          } else if (!operation.goesAlone) {
            operation.failure = result.failure();
          }
        });
    return true;
  }

  /** The next writes that have not ended, routed. In an ordered bulk none comes after a failure. */
  private List<BulkOperation> nextRound(CollectionLayout layout, WriteExecution execution) {
    while (!pending.isEmpty()
        && (pending.peek().done != null || (!ordered && pending.peek().failure != null))) {
      pending.remove();
    }
    List<BulkOperation> round = new ArrayList<>();
    long bytes = 0;
    for (BulkOperation operation : pending) {
      if (round.size() == roundOperations || bytes >= MAX_ROUND_BYTES) break;
      if (operation.done != null) continue;
      try {
        if (operation.failure == null) operation.route(layout);
      } catch (Refusal unplaceable) {
        if (execution.isMisled()) throw WriteCommand.Target.outdated();
        operation.failure = unplaceable;
      }
      if (operation.failure != null && !ordered) continue;
      if (operation.failure != null || (operation.goesAlone && !round.isEmpty())) break;
      round.add(operation);
      bytes += operation.bytes();
    }
    return round;
  }

  /**
   * The first of the writes, as far as the rehearsal vouches for them, each with at most one shard.
   */
  private List<BulkOperation> rehearsed(
      List<BulkOperation> round, CollectionLayout layout, WriteExecution execution) {
    Map<BulkOperation, List<StepResult>> results = new HashMap<>();
    send(
        round,
        true,
        layout,
        execution,
        (operation, result) ->
            results.computeIfAbsent(operation, first -> new ArrayList<>(1)).add(result));
    // The fields of the filters that went to several shards. A write that its shard leaves for the
    // next round is asked of them all again, and must not meet what a later write did.
    Set<Optional<Set<FieldPath>>> narrowed = new HashSet<>();
    for (int at = 0; at < round.size(); at++) {
      BulkOperation operation = round.get(at);
      if (narrowed.stream().anyMatch(operation::mayMakeMatchFor)) return round.subList(0, at);
      List<StepResult> answers = results.getOrDefault(operation, List.of());
      if (answers.size() < operation.shards.size()) return round.subList(0, at);
      List<StepResult> concerned =
          answers.stream()
              .filter(
                  each ->
                      answers.size() == 1 || each.failure() != null || each.done().matched() > 0)
              .toList();
      operation.goesAlone =
          operation.update != null
              && (concerned.size() > 1 || concerned.stream().anyMatch(StepResult::isTooLarge));
      if (operation.goesAlone) return round.subList(0, at);
      if (ordered && answers.size() > 1 && !concerned.isEmpty()) {
        narrowed.add(Objects.requireNonNull(operation.update).fieldsRead());
      }
      operation.shards = concerned.stream().map(StepResult::shard).toList();
      if (ordered && concerned.stream().anyMatch(each -> each.failure() != null)) {
        return round.subList(0, at + 1);
      }
    }
    return round;
  }

  private void send(
      List<BulkOperation> round,
      boolean rehearses,
      CollectionLayout layout,
      WriteExecution execution,
      BiConsumer<BulkOperation, StepResult> take) {
    Map<Integer, List<BulkOperation>> byShard = new TreeMap<>();
    round.forEach(
        operation ->
            operation.shards.forEach(
                shard ->
                    byShard.computeIfAbsent(shard, first -> new ArrayList<>()).add(operation)));
    if (byShard.isEmpty()) return;
    Map<Integer, WriteCommand.Bulk> commands = new TreeMap<>();
    byShard.forEach(
        (shard, own) -> {
          WriteCommand.Target target = WriteCommand.Target.of(layout, shard);
          commands.put(
              shard,
              new WriteCommand.Bulk(
                  target,
                  own.stream().map(operation -> operation.stepAt(target)).toList(),
                  ordered,
                  rehearses));
        });
    SortedMap<Integer, Outcome> outcomes = execution.round(commands);
    outcomes.forEach(
        (shard, outcome) -> {
          if (outcome.answer() == null) return;
          WriteCommand.BulkSteps answer = outcome.answerAs(WriteCommand.BulkSteps.class);
          Map<Integer, Refusal> failures =
              answer.failures().stream()
                  .collect(
                      Collectors.toMap(
                          WriteCommand.WriteFailure::index,
                          failure -> Refusal.fromBson(failure.refusal())));
          for (int at = 0; at < answer.steps().size(); at++) {
            take.accept(
                Objects.requireNonNull(byShard.get(shard)).get(at),
                new StepResult(shard, answer.steps().get(at), failures.get(at)));
          }
        });
    outcomes.values().forEach(Outcome::check);
  }

  private void writeAlone(BulkOperation operation, WriteExecution execution) {
    try {
      operation.done =
          new RoutedUpdate(Objects.requireNonNull(operation.update), queries, wanted)
              .modify(operation.modification(), execution);
    } catch (Refusal refusal) {
      if (!Set.of(Refusal.Kind.BAD_REQUEST, Refusal.Kind.CONFLICT, Refusal.Kind.TOO_LARGE)
          .contains(refusal.kind())) {
        throw refusal;
      }
      // A write of many documents keeps the steps that it took before the refusal.
      BsonDocument facts = refusal.members();
      long changed =
          facts
              .getInt64(facts.containsKey("deleted") ? "deleted" : "modified", new BsonInt64(0))
              .getValue();
      operation.partly =
          new WriteCommand.Modified(
              facts.getInt64("matched", new BsonInt64(changed)).getValue(), changed, null, null);
      operation.failure = refusal;
    }
  }

  private WriteResult.BulkApplied result() {
    WriteCommand.Modified updated = WriteCommand.Modified.NOTHING;
    long inserted = 0;
    long deleted = 0;
    BsonArray ids = new BsonArray();
    List<WriteResult.BulkError> errors = new ArrayList<>();
    List<Integer> late = new ArrayList<>();
    for (BulkOperation operation : all) {
      boolean isLate = ordered && !errors.isEmpty();
      Refusal failure = operation.failure;
      if (failure != null && !isLate) {
        errors.add(
            new WriteResult.BulkError(operation.index, failure.codeName(), failure.detail()));
      }
      WriteCommand.Modified done = Objects.requireNonNullElse(operation.done, operation.partly);
      BsonValue id = operation.newId();
      if (id != null) {
        ids.add(new BsonDocument("index", new BsonInt32(operation.index)).append("_id", id));
      }
      if (isLate && (id != null || done.modified() > 0)) late.add(operation.index);
      if (operation.update == null) {
        inserted += id == null ? 0 : 1;
      } else if (operation.update.deletes()) {
        deleted += done.modified();
      } else {
        updated = updated.plus(done);
      }
    }
    return new WriteResult.BulkApplied(
        inserted,
        updated.matched(),
        updated.modified(),
        deleted,
        ids.size() - inserted,
        ids,
        errors,
        Optional.of(late).filter(some -> !some.isEmpty()));
  }
}
