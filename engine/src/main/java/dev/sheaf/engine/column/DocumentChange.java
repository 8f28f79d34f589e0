package dev.sheaf.engine.column;

import org.jspecify.annotations.Nullable;

/**
 * A put of a document or, with a null document, a delete.
 *
 * @param storedKey the whole store key, which may be kept and so must not be changed
 */
public record DocumentChange(byte[] storedKey, byte @Nullable [] document) {}
