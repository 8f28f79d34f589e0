package dev.sheaf.topology.shard.write;

import static java.util.Objects.requireNonNull;

import dev.sheaf.topology.log.CommandBatches;
import dev.sheaf.topology.log.Outbox;
import dev.sheaf.topology.log.SequencerCommand;
import dev.sheaf.topology.log.SourceCommand.Copy;
import dev.sheaf.topology.log.SourceCommand.Note;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.MachineState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Tells ids' home shards of changes that did not come through them, such as clients' writes, so
 * that the next source record still finds and replaces the document.
 */
public final class IdDirectoryUpdates {
  private record Home(int collection, long version, int shard) {}

  private final MachineState state;
  private final Outbox outbox;
  private final Map<Home, List<Copy>> gathered = new LinkedHashMap<>();

  IdDirectoryUpdates(MachineState state, Outbox outbox) {
    this.state = state;
    this.outbox = outbox;
  }

  public void add(
      CollectionMetadata collection, byte[] key, byte @Nullable [] old, byte @Nullable [] now) {
    BsonDocument before = old == null ? null : summaryOf(collection, old);
    BsonDocument after = now == null ? null : summaryOf(collection, now);
    if (Objects.equals(before, after)) return;
    add(
        collection,
        new Copy(key, after != null ? after : requireNonNull(before), after != null, null));
  }

  public void add(CollectionMetadata collection, Copy copy) {
    Home home =
        new Home(
            collection.id(),
            collection.layout().chunks().version(),
            collection.entry().homeOf(copy.id()));
    gathered.computeIfAbsent(home, none -> new ArrayList<>()).add(copy);
  }

  /**
   * Restores the id's former keys on its home shard, for a record that the home has noted but that
   * will never be applied.
   */
  public void giveBack(CollectionMetadata collection, SequencerCommand.Item item) {
    BsonDocument id = new BsonDocument("_id", IdentityFields.idOf(item.change().document()));
    item.former().forEach(key -> add(collection, new Copy(key, id, true, null)));
  }

  public void flush() {
    gathered.forEach(
        (home, copies) -> {
          long seen = state.number(KeyPrefix.HOME_SEEN.key(home.collection(), home.shard()));
          for (List<Copy> batch : CommandBatches.of(copies, Copy::bytes)) {
            outbox.send(home.shard(), new Note(home.collection(), home.version(), seen, batch));
          }
        });
    gathered.clear();
  }

  /** What a home shard needs to know of a document: its {@code _id} and version. */
  public static BsonDocument summaryOf(CollectionMetadata collection, byte[] document) {
    BsonDocument summary = new BsonDocument("_id", IdentityFields.idOf(document));
    BsonValue version = collection.storedVersionOf(document);
    return version == null ? summary : summary.append("version", version);
  }
}
