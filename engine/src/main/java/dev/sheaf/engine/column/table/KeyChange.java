package dev.sheaf.engine.column.table;

/**
 * A write to one document.
 *
 * @param replaces whether there was a document under the key before
 * @param documentBytes zero for a delete
 */
public record KeyChange(byte[] key, boolean replaces, int documentBytes) {
  boolean isDelete() {
    return documentBytes == 0;
  }
}
