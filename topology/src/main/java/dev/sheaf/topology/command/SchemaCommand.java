package dev.sheaf.topology.command;

import dev.sheaf.topology.definition.CollectionEntry;

/** The catalog's decisions, and the steps in which a shard carries out the long ones. */
public sealed interface SchemaCommand extends Command {
  record Define(CollectionEntry collection) implements SchemaCommand {}

  record Drop(int collection) implements SchemaCommand {}

  record PurgeStep(int collection) implements SchemaCommand {}

  record BuildStep(int collection, int index) implements SchemaCommand {}
}
