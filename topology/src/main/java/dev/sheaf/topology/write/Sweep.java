package dev.sheaf.topology.write;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.command.Outcome;
import dev.sheaf.topology.command.WriteCommand.Modification;
import dev.sheaf.topology.command.WriteCommand.Modified;
import dev.sheaf.topology.command.WriteCommand.Modify;
import dev.sheaf.topology.command.WriteCommand.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.bson.BsonDocument;

/** An update or delete that each of its shards carries out alone, a bounded step at a time. */
record Sweep(Alteration alteration) implements Write {
  @Override
  public int idsNeeded() {
    return alteration.idsNeeded();
  }

  @Override
  public BsonDocument carryOut(Errand errand) {
    Modification modification = alteration.stampedBy(errand);
    Map<Integer, Modify> steps = new TreeMap<>();
    for (int shard : alteration.route().shards()) {
      steps.put(shard, new Modify(Target.of(alteration.layout(), shard), modification, null));
    }
    Modified total = Modified.NOTHING;
    while (!steps.isEmpty()) {
      List<Refusal> refusals = new ArrayList<>();
      for (Map.Entry<Integer, Outcome> outcome : errand.round(steps).entrySet()) {
        Target target = requireNonNull(steps.remove(outcome.getKey())).target();
        try {
          Modified step = outcome.getValue().answerAs(Modified.class);
          total = total.plus(step);
          if (total.matched() > 0) modification = modification.stamped(null, modification.time());
          if (step.resumeAfter() == null) continue;
          steps.put(outcome.getKey(), new Modify(target, modification, step.resumeAfter()));
        } catch (Refusal refusal) {
          refusals.add(refusal);
        }
      }
      // With the counts, since what was done before a refusal stays done.
      if (!refusals.isEmpty()) throw refusals.get(0).with(alteration.answerFor(total));
    }
    return alteration.answerFor(total).append("token", errand.token());
  }
}
