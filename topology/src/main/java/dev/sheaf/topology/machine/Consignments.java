package dev.sheaf.topology.machine;

import dev.sheaf.topology.command.Batches;
import dev.sheaf.topology.command.CopyCommand.Receipt;
import dev.sheaf.topology.command.CopyCommand.Row;
import dev.sheaf.topology.command.CopyCommand.Rows;
import dev.sheaf.topology.command.Outbox;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows that one command sends to other shards, gathered so that they travel in batches. */
final class Consignments {
  /** {@code move} names the operation if the rows are a chunk's. */
  record Recipient(int collection, @Nullable String move, int shard) {}

  private final Outbox outbox;
  private final Map<Recipient, List<Row>> gathered = new LinkedHashMap<>();

  Consignments(Outbox outbox) {
    this.outbox = outbox;
  }

  /** Gives the row's bytes. */
  long add(Recipient recipient, Row row) {
    gathered.computeIfAbsent(recipient, none -> new ArrayList<>()).add(row);
    return row.bytes();
  }

  /** Gives the number of batches, each of which its recipient answers with the receipt. */
  int send(@Nullable Receipt receipt) {
    int batches = 0;
    for (Map.Entry<Recipient, List<Row>> each : gathered.entrySet()) {
      Recipient to = each.getKey();
      for (List<Row> batch : Batches.of(each.getValue(), Row::bytes)) {
        outbox.send(to.shard(), new Rows(to.collection(), to.move(), batch, receipt));
        batches++;
      }
    }
    gathered.clear();
    return batches;
  }
}
