package dev.sheaf.topology.admin;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.metadata.CollectionDefinitions;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.SourcePosition;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.metadata.SourceStart;
import dev.sheaf.topology.source.Rejections;
import dev.sheaf.topology.source.SourceStarts;
import java.util.List;
import java.util.Objects;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Changes a collection in place, rewinds its source, and deals with its rejected records. */
public record SourceAdmin(
    CatalogClient catalogClient, OperationAdmin operations, SourceStarts starts) {
  /**
   * Returns once the change holds for all further records and writes. It goes on if {@code
   * patience} ends first.
   */
  public void patch(String name, BsonDocument changes, Deadline patience) {
    CatalogClient.checkSize("a collection", changes, CollectionAdmin.MAX_DEFINITION_BYTES);
    CollectionEntry entry = current(name);
    SourceSpec before = entry.source();
    SourceSpec after =
        CollectionDefinitions.patched(entry, changes, catalogClient.catalog().plan()).source();
    SourceStart start = null;
    if (after != null && !after.equals(before)) {
      starts.check(after);
      if (before == null || !before.topic().equals(after.topic())) {
        start = starts.of(after.topic(), after.startAt());
      } else if (!Objects.equals(before.startAt(), after.startAt())) {
        throw new Refusal(
            ErrorCode.INVALID_SOURCE,
            "'startAt' only says where a new source begins. Rewind this one to read from another place.");
      }
    }
    alter(new Job.Alter(name, changes, start), patience);
  }

  /** {@code to} is "earliest", "latest" or a date. */
  public void rewind(String name, BsonValue to, Deadline patience) {
    CollectionEntry entry = current(name);
    String topic = entry.requireSource().topic();
    SourceStart start = starts.of(topic, SourceSpec.startOf("'to'", to).orElse(null));
    List<SourcePosition> first = starts.firstRead(topic, start);
    Rejections rejected = new Rejections(starts.settings(), entry, Deadlines.standard());
    alter(new Job.Alter(name, new BsonDocument(), start), patience);
    // The records that are read again are listed anew if they still fail.
    if (rejected.total() > 0) rejected.forget(first);
  }

  /**
   * Lets a restored collection's source go on where its backup ended. Returns false if the topic is
   * another by now, and so is read from its beginning.
   */
  public boolean resume(String name, byte[] position, BsonDocument changes, Deadline patience) {
    SourceStart noted = Backups.decode(position, SourceStart.class);
    SourceSpec source =
        CollectionDefinitions.patched(current(name), changes, catalogClient.catalog().plan())
            .requireSource();
    starts.check(source);
    alter(new Job.Alter(name, changes, starts.resumed(source.topic(), noted)), patience);
    return starts.areOf(source.topic(), noted.from());
  }

  public Rejections rejected(String name) {
    return new Rejections(starts.settings(), current(name), Deadlines.standard());
  }

  /** Gives the id of the operation. */
  public String retry(String name) {
    catalogClient.requireSecondLevel("Retrying rejected records");
    return catalogClient.submit(new Job.RetryRejected(name));
  }

  private void alter(Job.Alter job, Deadline patience) {
    catalogClient.requireSecondLevel("Changing a collection");
    operations.await(catalogClient.submit(job), patience);
    catalogClient.awaitShards(Deadlines.standard());
  }

  private CollectionEntry current(String name) {
    return catalogClient.catalog().current(name, Deadlines.standard()).entry();
  }
}
