package dev.sheaf.topology.store;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.IdentityFields;
import dev.sheaf.topology.metadata.SourceSpec;
import java.util.Optional;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A collection's catalog entry, with the values that every request derives from it computed once.
 */
public record CollectionMetadata(
    CollectionEntry entry,
    CollectionLayout queryable,
    boolean tracksIds,
    Optional<FieldPath> versionPath) {
  /**
   * Versions are limited because an id's home shard keeps those of all its documents in one record.
   */
  private static final int MAX_VERSION_BYTES = 1 << 10;

  public CollectionMetadata(CollectionEntry entry) {
    this(
        entry,
        entry.queryable(),
        entry.tracksIds(),
        Optional.ofNullable(entry.source()).flatMap(SourceSpec::versionPath));
  }

  /**
   * The document's version, or null if it has none or the source names no version field. Refuses a
   * version that is too long.
   */
  public @Nullable BsonValue versionOf(byte[] document) {
    return checked(versionPath.map(path -> IdentityFields.at(document, path)).orElse(null));
  }

  /**
   * The same for a stored document, which may be from before its field became the version. One that
   * is too long counts as none.
   */
  public @Nullable BsonValue storedVersionOf(byte[] document) {
    return versionPath
        .map(path -> IdentityFields.at(document, path))
        .filter(version -> KeyBuilder.encode(version).length <= MAX_VERSION_BYTES)
        .orElse(null);
  }

  public @Nullable BsonValue checked(@Nullable BsonValue version) {
    if (version == null || KeyBuilder.encode(version).length <= MAX_VERSION_BYTES) return version;
    throw new Refusal(
        ErrorCode.VERSION_TOO_LONG,
        "'%s' is the source's version, and may take %d bytes. Use a number or a date."
            .formatted(versionPath.orElseThrow(), MAX_VERSION_BYTES));
  }

  public int id() {
    return entry.id();
  }

  /** The layout, including the indexes that are still being built. */
  public CollectionLayout layout() {
    return entry.layout();
  }
}
