package dev.sheaf.topology.catalog;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.route.ChunkMap;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.definition.Job;
import dev.sheaf.topology.definition.Operation;
import dev.sheaf.topology.definition.Phase;
import dev.sheaf.topology.definition.Transfer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Moves chunks of a group's collections from one shard to another. */
final class MoveWork implements Work {
  private final Registry registry;
  private final PlanRules rules;
  private final Cutover cutover;
  private final int to;

  /** Null for the unsharded collections, whose one chunk moves with the primary shard. */
  private final Job.@Nullable Move asked;

  private MoveWork(Registry registry, PlanRules rules, int to, Job.@Nullable Move asked) {
    this.registry = registry;
    this.rules = rules;
    this.cutover = new Cutover(registry);
    this.to = to;
    this.asked = asked;
  }

  static MoveWork ofChunks(Registry registry, PlanRules rules, Job.Move job) {
    return new MoveWork(registry, rules, job.to(), job);
  }

  static MoveWork ofPrimary(Registry registry, PlanRules rules, Job.MovePrimary job) {
    return new MoveWork(registry, rules, job.to(), null);
  }

  /** A collection that is created while its group moves is empty, and can join in any phase. */
  static CollectionEntry joining(CollectionEntry created, List<CollectionEntry> group) {
    for (CollectionEntry member : group) {
      Transfer transfer = member.transfer();
      if (transfer == null || transfer.move() == null || transfer.phase() == Phase.CLEAN) continue;
      return created.withTransfer(
          Transfer.start(transfer.operation(), created.id(), transfer.move(), false)
              .in(transfer.phase()));
    }
    return created;
  }

  @Override
  public void check() {
    rules.checkRecipient(to);
    if (asked == null) return;
    CollectionEntry entry = PlanRules.sharded(registry.named(asked.collection()));
    ChunkMap chunks = entry.layout().chunks();
    KeyRanges keys = KeyRanges.union(asked.chunks());
    if (chunks.shardsOf(keys).size() != 1
        || !keys.list().stream()
            .allMatch(each -> chunks.isEdge(each.from()) && chunks.isEdge(each.to()))) {
      throw Refusal.conflict(
          "chunks_changed", "The chunks have changed since the move was asked for. Ask again.");
    }
    rules.checkMove(entry, keys, to);
  }

  private String group() {
    return asked == null
        ? CollectionEntry.PRIMARY_GROUP
        : registry.named(asked.collection()).group();
  }

  @Override
  public Claims claims(Operation operation) {
    boolean waits = operation.phase() == Phase.WAITING;
    Claims claims = waits || asked == null ? Claims.moving(group()) : Claims.NONE;
    for (CollectionEntry entry :
        waits ? withBases(registry.membersOf(group())) : registry.transferredBy(operation.id())) {
      claims = claims.and(Claims.moving(entry.group()));
    }
    return claims;
  }

  private List<CollectionEntry> withBases(List<CollectionEntry> members) {
    Set<Integer> ids = idsOf(members);
    return registry.entries().stream()
        .filter(entry -> ids.contains(entry.id()) || feeds(entry, ids))
        .toList();
  }

  private static Set<Integer> idsOf(List<CollectionEntry> entries) {
    return entries.stream().map(CollectionEntry::id).collect(Collectors.toSet());
  }

  private static boolean feeds(CollectionEntry entry, Set<Integer> views) {
    return !Collections.disjoint(entry.views(), views);
  }

  @Override
  public Operation start(Operation operation) {
    List<CollectionEntry> members = registry.membersOf(group());
    if (members.isEmpty()) return operation.in(Phase.COPY, List.of());
    ChunkMap map = members.get(0).layout().chunks();
    List<KeyRange> chunks = asked == null ? List.of(map.chunks().get(0).keys()) : asked.chunks();
    Transfer.Move move = new Transfer.Move(chunks, map.shardOf(chunks.get(0).from(), 0), to);
    if (move.from() == to) return operation.in(Phase.COPY, List.of());
    Set<Integer> ids = idsOf(members);
    List<CollectionEntry> entries = new ArrayList<>();
    for (CollectionEntry entry : withBases(members)) {
      boolean moves = ids.contains(entry.id());
      entries.add(
          entry.withTransfer(
              Transfer.start(
                  operation.id(),
                  moves ? entry.id() : null,
                  moves ? move : null,
                  feeds(entry, ids))));
    }
    return cutover.enter(operation, Phase.COPY, entries);
  }

  @Override
  public Optional<Operation> advance(Operation operation, long time) {
    if (operation.phase() == Phase.CLEAN) {
      registry
          .transferredBy(operation.id())
          .forEach(entry -> registry.publish(entry.withTransfer(null)));
      return Optional.empty();
    }
    return cutover.advance(operation).or(() -> Optional.of(handOver(operation, time)));
  }

  private Operation handOver(Operation operation, long time) {
    if (asked == null) registry.publish(registry.plan().withPrimary(to));
    List<CollectionEntry> entries = new ArrayList<>();
    for (CollectionEntry entry : registry.transferredBy(operation.id())) {
      Transfer.Move move = entry.move();
      if (move != null) registry.keepFormer(entry, time);
      entries.add(
          move == null
              ? entry
              : entry
                  .withChunks(entry.layout().chunks().withOwner(move.keys(), to))
                  .withFloorOf(entry));
    }
    return cutover.enter(operation, Phase.CLEAN, entries);
  }

  @Override
  public Operation undo(Operation operation) {
    return cutover.enter(operation, Phase.CLEAN, registry.transferredBy(operation.id()));
  }
}
