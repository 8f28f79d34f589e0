package dev.sheaf.topology.admin;

import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.CatalogCommand.DropIndex;
import dev.sheaf.topology.log.CatalogCommand.HideIndex;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.store.CollectionMetadata;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;

/** Lists, builds, changes and drops a collection's indexes. */
public final class IndexAdmin {
  private static final int MAX_DEFINITION_BYTES = 16 << 10;

  private final CatalogClient catalogClient;

  public IndexAdmin(CatalogClient catalogClient) {
    this.catalogClient = catalogClient;
  }

  /** The indexes that are complete. */
  public List<IndexSpec> list(String collection) {
    return current(collection).queryable().listedIndexes();
  }

  /** Gives the id of the operation. */
  public String build(String collection, BsonDocument definition) {
    CatalogClient.checkSize("an index", definition, MAX_DEFINITION_BYTES);
    return catalogClient.submit(new Job.Index(collection, definition));
  }

  public IndexSpec change(
      String collection,
      String index,
      Optional<Boolean> hidden,
      Optional<Long> expireAfterSeconds) {
    expireAfterSeconds.ifPresent(
        seconds -> {
          catalogClient.requireSecondLevel("A TTL index");
          catalogClient.enact(new CatalogCommand.ChangeExpiry(collection, index, seconds));
        });
    hidden.ifPresent(is -> catalogClient.enact(new HideIndex(collection, index, is)));
    return current(collection).layout().index(index);
  }

  public void drop(String collection, String index) {
    catalogClient.enact(new DropIndex(collection, index));
  }

  private CollectionMetadata current(String collection) {
    return catalogClient.catalog().current(collection, Deadlines.standard());
  }
}
