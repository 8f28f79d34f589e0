package dev.sheaf.topology.machine;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.command.WriteCommand.Swept;
import java.util.List;
import org.bson.BsonDocument;

/**
 * The documents that a write has been through already, before their chunks or their key changed.
 */
final class SweptKeys {
  static final SweptKeys NONE = new SweptKeys(List.of());

  private record Part(CollectionLayout layout, KeyRanges keys) {}

  private final List<Part> parts;

  SweptKeys(List<Swept> swept) {
    parts = swept.stream().map(SweptKeys::partOf).toList();
  }

  private static Part partOf(Swept swept) {
    BsonDocument definition =
        swept.shardKey().isEmpty()
            ? new BsonDocument()
            : new BsonDocument("shardKey", swept.shardKey());
    Members members =
        Members.of(
            "a former layout",
            definition,
            CollectionLayout.DEFINITION_FIELDS.toArray(String[]::new));
    return new Part(
        CollectionLayout.define(swept.collection(), "", members, 1, 0),
        KeyRanges.union(swept.keys()));
  }

  /** The shard's stored keys that it has not been through. */
  KeyRanges leftOf(CollectionLayout layout, int shard) {
    KeyRanges left = layout.ownedKeys(shard);
    for (Part part : parts) left = left.minus(part.keys());
    return left;
  }

  boolean hadUnderOtherKey(CollectionLayout layout, byte[] document) {
    return parts.stream()
        .anyMatch(part -> part.layout().id() != layout.id() && wasIn(part, document));
  }

  private static boolean wasIn(Part part, byte[] document) {
    try {
      return part.keys().contains(part.layout().place(document).storedKey());
    } catch (Refusal writtenSince) {
      return false;
    }
  }
}
