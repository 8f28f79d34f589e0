package dev.sheaf.topology.metadata;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.ChunkMap;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.view.ViewPipeline;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * A collection as the catalog and every shard know it.
 *
 * @param layout includes the indexes that are still being built, since writes must update those too
 */
public record CollectionEntry(
    @BsonProperty("layout") CollectionLayout layout,
    @BsonProperty("builds") List<Build> builds,
    @BsonProperty("traits") Traits traits,
    @BsonProperty("siting") Siting siting,
    @BsonProperty("flows") Flows flows) {
  /** The name of the group that all unsharded collections belong to. */
  public static final String PRIMARY_GROUP = "primary";

  private static final Pattern NAME =
      Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_.-]{0,127}");
  private static final List<String> TRAIT_FIELDS = List.of("source", "view", "changes");
  private static final String[] FIELDS =
      Stream.concat(CollectionLayout.DEFINITION_FIELDS.stream(), TRAIT_FIELDS.stream())
          .toArray(String[]::new);

  /** An index that is still being built, so queries may not use it yet. */
  public record Build(
      @BsonProperty("index") int index, @BsonProperty("operation") String operation) {}

  /**
   * What a collection is, apart from its layout.
   *
   * @param lineage the collection's first id, which stays when a reshard gives it a new id
   * @param homes the number of shards when it was created, over which its ids' home shards are
   *     spread
   */
  public record Traits(
      @BsonProperty("lineage") int lineage,
      @BsonProperty("homes") int homes,
      @BsonProperty("source") @Nullable SourceSpec source,
      @BsonProperty("view") @Nullable ViewSpec view,
      @BsonProperty("changes") boolean changes) {}

  /** The collection's group and zone ranges. All collections of a group share one chunk map. */
  public record Siting(
      @BsonProperty("group") String group, @BsonProperty("zones") List<ZoneRange> zones) {}

  public enum CollectionStage {
    @StoredName("OPEN")
    OPEN,
    /** A view that does not have all its rows yet. */
    @StoredName("FILLING")
    FILLING,
    /** The copy that a reshard makes, which no client sees. */
    @StoredName("SUCCESSOR")
    SUCCESSOR
  }

  /**
   * The state of the data that flows into and out of the collection.
   *
   * @param views the ids of its views that are filled
   * @param floor the source's offsets below which all records were taken under an earlier chunk map
   * @param truncation the latest truncation of the source's table
   */
  public record Flows(
      @BsonProperty("stage") CollectionStage stage,
      @BsonProperty("views") List<Integer> views,
      @BsonProperty("transfer") @Nullable Transfer transfer,
      @BsonProperty("floor") List<SourcePosition> floor,
      @BsonProperty("truncation") @Nullable TableTruncation truncation) {}

  /**
   * Parses a new collection, and refuses a bad name or definition. Its chunks are assigned to
   * shards as if it were the first collection of its group.
   */
  public static CollectionEntry define(
      int id, String name, BsonDocument definition, ClusterPlan plan) {
    if (!NAME.matcher(name).matches()) {
      throw new Refusal(
          ErrorCode.INVALID_NAME,
          ("%s cannot name a collection. Use up to 128 letters, digits, '_', '-' and '.', and start"
                  + " with a letter, a digit or '_'.")
              .formatted(Excerpt.of(new BsonString(name))));
    }
    Members members = Members.of("a collection's definition", definition, FIELDS);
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
    Flows flows =
        new Flows(
            traits.view() == null ? CollectionStage.OPEN : CollectionStage.FILLING,
            List.of(),
            null,
            List.of(),
            null);
    return new CollectionEntry(
        layout, List.of(), traits, new Siting(groupOf(layout), List.of()), flows);
  }

  private static CollectionLayout viewLayout(
      ViewSpec view, CollectionLayout layout, Members definition, int formatLevel) {
    if (definition.value("source").isPresent()) {
      throw new Refusal(
          ErrorCode.INVALID_VIEW, "A view only follows its base. Give 'source' to the base.");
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
    if (!layout.key().sharded()) return PRIMARY_GROUP;
    boolean isOneHash = layout.key().leadsWithHash() && layout.key().pattern().size() == 1;
    return isOneHash ? "hashed " + layout.chunks().slots() : ownGroup(layout);
  }

  private static String ownGroup(CollectionLayout layout) {
    return "collection " + layout.id();
  }

  public static Refusal notFound(String name) {
    return new Refusal(
        ErrorCode.COLLECTION_NOT_FOUND,
        "There is no collection %s.".formatted(Excerpt.of(new BsonString(name))));
  }

  public int id() {
    return layout.id();
  }

  public String name() {
    return layout.name();
  }

  public int lineage() {
    return traits.lineage();
  }

  public @Nullable SourceSpec source() {
    return traits.source();
  }

  public @Nullable ViewSpec view() {
    return traits.view();
  }

  public boolean changes() {
    return traits.changes();
  }

  public String group() {
    return siting.group();
  }

  public List<ZoneRange> zones() {
    return siting.zones();
  }

  public List<Integer> views() {
    return flows.views();
  }

  public @Nullable Transfer transfer() {
    return flows.transfer();
  }

  /** The chunks that are being moved, if any, until the cleanup after the move has ended. */
  public Transfer.@Nullable MovedRanges move() {
    Transfer transfer = transfer();
    return transfer == null ? null : transfer.move();
  }

  public boolean isTransferredBy(String operation) {
    Transfer transfer = transfer();
    return transfer != null && transfer.operation().equals(operation);
  }

  /** Whether changes to its documents must be sent on: to views, or to the recipient of a copy. */
  public boolean isFollowed() {
    return transfer() != null || !views().isEmpty();
  }

  public boolean isFilling() {
    return flows.stage() == CollectionStage.FILLING;
  }

  /** Whether no operation, such as a move or an index build, is working on the collection. */
  public boolean isIdle() {
    return flows.stage() == CollectionStage.OPEN && transfer() == null && builds.isEmpty();
  }

  public boolean isSuccessor() {
    return flows.stage() == CollectionStage.SUCCESSOR;
  }

  public boolean isReadableOn(int shard) {
    Transfer transfer = transfer();
    return flows.stage() == CollectionStage.OPEN
        && (transfer == null || !transfer.refusesReads(shard));
  }

  /** Whether clients, the source and expiry may change documents on that shard at the moment. */
  public boolean isWritableOn(int shard) {
    Transfer transfer = transfer();
    return !isSuccessor() && (transfer == null || !transfer.holdsWrites(shard));
  }

  /** The offset below which the source partition's records may be taken at the moment. */
  public long sourceLimit(String topicId, int partition) {
    Transfer transfer = transfer();
    return transfer == null ? Long.MAX_VALUE : transfer.sourceLimit(topicId, partition);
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
    return new CollectionEntry(changed, builds, traits, siting, flows);
  }

  public CollectionEntry withChunks(ChunkMap chunks) {
    return withLayout(layout.withChunks(chunks));
  }

  public CollectionEntry withBuild(Build build) {
    return new CollectionEntry(
        layout, Stream.concat(builds.stream(), Stream.of(build)).toList(), traits, siting, flows);
  }

  public CollectionEntry withoutBuild(Build build) {
    return new CollectionEntry(
        layout,
        builds.stream().filter(each -> !each.equals(build)).toList(),
        traits,
        siting,
        flows);
  }

  /** Sets the zone ranges. A collection that gets any leaves its group for good. */
  public CollectionEntry withZones(List<ZoneRange> zones) {
    Siting changed = new Siting(zones.isEmpty() ? group() : ownGroup(layout), zones);
    return new CollectionEntry(layout, builds, traits, changed, flows);
  }

  public CollectionEntry withView(ViewSpec view) {
    return new CollectionEntry(
        layout,
        builds,
        new Traits(lineage(), traits.homes(), source(), view, changes()),
        siting,
        flows);
  }

  public CollectionEntry withStage(CollectionStage stage) {
    return with(new Flows(stage, views(), transfer(), flows.floor(), flows.truncation()));
  }

  public CollectionEntry withViews(List<Integer> views) {
    return with(new Flows(flows.stage(), views, transfer(), flows.floor(), flows.truncation()));
  }

  public CollectionEntry withTransfer(@Nullable Transfer transfer) {
    return with(new Flows(flows.stage(), views(), transfer, flows.floor(), flows.truncation()));
  }

  /**
   * Raises the floor to the offsets at which {@code drained} had its source cut, and takes its last
   * truncation.
   */
  public CollectionEntry withFloorOf(CollectionEntry drained) {
    List<SourcePosition> floor =
        SourcePosition.furthest(drained.flows.floor(), requireNonNull(drained.transfer()).cut());
    return with(new Flows(flows.stage(), views(), transfer(), floor, drained.flows.truncation()));
  }

  public CollectionEntry withTruncation(TableTruncation truncation) {
    return with(new Flows(flows.stage(), views(), transfer(), flows.floor(), truncation));
  }

  /**
   * Whether the record with this stamp is older than the table's last truncation, and so must be
   * skipped.
   */
  public boolean hasTruncated(@Nullable SourceStamp stamp) {
    TableTruncation last = flows.truncation();
    return last != null && last.outdates(stamp);
  }

  /**
   * This entry as a reshard's copy of {@code old}, whose lineage, home shards and source rules it
   * inherits.
   */
  public CollectionEntry succeeding(CollectionEntry old) {
    SourceSpec source = source();
    if (source != null) source = source.withRulesOf(requireNonNull(old.source()));
    Traits inherited = new Traits(old.lineage(), old.traits.homes(), source, view(), changes());
    return new CollectionEntry(layout, builds, inherited, siting, flows)
        .withStage(CollectionStage.SUCCESSOR);
  }

  private CollectionEntry with(Flows changed) {
    return new CollectionEntry(layout, builds, traits, siting, changed);
  }

  /**
   * Whether a source record can change its document's shard key, so that each id's home shard must
   * remember where the document is.
   */
  public boolean tracksIds() {
    SourceSpec source = source();
    return source != null
        && !source.fixedKey()
        && !SourceSpec.OFFSET.equals(source.id())
        && !idFixesKey(source.idPath().orElse(FieldPath.ID));
  }

  /**
   * Whether the shard key lies wholly within {@code _id}, or within {@code alias}, the field that
   * the id is read from.
   */
  public boolean idFixesKey(FieldPath alias) {
    return layout.key().pattern().paths().stream()
        .allMatch(path -> path.startsWith(FieldPath.ID) || path.startsWith(alias));
  }

  public int homeOf(BsonValue id) {
    CRC32C hash = new CRC32C();
    hash.update(KeyBuilder.encode(id));
    return (int) (hash.getValue() % traits.homes());
  }

  /** The shards that take a source's delete of this id. */
  public List<Integer> takersOf(BsonValue id) {
    if (tracksIds()) return List.of(homeOf(id));
    return storedKeyOf(id)
        .map(key -> List.of(layout.ownerOf(key)))
        .orElseGet(layout.chunks()::shards);
  }

  /** The stored key of the document with this id, or empty if the id alone does not decide it. */
  public Optional<byte[]> storedKeyOf(BsonValue id) {
    if (!idFixesKey(FieldPath.ID)) return Optional.empty();
    return Optional.of(layout.place(Documents.bytesOf(new BsonDocument("_id", id))).storedKey());
  }

  /** The sequencer: the shard that orders the source records whose order matters across shards. */
  public int sequencer() {
    return lineage() % traits.homes();
  }

  /**
   * Whether all source records go through the sequencer. They must if there is a unique index,
   * where one record that overtakes another could change which is rejected.
   */
  public boolean isSequenced() {
    return tracksIds() && layout.indexes().stream().anyMatch(IndexSpec::unique);
  }

  /** The definition as {@link #define} takes it, with the complete indexes and all defaults. */
  public BsonDocument definition() {
    BsonDocument definition = queryable().describe();
    if (traits.source() != null) definition.put("source", traits.source().describe());
    if (traits.view() != null) definition.put("view", traits.view().describe());
    return definition.append("changes", BsonBoolean.valueOf(changes()));
  }

  /** The fields in which two definitions differ. */
  public List<String> differencesFrom(CollectionEntry other) {
    List<String> fields = new ArrayList<>(layout.differencesFrom(other.layout));
    BsonDocument mine = definition();
    BsonDocument theirs = other.definition();
    for (String field : TRAIT_FIELDS) {
      if (!ByteKey.of(mine.get(field, BsonNull.VALUE))
          .equals(ByteKey.of(theirs.get(field, BsonNull.VALUE)))) {
        fields.add(field);
      }
    }
    return fields;
  }
}
