package dev.sheaf.api.cli;

import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.client.ClusterClient;
import dev.sheaf.api.file.BackupFolder;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.metadata.CollectionDefinitions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import me.tongfei.progressbar.ProgressBar;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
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
    name = "restore",
    description = {
      "Make the collections of a backup again, on a cluster with any number of shards.",
      "The whole backup is checked first, so a damaged one stores nothing."
    })
@SuppressWarnings("NullAway.Init") // Picocli sets the folder and the spec.
final class RestoreCommand implements Callable<Integer> {

  @Parameters(paramLabel = "DIR", description = "A folder that 'sheaf backup' wrote.")
  Path directory;

  @Spec CommandSpec spec;
  @Mixin ClientFlags client = new ClientFlags();

  @Option(
      names = "--collections",
      paramLabel = "NAME",
      split = ",",
      description = "Only these, with commas between them.")
  @Nullable List<String> collections;

  @Option(
      names = "--replace",
      fallbackValue = "true",
      description = "Take the place of collections that exist, each once it is whole.")
  boolean replaces;

  @Mixin ProgressFlag progress = new ProgressFlag();

  /** A collection in the backup, and the number of its file. */
  private record SavedCollection(int number, String name, BsonDocument saved) {
    BsonDocument definition() {
      return saved.getDocument("definition");
    }

    boolean isView() {
      return definition().containsKey("view");
    }

    long documents() {
      return saved.getNumber("documents").longValue();
    }
  }

  @Override
  public Integer call() {
    BackupFolder folder = new BackupFolder(directory);
    try {
      List<SavedCollection> chosen = choose(folder.verify());
      ClusterClient cluster = client.connect();
      BsonArray present = cluster.get("/v1/collections").getArray("collections");
      Set<String> existing =
          present.stream()
              .map(each -> each.asDocument().getString("name").getValue())
              .collect(Collectors.toSet());
      check(chosen, existing);
      present.forEach(each -> checkKeepsBase(each.asDocument(), chosen));
      long total = chosen.stream().mapToLong(SavedCollection::documents).sum();
      try (ProgressBar bar =
          progress.counting("Restoring", () -> total, spec.commandLine().getErr())) {
        for (SavedCollection each : chosen) {
          if (!each.isView()) fill(cluster, folder, each, existing, bar);
        }
      }
      publish(cluster, chosen, existing);
      spec.commandLine()
          .getOut()
          .printf(
              "Restored %s of %s%n",
              Sheaf.counted(total, "document"), Sheaf.counted(chosen.size(), "collection"));
      return ExitCode.OK;
    } catch (IOException unreadable) {
      throw CommandFailure.reading(directory, unreadable);
    }
  }

  private List<SavedCollection> choose(BsonArray described) {
    List<SavedCollection> all =
        IntStream.range(0, described.size())
            .mapToObj(
                number ->
                    new SavedCollection(
                        number,
                        described.get(number).asDocument().getString("name").getValue(),
                        described.get(number).asDocument()))
            .filter(each -> !each.name().endsWith(CollectionScope.DRAFT))
            .toList();
    List<String> names = all.stream().map(SavedCollection::name).toList();
    List<String> wanted =
        collections == null ? names : collections.stream().map(String::strip).toList();
    for (String name : wanted) {
      if (!names.contains(name)) {
        throw new CommandFailure(
            "The backup has no collection '%s'. It has: %s."
                .formatted(name, String.join(", ", names)));
      }
    }
    return all.stream().filter(each -> wanted.contains(each.name())).toList();
  }

  private void check(List<SavedCollection> chosen, Set<String> existing) {
    for (SavedCollection each : chosen) {
      if (!replaces && existing.contains(each.name())) {
        throw new CommandFailure(
            "Nothing was restored, because the collection '%s' exists. Give --replace, or leave it out with --collections."
                .formatted(each.name()));
      }
      if (!each.isView()) continue;
      String base = each.definition().getDocument("view").getString("of").getValue();
      if (!existing.contains(base)
          && chosen.stream().noneMatch(other -> other.name().equals(base))) {
        throw new CommandFailure(
            "Nothing was restored, because the view '%s' needs its base '%s'."
                .formatted(each.name(), base));
      }
    }
  }

