package dev.sheaf.topology.write;

import dev.sheaf.engine.gather.QueryEngine;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.command.WriteCommand.Modification;
import dev.sheaf.topology.command.WriteCommand.Modified;
import java.util.List;
import org.bson.BsonDocument;

/** An update or a delete, which follows its documents wherever they move meanwhile. */
record Alter(Alteration alteration, QueryEngine queries, Deadline wanted) implements Write {
  @Override
  public int idsNeeded() {
    return alteration.idsNeeded();
  }

  @Override
  public BsonDocument carryOut(Errand errand) {
    Modification modification = alteration.stampedBy(errand);
    Sweep sweep = new Sweep(alteration, modification, errand, wanted);
    Modified done =
        errand.rerouting(
            () -> {
              CollectionLayout layout = errand.layout(alteration.collection());
              List<Integer> shards = alteration.route(layout).shards();
              return alteration.multi() || shards.size() == 1
                  ? sweep.over(layout, shards)
                  : Pick.one(layout, modification, queries, errand);
            });
    return alteration.answerFor(done).append("token", errand.token());
  }
}
