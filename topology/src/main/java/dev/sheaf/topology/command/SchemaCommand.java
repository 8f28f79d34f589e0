package dev.sheaf.topology.command;

import dev.sheaf.topology.definition.CollectionEntry;

/** The catalog's decisions, and the steps in which a shard carries out the long ones. */
public sealed interface SchemaCommand extends Command {
  record Define(CollectionEntry collection) implements SchemaCommand {}

  /** {@code succeeded} if a reshard has replaced it, so that its source's records are kept. */
  record Drop(int collection, boolean succeeded) implements SchemaCommand {}

  /** To a new shard, which reports once it has come this far. */
  record Enlist(String operation) implements SchemaCommand {}

  record PurgeStep(int collection) implements SchemaCommand {}

  /** Deletes some expired documents, from this entry of the periods' index on. */
  record ExpireStep(int collection, byte[] from) implements SchemaCommand {}

  /** Tries some of a view's withheld rows again, from this key on. */
  record ReadmitStep(int collection, byte[] from) implements SchemaCommand {}

  record BuildStep(int collection, int index) implements SchemaCommand {}
}