  private static void checkKeepsBase(BsonDocument present, List<SavedCollection> chosen) {
    List<String> names = chosen.stream().map(SavedCollection::name).toList();
    String name = present.getString("name").getValue();
    if (present.get("view") instanceof BsonDocument view
        && names.contains(view.getString("of").getValue())
        && !names.contains(name)) {
      throw new CommandFailure(
          "Nothing was restored, because the view '%s' follows a collection that would be replaced. Drop the view, or restore it too."
              .formatted(name));
    }
  }

  private static String draftOf(String name) {
    return name.length() + CollectionScope.DRAFT.length() <= CollectionDefinitions.MAX_NAME_CHARS
        ? name + CollectionScope.DRAFT
        : name.substring(0, name.offsetByCodePoints(0, CollectionDefinitions.MAX_NAME_CHARS / 4))
            + Integer.toHexString(name.hashCode())
            + CollectionScope.DRAFT;
  }

  /** The source stays paused and changes are not kept until the documents are there. */
  private void fill(
      ClusterClient cluster,
      BackupFolder folder,
      SavedCollection collection,
      Set<String> existing,
      ProgressBar bar)
      throws IOException {
    String draft = ClusterClient.pathOf(draftOf(collection.name()));
    if (existing.contains(draftOf(collection.name()))) cluster.delete(draft);
    BsonDocument definition = collection.definition().clone().append("changes", BsonBoolean.FALSE);
    if (definition.isDocument("source")) {
      definition.getDocument("source").put("paused", BsonBoolean.TRUE);
    }
    cluster.put(draft, definition);
    folder.readPages(
        collection.number(),
        page -> {
          byte[] body =
              JsonWriter.bytesOf(
                  new BsonDocument(
                      "page", new BsonString(Base64.getEncoder().encodeToString(page))));
          byte[] answer = cluster.send("POST", draft + "/restore", body);
          bar.stepBy(
              JsonReader.request(answer, Documents.MAX_BYTES).getInt32("inserted").getValue());
        });
  }

  /**
   * Starts the sources and gives each collection its name. Views come last, and fill themselves
   * from their bases.
   */
  private void publish(ClusterClient cluster, List<SavedCollection> chosen, Set<String> existing) {
    chosen.stream()
        .filter(each -> each.isView() && existing.contains(each.name()))
        .forEach(view -> cluster.delete(ClusterClient.pathOf(view.name())));
    for (SavedCollection each :
        chosen.stream().sorted(Comparator.comparing(SavedCollection::isView)).toList()) {
      if (each.isView()) {
        cluster.put(ClusterClient.pathOf(each.name()), each.definition());
      } else {
        String draft = ClusterClient.pathOf(draftOf(each.name()));
        start(cluster, draft, each);
        cluster.post(
            draft + "/rename",
            new BsonDocument("to", new BsonString(each.name()))
                .append("replace", BsonBoolean.valueOf(replaces)));
      }
      if (!each.saved().getArray("zones").isEmpty()) restoreZones(cluster, each);
    }
  }

  private void start(ClusterClient cluster, String draft, SavedCollection collection) {
    BsonDocument changes =
        new BsonDocument("changes", collection.definition().getBoolean("changes"));
    if (collection.definition().get("source") instanceof BsonDocument source) {
      changes.put(
          "source", new BsonDocument("paused", source.getBoolean("paused", BsonBoolean.FALSE)));
      BsonDocument resumed =
          cluster.post(
              draft + "/source/resume",
              new BsonDocument("position", collection.saved().getString("position"))
                  .append("changes", changes));
      if (!resumed.getBoolean("sameTopic").getValue()) {
        Sheaf.say(
            spec.commandLine(),
            "The topic %s is missing, or is not the one that '%s' read. It will be read from its beginning."
                .formatted(source.getString("topic").getValue(), collection.name()));
      } else if (collection.saved().getNumber("rejected").longValue() > 0) {
        Sheaf.say(
            spec.commandLine(),
            "'%s' had rejected records, whose list is not restored. Rewind its source to meet them again."
                .formatted(collection.name()));
      }
    } else if (changes.getBoolean("changes").getValue()) {
      cluster.send("PATCH", draft, JsonWriter.bytesOf(changes));
    }
  }

  private void restoreZones(ClusterClient cluster, SavedCollection collection) {
    try {
      cluster.put(
          ClusterClient.pathOf(collection.name()) + "/zones",
          new BsonDocument("zones", collection.saved().getArray("zones")));
    } catch (Refusal refusal) {
      Sheaf.say(
          spec.commandLine(),
          "'%s' is restored without its zone ranges, which backup.json lists. %s"
              .formatted(collection.name(), refusal.detail()));
    }
  }
}
