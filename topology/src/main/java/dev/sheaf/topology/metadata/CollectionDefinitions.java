package dev.sheaf.topology.metadata;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.layout.Validation;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.view.ViewPipeline;
import dev.sheaf.topology.metadata.CollectionEntry.CollectionStage;
import dev.sheaf.topology.metadata.CollectionEntry.Siting;
import dev.sheaf.topology.metadata.CollectionEntry.Traits;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Makes and changes catalog entries by the definitions that clients write, and compares the two.
 */
public final class CollectionDefinitions {
  public static final int MAX_NAME_CHARS = 255;

  private static final Pattern NAME =
      Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_.:-]{0," + (MAX_NAME_CHARS - 1) + "}");
  private static final List<String> TRAIT_FIELDS = List.of("source", "view", "changes");
  private static final String[] FIELDS =
      Stream.concat(CollectionLayout.DEFINITION_FIELDS.stream(), TRAIT_FIELDS.stream())
          .toArray(String[]::new);
  private static final List<String> CHANGEABLE =
      Stream.concat(Stream.of("source", "changes", "timePartition"), Validation.FIELDS.stream())
          .toList();

  private CollectionDefinitions() {}

  /**
   * Parses a new collection, and refuses a bad name or definition. Its chunks are assigned to
   * shards as if it were the first collection of its group.
   */
  public static CollectionEntry define(
      int id, String name, BsonDocument definition, ClusterPlan plan) {
    checkName(name);
    Members members = Members.of("a collection's definition", withoutStatus(definition), FIELDS);
    CollectionLayout layout = dealt(id, name, members, plan);
    Traits traits =
        new Traits(
            id,
            plan.shards(),
            members
                .value("source")
                .map(source -> SourceSpec.parse(source, plan.level()))
                .orElse(null),
            members.value("view").map(ViewSpec::parse).orElse(null),
            members.flag("changes", false));
    if (traits.view() != null) layout = viewLayout(traits.view(), layout, members, plan.level());
    for (IndexSpec index : layout.indexes()) FormatLevel.checkStorable(index, plan.level());
    if (layout.validation().isPresent() && plan.level() < FormatLevel.SECOND) {
      throw Refusal.needsUpgrade("A validator");
    }
    Flows flows =
        Flows.first(traits.view() == null ? CollectionStage.OPEN : CollectionStage.FILLING);
    return new CollectionEntry(
        layout, List.of(), traits, new Siting(groupOf(layout), List.of()), flows);
  }

  public static void checkName(String name) {
    if (NAME.matcher(name).matches()) return;
    throw new Refusal(
        ErrorCode.INVALID_NAME,
        "%s cannot name a collection. Use up to %d letters, digits, '_', '-', '.' and ':', and start with a letter, a digit or '_'."
            .formatted(Excerpt.of(new BsonString(name)), MAX_NAME_CHARS));
  }

  /** A description is a definition too, once its name and its statuses are left out. */
  private static BsonDocument withoutStatus(BsonDocument description) {
    BsonDocument definition = Documents.shallowCopy(description);
    definition.remove("name");
    for (String part : List.of("source", "view")) {
      if (definition.isDocument(part)) {
        definition.put(
            part,
            Documents.withPath(definition.getDocument(part), FieldPath.parse("status"), null));
      }
    }
    return definition;
  }

  private static CollectionLayout viewLayout(
      ViewSpec view, CollectionLayout layout, Members definition, int formatLevel) {
    if (definition.value("source").isPresent() || layout.validation().isPresent()) {
      throw new Refusal(
          ErrorCode.INVALID_VIEW,
          "A view only follows its base. Give 'source' or 'validator' to the base.");
    }
    ViewPipeline pipeline = view.compile();
    if (formatLevel < FormatLevel.SECOND
        && (definition.flag("changes", false) || !pipeline.isOfFirstRelease())) {
      throw Refusal.needsUpgrade("This view");
    }
    return pipeline.fit(layout);
  }

  private static CollectionLayout dealt(int id, String name, Members definition, ClusterPlan plan) {
    List<Integer> open = plan.openShards();
    int first = Math.max(0, open.indexOf(plan.primary()));
    CollectionLayout layout = CollectionLayout.define(id, name, definition, open.size(), first);
    // The primary shard keeps its collections while it is being drained.
    List<Integer> shards =
        layout.key().sharded() ? open : Collections.nCopies(open.size(), plan.primary());
    return layout.withChunks(layout.chunks().dealtOver(shards));
  }

  private static String groupOf(CollectionLayout layout) {
    if (!layout.key().sharded()) return CollectionEntry.PRIMARY_GROUP;
    boolean isOneHash = layout.key().leadsWithHash() && layout.key().pattern().size() == 1;
    return isOneHash ? "hashed " + layout.chunks().slots() : CollectionEntry.ownGroup(layout);
  }

  /** The fields in which two collections' definitions differ. */
  public static List<String> differences(CollectionEntry one, CollectionEntry other) {
    List<String> fields = new ArrayList<>(one.layout().differencesFrom(other.layout()));
    BsonDocument mine = one.definition();
    BsonDocument theirs = other.definition();
    TRAIT_FIELDS.stream()
        .filter(field -> !isSame(mine.get(field), theirs.get(field)))
        .forEach(fields::add);
    return fields;
  }

  /**
   * The fields of a request that ask for something which the collection lacks. {@code asked} is
   * that request, parsed.
   */
  public static List<String> lacking(
      CollectionEntry existing, CollectionEntry asked, BsonDocument request) {
    BsonDocument has = existing.definition();
    BsonDocument wanted = asked.definition();
    return Stream.of(FIELDS)
        .filter(field -> request.containsKey(field) && !request.isNull(field))
        .filter(
            field ->
                !switch (field) {
                  case "indexes" ->
                      asked.layout().listedIndexes().stream()
                          .allMatch(index -> index.builtIn() || hasIndex(existing, index));
                  case "splitPoints" -> keysOf(has, field).containsAll(keysOf(wanted, field));
                  case "source", "timePartition" ->
                      has.isDocument(field)
                          && request.getDocument(field).keySet().stream()
                              .allMatch(
                                  part ->
                                      isSame(
                                          has.getDocument(field).get(part),
                                          wanted.getDocument(field).get(part)));
                  default ->
                      isSame(
                          has.get(field, BsonBoolean.FALSE), wanted.get(field, BsonBoolean.FALSE));
                })
        .toList();
  }

  private static boolean hasIndex(CollectionEntry existing, IndexSpec asked) {
    return existing.queryable().listedIndexes().stream()
        .anyMatch(
            index ->
                isSame(
                    index.withHidden(index.hidden() && asked.hidden()).describe(),
                    asked.describe()));
  }

  private static Set<ByteKey> keysOf(BsonDocument definition, String field) {
    return definition.getArray(field, new BsonArray()).stream()
        .map(ByteKey::of)
        .collect(Collectors.toSet());
  }

  /** The order of an object's fields matters, and the type of a number does not. */
  private static boolean isSame(@Nullable BsonValue one, @Nullable BsonValue other) {
    return Optional.ofNullable(one)
        .map(ByteKey::of)
        .equals(Optional.ofNullable(other).map(ByteKey::of));
  }

  /**
   * The entry with the given fields of its definition changed, where null removes one. Refuses what
   * cannot be changed in place.
   */
  public static CollectionEntry patched(
      CollectionEntry entry, BsonDocument changes, ClusterPlan plan) {
    BsonDocument definition = Documents.shallowCopy(entry.definition());
    Documents.forEach(
        withoutStatus(changes),
        (field, value) -> {
          boolean merges =
              CHANGEABLE.contains(field)
                  && !field.equals("validator")
                  && value.isDocument()
                  && definition.isDocument(field);
          if (merges) definition.getDocument(field).putAll(value.asDocument());
          else definition.put(field, value);
        });
    CollectionEntry asked = define(entry.id(), entry.name(), definition, plan);
    for (String field : differences(entry, asked)) {
      if (changes.containsKey(field)
          && (!CHANGEABLE.contains(field) || !isSame(periodsOf(entry), periodsOf(asked)))) {
        throw new Refusal(
            ErrorCode.INVALID_DEFINITION,
            "Only 'source', 'changes', the validator and 'timePartition.retain' can be changed in place, and this changes '%s'. Reshard for another shard key, build or drop an index by itself, or fill a new collection and rename it."
                .formatted(field));
      }
    }
    SourceSpec source = asked.source();
    if (source != null && entry.source() != null) source = source.withRulesOf(entry.source());
    return entry
        .withLayout(entry.layout().withRulesOf(asked.layout()))
        .withTraits(source, asked.changes());
  }

  private static @Nullable BsonValue periodsOf(CollectionEntry entry) {
    return entry.definition().get("timePartition") instanceof BsonDocument partition
        ? Documents.withPath(partition, FieldPath.parse("retain"), null)
        : null;
  }
}
