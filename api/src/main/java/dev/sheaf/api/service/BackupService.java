package dev.sheaf.api.service;

import static dev.sheaf.api.access.Role.ADMIN;

import dev.sheaf.topology.Node;
import dev.sheaf.topology.admin.BackupPage;
import dev.sheaf.topology.admin.Backups;
import dev.sheaf.topology.admin.CollectionAdmin;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;

/** What {@code sheaf backup} and {@code sheaf restore} ask of a cluster. */
public record BackupService(Node node, CollectionService collections) {
  /** With no names, it takes every collection that the caller reaches. */
  public Backups.StartedBackup start(Caller caller, Optional<List<String>> names) {
    caller.require(ADMIN);
    List<String> chosen =
        names.orElseGet(
            () ->
                collections.list(caller).stream()
                    .map(CollectionAdmin.CollectionDescription::name)
                    .filter(name -> !PipelineOutput.isDraft(name))
                    .toList());
    chosen.forEach(name -> caller.require(ADMIN, name));
    return node.backups().start(chosen.stream().distinct().toList(), caller.presence());
  }

  public Backups.BackupPart page(
      Caller caller, String backup, String collection, int shard, byte[] from) {
    caller.require(ADMIN, collection);
    return node.backups().page(backup, collection, shard, from);
  }

  public void end(Caller caller, String backup) {
    caller.require(ADMIN);
    node.backups().end(backup);
  }

  /** Gives the number of documents that it stored, and refuses if any could not be. */
  public int restore(Caller caller, String collection, byte[] encoded) {
    caller.require(ADMIN, collection);
    BackupPage page = Backups.decode(encoded, BackupPage.class);
    node.writes()
        .restore(
            collection,
            page.documents().stream().map(BackupPage.StampedDocument::document).toList());
    node.backups().remember(collection, page);
    return page.documents().size();
  }

  /**
   * Applies the changes, and lets the source go on from a backup's position. False if its topic is
   * another by now.
   */
  public boolean resume(Caller caller, String collection, byte[] position, BsonDocument changes) {
    caller.require(ADMIN, collection);
    collections.checkInputs(caller, changes);
    return node.sourceAdmin().resume(collection, position, changes, caller.presence());
  }
}
