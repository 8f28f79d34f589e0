package dev.sheaf.topology.write;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.write.WriteResult.Acknowledged;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Stores a backup's documents as they are, and refuses if any cannot be. Storing them again changes
 * nothing.
 */
record RoutedRestore(CollectionLayout layout, List<byte[]> documents)
    implements WriteRouter.RoutedWrite {
  @Override
  public int idsNeeded() {
    return 0;
  }

  @Override
  public Acknowledged carryOut(WriteExecution execution) {
    if (execution.formatLevel() < FormatLevel.SECOND) throw Refusal.needsUpgrade("A restore");
    List<RoutedInsert.InsertItem> items =
        IntStream.range(0, documents.size())
            .mapToObj(index -> new RoutedInsert.InsertItem(index, documents.get(index)))
            .toList();
    Map<Integer, Refusal> refused =
        execution.rerouting(
            new InsertDelivery(layout.name(), items, execution, WriteCommand.Restore::new)::send);
    if (!refused.isEmpty()) throw refused.values().iterator().next();
    return execution.acknowledge(RoutedInsert.resultOf(items));
  }
}
