package dev.sheaf.topology.metadata;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.ChunkMap;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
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

  static String ownGroup(CollectionLayout layout) {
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

  public SourceSpec requireSource() {
    SourceSpec source = source();
    if (source == null) {
      throw new Refusal(
          ErrorCode.NO_SOURCE, "The collection '%s' has no source.".formatted(name()));
    }
    return source;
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

  public CollectionEntry withTraits(@Nullable SourceSpec source, boolean changes) {
    return new CollectionEntry(
        layout,
        builds,
        new Traits(lineage(), traits.homes(), source, view(), changes),
        siting,
        flows);
  }

  public CollectionEntry withStage(CollectionStage stage) {
    return with(flows.withStage(stage));
  }

  public CollectionEntry withViews(List<Integer> views) {
    return with(flows.withViews(views));
  }

  public CollectionEntry withTransfer(@Nullable Transfer transfer) {
    return with(flows.withTransfer(transfer));
  }

  /**
   * Raises the floor to the offsets at which {@code drained} had its source cut, and goes on with
   * its reading and its changes.
   */
  public CollectionEntry withFloorOf(CollectionEntry drained) {
    return with(flows.after(drained.flows));
  }

  public Flows.Reading reading() {
    return flows.readingOrFirst();
  }

  /** The offset below which every record of the partition has been taken, or was never to be. */
  public long floorOf(String readingId, int partition) {
    return SourcePosition.offsetIn(flows.floor(), readingId, partition);
  }

  public CollectionEntry withTruncation(TableTruncation truncation) {
    return with(flows.withTruncation(truncation));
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

  public CollectionEntry with(Flows changed) {
    return new CollectionEntry(layout, builds, traits, siting, changed);
  }

  /**
   * Whether a source record can change its document's shard key, so that each id's home shard must
   * remember where the document is.
   */
  public boolean tracksIds() {
    SourceSpec source = source();
    return source != null
        && (reading().rereads() || !(source.fixedKey() || SourceSpec.OFFSET.equals(source.id())))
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

  /**
   * The definition as {@link CollectionDefinitions#define} takes it, with the complete indexes and
   * all defaults.
   */
  public BsonDocument definition() {
    BsonDocument definition = queryable().describe();
    if (traits.source() != null) definition.put("source", traits.source().describe());
    if (traits.view() != null) definition.put("view", traits.view().describe());
    return definition.append("changes", BsonBoolean.valueOf(changes()));
  }
}
