package dev.sheaf.api.fuzz;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;

/** Cursors and commands end in a checksum, which a fuzzer would never get past by itself. */
final class Checksums {
  private Checksums() {}

  static byte[] append(byte[] bytes) {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes);
    return ByteBuffer.allocate(bytes.length + Integer.BYTES)
        .put(bytes)
        .putInt((int) checksum.getValue())
        .array();
  }

  static byte[] strip(byte[] sealed) {
    return Arrays.copyOf(sealed, sealed.length - Integer.BYTES);
  }
}
