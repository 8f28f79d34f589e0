package dev.sheaf.api.cli;

import dev.sheaf.api.client.ClusterClient;
import dev.sheaf.api.file.BackupFolder;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.Callable;
import me.tongfei.progressbar.ProgressBar;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "backup",
    description =
        "Copy collections' definitions, documents and source positions to a folder, while writes go on.")
@SuppressWarnings("NullAway.Init") // Picocli sets the folder and the spec.
final class BackupCommand implements Callable<Integer> {
  /** A failover loses the snapshots, and the backup then starts again. */
  private static final int TRIES = 3;

  @Parameters(paramLabel = "DIR", description = "A new or empty folder.")
  Path directory;

  @Spec CommandSpec spec;
  @Mixin ClientFlags client = new ClientFlags();

  @Option(
      names = "--collections",
      paramLabel = "NAME",
      split = ",",
      description = "Only these, with commas between them.")
  @Nullable List<String> collections;

  @Mixin ProgressFlag progress = new ProgressFlag();

  @Override
  public Integer call() {
    ClusterClient cluster = client.connect();
    for (int attempt = 1; ; attempt++) {
      try {
        take(cluster, new BackupFolder(directory));
        return ExitCode.OK;
      } catch (Refusal refusal) {
        if (refusal.code() != ErrorCode.BACKUP_GONE || attempt == TRIES) throw refusal;
        Sheaf.say(
            spec.commandLine(),
            "The backup's snapshots are gone, as after a failover, so it starts again.");
      } catch (IOException unwritable) {
        throw new CommandFailure(
            "The backup is not complete, since %s cannot be written (%s)."
                .formatted(directory, unwritable));
      }
    }
  }

  private void take(ClusterClient cluster, BackupFolder folder) throws IOException {
    folder.prepare();
    BsonDocument request = new BsonDocument();
    if (collections != null) {
      request.put(
          "collections",
          new BsonArray(collections.stream().map(String::strip).map(BsonString::new).toList()));
    }
    BsonDocument started = cluster.post("/v1/backups", request);
    String path = "/v1/backups/" + started.getString("backup").getValue();
    BsonArray described = started.getArray("collections");
    long total =
        described.stream()
            .mapToLong(each -> each.asDocument().getNumber("documents").longValue())
            .sum();
    long copied;
    try (ProgressBar bar =
        progress.counting("Backing up", () -> total, spec.commandLine().getErr())) {
      for (int number = 0; number < described.size(); number++) {
        BsonDocument collection = described.get(number).asDocument();
        int shards =
            collection.getDocument("definition").containsKey("view")
                ? 0
                : started.getInt32("shards").getValue();
        long before = bar.getCurrent();
        folder.writePages(
            number,
            sink -> {
              for (int shard = 0; shard < shards; shard++) {
                copy(cluster, path, collection.getString("name"), shard, sink, bar);
              }
            });
        collection.put("documents", new BsonInt64(bar.getCurrent() - before));
        if (collection.getDocument("definition").containsKey("source")) {
          collection.put(
              "rejected",
              cluster
                  .get(ClusterClient.pathOf(collection.getString("name").getValue()) + "/rejected")
                  .get("total"));
        }
      }
      copied = bar.getCurrent();
    } finally {
      release(cluster, path);
    }
    folder.finish(described);
    spec.commandLine()
        .getOut()
        .printf(
            "Backed up %s of %s to %s%n",
            Sheaf.counted(copied, "document"),
            Sheaf.counted(described.size(), "collection"),
            directory);
  }

  private static void copy(
      ClusterClient cluster,
      String backup,
      BsonString collection,
      int shard,
      BackupFolder.PageSink sink,
      ProgressBar bar)
      throws IOException {
    BsonDocument request =
        new BsonDocument("collection", collection).append("shard", new BsonInt32(shard));
    do {
      BsonDocument part = cluster.post(backup + "/pages", request);
      sink.add(Base64.getDecoder().decode(part.getString("page").getValue()));
      bar.stepBy(part.getInt32("documents").getValue());
      request.put("from", part.get("next"));
    } while (request.isString("from"));
  }

  private static void release(ClusterClient cluster, String backup) {
    try {
      cluster.delete(backup);
    } catch (Refusal unreachable) {
      // The instances release idle snapshots by themselves.
    }
  }
}
