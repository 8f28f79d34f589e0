package dev.sheaf.bench.chaos;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Does to an instance's column segments what a failing disk or a power cut can. */
final class SegmentDamage {
  private static final int FLIPPED_BITS = 20;

  private SegmentDamage() {}

  /** Deletes each file, cuts it short or flips some of its bits, and gives their number. */
  static int inflict(Path data, Random random) {
    try (Stream<Path> all = Files.walk(data)) {
      List<Path> files = all.filter(path -> path.toString().endsWith(".segment")).sorted().toList();
      for (Path file : files) damage(file, random);
      return files.size();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static void damage(Path file, Random random) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    switch (bytes.length == 0 ? 0 : random.nextInt(3)) {
      case 0 -> Files.delete(file);
      case 1 -> Files.write(file, Arrays.copyOf(bytes, random.nextInt(bytes.length)));
      default -> {
        random.ints(FLIPPED_BITS, 0, bytes.length).forEach(at -> bytes[at] ^= 1);
        Files.write(file, bytes);
      }
    }
  }
}
