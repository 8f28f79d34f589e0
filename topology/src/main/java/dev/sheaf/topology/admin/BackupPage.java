package dev.sheaf.topology.admin;

import dev.sheaf.topology.log.SourceCommand;
import dev.sheaf.topology.metadata.SourceStamp;
import dev.sheaf.topology.metadata.Tombstone;
import java.util.List;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * A part of what one shard holds of a collection. Its encoding is the format of a backup's files.
 *
 * @param tombstones the versions of the source's deletes
 * @param bequests rows whose primary key was changing, under keys that lack the collection's id
 */
public record BackupPage(
    @BsonProperty("documents") List<StampedDocument> documents,
    @BsonProperty("tombstones") List<Tombstone> tombstones,
    @BsonProperty("bequests") List<SourceCommand.Bequeath> bequests) {
  public record StampedDocument(
      @BsonProperty("document") byte[] document,
      @BsonProperty("stamp") @Nullable SourceStamp stamp) {}
}
