package dev.sheaf.topology.log;

import dev.sheaf.topology.metadata.StoredName;
import org.bson.codecs.pojo.annotations.BsonProperty;

/** One entry in the log of a shard or of the catalog. Only commands change their state. */
public sealed interface Command
    permits Command.Tick,
        Command.Barrier,
        Command.Agree,
        Command.Claim,
        CatalogCommand,
        CopyCommand,
        PlanCommand,
        WalkCommand,
        RoundCommand,
        SchemaCommand,
        SequencerCommand,
        SourceCommand,
        WriteCommand {

  /**
   * Triggers a shard's periodic work, such as expiry, and gives a new owner a command to commit.
   * The instance that runs the shard sends it.
   */
  @StoredName("Tick")
  record Tick() implements Command {}

  /** Does nothing. Once a barrier is applied, every command before it has been applied too. */
  @StoredName("Barrier")
  record Barrier() implements Command {}

  /**
   * Answers with the proposal. Outcomes are kept by request id, so every retry gets the first
   * proposal.
   */
  @StoredName("Agree")
  record Agree(@BsonProperty("proposal") byte[] proposal) implements Command {}

  /** Claims an idempotency key. Answers with the key's first proposal, until that expires. */
  @StoredName("Claim")
  record Claim(
      @BsonProperty("key") byte[] key,
      @BsonProperty("expiresAt") long expiresAt,
      @BsonProperty("proposal") byte[] proposal)
      implements Command {}

  /** Whether someone is waiting for its commit. */
  default boolean isAwaited() {
    return !(this instanceof Tick
        || (this instanceof SourceCommand && !(this instanceof SourceCommand.Bequeath))
        || this instanceof RoundCommand.StageCommand);
  }
}
