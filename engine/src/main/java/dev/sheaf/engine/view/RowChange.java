package dev.sheaf.engine.view;

/**
 * A row that a view gains or loses, or for a grouped view, what one document gives to a group.
 *
 * @param shard the shard that owns the key
 * @param key in the view's document space
 */
public record RowChange(int shard, byte[] key, byte[] value, boolean adds) {}
