package dev.sheaf.topology.write;

import dev.sheaf.engine.gather.QueryEngine;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.layout.Placement;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.command.WriteCommand.Modification;
import dev.sheaf.topology.command.WriteCommand.Modified;
import dev.sheaf.topology.command.WriteCommand.ModifyOne;
import dev.sheaf.topology.command.WriteCommand.Target;
import dev.sheaf.topology.kafka.Deadlines;
import java.util.Optional;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * An update or delete of one document that could be on several shards. It finds a match, and has
 * that shard modify it if it still matches.
 */
public final class Pick implements Write {
  /** The match that was found, if any. */
  public record Choice(@Nullable Placement found) {}

  private final Alteration alteration;
  private final QueryEngine queries;

  Pick(Alteration alteration, QueryEngine queries) {
    this.alteration = alteration;
    this.queries = queries;
  }

  @Override
  public int idsNeeded() {
    return 0;
  }

  @Override
  public BsonDocument carryOut(Errand errand) {
    Modification modification = alteration.stampedBy(errand);
    CollectionLayout layout = alteration.layout();
    Deadline deadline = Deadlines.standard();
    Modified done = Modified.NOTHING;
    while (done.matched() == 0) {
      deadline.check();
      Optional<Placement> seen = queries.candidate(layout.name(), modification.filter(), deadline);
      Placement match = errand.agreeOn(new Choice(seen.orElse(null)), Choice.class).found();
      if (match == null) break;
      Target target = Target.of(layout, match.shard());
      done =
          errand.call(
              match.shard(),
              new ModifyOne(target, modification, match.storedKey()),
              Modified.class);
    }
    return alteration.answerFor(done).append("token", errand.token());
  }
}
