package dev.sheaf.topology.write;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.topology.cluster.Commander;
import dev.sheaf.topology.cluster.Mark;
import dev.sheaf.topology.cluster.Tokens;
import dev.sheaf.topology.command.Command;
import dev.sheaf.topology.command.Outcome;
import dev.sheaf.topology.command.RequestId;
import dev.sheaf.topology.command.WriteCommand;
import dev.sheaf.topology.definition.Records;
import dev.sheaf.topology.kafka.Deadlines;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.function.Supplier;
import org.bson.BsonString;

/** One client's write as it goes out to the shards, in numbered rounds of commands. */
final class Errand {
  private final Commander commander;
  private final Ticket ticket;
  private final Layouts layouts;
  private final OptionalInt home;
  private final Map<Integer, Mark> reached = new HashMap<>();
  private int rounds;
  private int idsTaken;

  /** {@code home} is the shard that keeps the idempotency key, if there is one. */
  Errand(Commander commander, Ticket ticket, Layouts layouts, OptionalInt home) {
    this.layouts = layouts;
    this.commander = commander;
    this.ticket = ticket;
    this.home = home;
  }

  long time() {
    return ticket.time();
  }

  CollectionLayout layout(String collection) {
    return layouts.of(collection);
  }

  /** Runs the work again, with newer layouts and the same ids, whenever a shard refuses its own. */
  <T> T rerouting(Supplier<T> work) {
    int firstId = idsTaken;
    while (true) {
      try {
        return work.get();
      } catch (Refusal refusal) {
        if (!WriteCommand.Target.isOutdated(refusal) && !isMisled()) throw refusal;
      }
      layouts.refresh();
      layouts.adopt(agreeOn(layouts.routings(), Routing.All.class));
      idsTaken = firstId;
    }
  }

  /** Whether what it has refused so far may be down to layouts that have been replaced. */
  boolean isMisled() {
    return rounds == 0 && home.isEmpty() && layouts.areOutdated();
  }

  long nextId() {
    return ticket.ids().id(idsTaken++);
  }

  /** A write may take as long as it needs, but each of its rounds has a deadline. */
  SortedMap<Integer, Outcome> round(Map<Integer, ? extends Command> commands) {
    // With no key there is no retry, and a ticket's outcomes could expire before a long write ends.
    RequestId id =
        home.isEmpty()
            ? RequestId.fresh(System.currentTimeMillis())
            : ticket.request().withPart(rounds);
    rounds++;
    SortedMap<Integer, Outcome> outcomes = commander.call(commands, id, Deadlines.standard());
    outcomes.forEach((shard, outcome) -> reached.put(shard, new Mark(shard, outcome.offset())));
    return outcomes;
  }

  <T> T call(int shard, Command command, Class<T> answer) {
    return requireNonNull(round(Map.of(shard, command)).get(shard)).answerAs(answer);
  }

  /** For a choice that depends on what was read: every retry goes on with the first one made. */
  <T extends Record> T agreeOn(T proposal, Class<T> type) {
    if (home.isEmpty()) return proposal;
    return call(home.getAsInt(), new Command.Agree(Records.encode(proposal)), type);
  }

  BsonString token() {
    return Tokens.of(reached.values());
  }
}
