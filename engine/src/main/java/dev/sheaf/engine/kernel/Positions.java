package dev.sheaf.engine.kernel;

import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.Frame;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.ObjIntConsumer;

/**
 * The order of the rows at one point of a pipeline. A row's <i>position</i> is bytes that order as
 * the rows do. No two rows share one, none is the start of another, and none depends on which shard
 * holds the row.
 */
@FunctionalInterface
public interface Positions {
  PositionReader reader(KernelCompiler compiler);

  /** For one thread. Both ways to read a batch may throw {@link BatchTooLarge}. */
  interface PositionReader {
    /**
     * Fills in a number for each row, which is far cheaper than its position. Of two rows with
     * different numbers, that with the lesser one, as unsigned, comes first.
     */
    void prefixes(Batch batch, long[] into);

    /** Gives what appends the position at each index, until the next call. */
    ObjIntConsumer<KeyBuilder> load(Batch batch);
  }

  static Positions ofFrame() {
    return compiler ->
        new PositionReader() {
          @Override
          public void prefixes(Batch batch, long[] into) {
            Frame.DocumentFrame frame = (Frame.DocumentFrame) batch.frame();
            for (int i = 0; i < batch.count(); i++) into[i] = frame.positionPrefix(batch.rows()[i]);
          }

          @Override
          public ObjIntConsumer<KeyBuilder> load(Batch batch) {
            Frame.DocumentFrame frame = (Frame.DocumentFrame) batch.frame();
            return (key, index) -> frame.appendPosition(batch.rows()[index], key);
          }
        };
  }

  /** In a batch of items: by their owners, and then as they lie in their arrays. */
  default Positions ofItems() {
    return compiler -> {
      PositionReader owners = reader(compiler);
      return new PositionReader() {
        @Override
        public void prefixes(Batch batch, long[] into) {
          owners.prefixes(batch.parent(), into);
        }

        @Override
        public ObjIntConsumer<KeyBuilder> load(Batch batch) {
          ObjIntConsumer<KeyBuilder> ofOwner = owners.load(batch.parent());
          int[] ordinals = batch.owners().ordinals();
          return (key, index) -> {
            ofOwner.accept(key, index);
            if (ordinals[index] >= 0) key.unsigned(ordinals[index], Integer.BYTES);
          };
        }
      };
    };
  }

  /** A random order. It is a salted hash of this one, so that a row keeps its place. */
  default Positions shuffled() {
    long salt = ThreadLocalRandom.current().nextLong();
    return compiler -> {
      PositionReader before = reader(compiler);
      KeyBuilder old = new KeyBuilder();
      return new PositionReader() {
        @Override
        public void prefixes(Batch batch, long[] into) {
          ObjIntConsumer<KeyBuilder> positions = before.load(batch);
          for (int i = 0; i < batch.count(); i++) into[i] = hashAt(positions, i);
        }

        @Override
        public ObjIntConsumer<KeyBuilder> load(Batch batch) {
          ObjIntConsumer<KeyBuilder> positions = before.load(batch);
          return (key, index) ->
              key.unsigned(hashAt(positions, index), Long.BYTES)
                  .bytes(old.array(), 0, old.length());
        }

        private long hashAt(ObjIntConsumer<KeyBuilder> positions, int index) {
          positions.accept(old.truncate(0), index);
          long hash = salt;
          for (int at = 0; at < old.length(); at += Long.BYTES) {
            hash = new SplittableRandom(hash ^ old.wordAt(at)).nextLong();
          }
          return hash;
        }
      };
    };
  }

  /** The same order, with a byte before each position. */
  default Positions after(int number) {
    return compiler -> {
      PositionReader before = reader(compiler);
      return new PositionReader() {
        @Override
        public void prefixes(Batch batch, long[] into) {
          // The inputs' own prefixes need not be comparable, so only the number counts.
          Arrays.fill(into, 0, batch.count(), number);
        }

        @Override
        public ObjIntConsumer<KeyBuilder> load(Batch batch) {
          ObjIntConsumer<KeyBuilder> positions = before.load(batch);
          return (key, index) -> positions.accept(key.put(number), index);
        }
      };
    };
  }
}
