package dev.sheaf.api.service;

import static dev.sheaf.api.access.Role.ADMIN;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.ParsedDocument;
import dev.sheaf.topology.Node;
import dev.sheaf.topology.admin.BackupPage;
import dev.sheaf.topology.admin.Backups;
import dev.sheaf.topology.admin.CollectionAdmin;
import dev.sheaf.topology.write.IdempotencyKey;
import dev.sheaf.topology.write.WriteRequest;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** What {@code sheaf backup} and {@code sheaf restore} ask of a cluster. */
public record BackupService(Node node, WriteService writes, CollectionService collections) {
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
  public int restore(
      Caller caller, String collection, byte[] encoded, @Nullable IdempotencyKey key) {
    caller.require(ADMIN, collection);
    BackupPage page = Backups.decode(encoded, BackupPage.class);
    if (!page.documents().isEmpty()) {
      List<ParsedDocument> documents =
          page.documents().stream()
              .<ParsedDocument>map(each -> new ParsedDocument.Valid(each.document()))
              .toList();
      SortedMap<Integer, Refusal> refused =
          writes
              .insert(caller, collection, new WriteRequest.InsertRequest(documents), key)
              .refused();
      if (!refused.isEmpty()) throw refused.values().iterator().next();
    }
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
