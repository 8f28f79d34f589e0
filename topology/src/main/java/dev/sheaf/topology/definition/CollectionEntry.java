package dev.sheaf.topology.definition;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A collection as the catalog and every shard know it.
 *
 * @param layout has the indexes that are still being built too, since writes keep those up
 * @param shards the cluster's count when it was created, over which its ids' homes are spread
 */
public record CollectionEntry(
    CollectionLayout layout, List<Build> builds, @Nullable SourceSpec source, int shards) {
  public static final int PRIMARY_SHARD = 0;

  private static final Pattern NAME =
      Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_.-]{0,127}");
  private static final String[] FIELDS =
      Stream.concat(CollectionLayout.DEFINITION_FIELDS.stream(), Stream.of("source"))
          .toArray(String[]::new);

  /** An index that queries may not use yet. */
  public record Build(int index, String operation) {}

  /** Refuses a bad name or definition. */
  public static CollectionEntry define(int id, String name, BsonDocument definition, int shards) {
    if (!NAME.matcher(name).matches()) {
      throw Refusal.badRequest(
          "invalid_name",
          ("%s cannot name a collection. Use up to 128 letters, digits, '_', '-' and '.', and start"
                  + " with a letter, a digit or '_'.")
              .formatted(Excerpt.of(new BsonString(name))));
    }
    Members members = Members.of("a collection's definition", definition, FIELDS);
    return new CollectionEntry(
        CollectionLayout.define(id, name, members, shards, PRIMARY_SHARD),
        List.of(),
        members.value("source").map(SourceSpec::parse).orElse(null),
        shards);
  }

  public static Refusal notFound(String name) {
    return new Refusal(
        Refusal.Kind.NOT_FOUND,
        "collection_not_found",
        "There is no collection %s. PUT creates one, and GET /v1/collections lists them."
            .formatted(Excerpt.of(new BsonString(name))));
  }

  public int id() {
    return layout.id();
  }

  public List<Integer> allShards() {
    return IntStream.range(0, shards).boxed().toList();
  }

  /** The layout with only the indexes that are complete. */
  public CollectionLayout queryable() {
    CollectionLayout complete = layout;
    for (IndexSpec index : layout.indexes()) {
      if (buildOf(index.id()).isPresent()) complete = complete.withoutIndex(index.name());
    }
    return complete;
  }

  public Optional<Build> buildOf(int index) {
    return builds.stream().filter(build -> build.index() == index).findFirst();
  }

  public IndexSpec indexOf(Build build) {
    return layout.indexes().stream()
        .filter(index -> index.id() == build.index())
        .findFirst()
        .orElseThrow();
  }

  public CollectionEntry withLayout(CollectionLayout changed) {
    return new CollectionEntry(changed, builds, source, shards);
  }

  public CollectionEntry withBuild(Build build) {
    return new CollectionEntry(
        layout, Stream.concat(builds.stream(), Stream.of(build)).toList(), source, shards);
  }

  public CollectionEntry withoutBuild(Build build) {
    return new CollectionEntry(
        layout, builds.stream().filter(each -> !each.equals(build)).toList(), source, shards);
  }

  /** Whether a record may move its document, so that a home must remember where each id is. */
  public boolean tracksIds() {
    return source != null
        && !source.fixedKey()
        && !SourceSpec.OFFSET.equals(source.id())
        && !idFixesKey(source.idPath().orElse(FieldPath.ID));
  }

  /** Whether the shard key lies wholly within {@code _id}, or within its other spelling. */
  public boolean idFixesKey(FieldPath alias) {
    return layout.key().pattern().paths().stream()
        .allMatch(path -> path.startsWith(FieldPath.ID) || path.startsWith(alias));
  }

  public int homeOf(BsonValue id) {
    CRC32C hash = new CRC32C();
    hash.update(KeyBuilder.encode(id));
    return (int) (hash.getValue() % shards);
  }

  /** The fields in which two definitions differ. */
  public List<String> differencesFrom(CollectionEntry other) {
    List<String> fields = new ArrayList<>(layout.differencesFrom(other.layout));
    if (!Objects.equals(source, other.source)) fields.add("source");
    return fields;
  }
}
