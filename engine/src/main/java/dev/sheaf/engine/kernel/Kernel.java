package dev.sheaf.engine.kernel;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.BatchTooLarge;
import dev.sheaf.engine.vector.Vector;
import org.jspecify.annotations.Nullable;

/** Computes one vector for each batch. It keeps its last result, so its readers share the work. */
final class Kernel {
  /** Less than this need not be counted, since a plan's kernels are bounded in number. */
  private static final long FREE_BYTES = 32 << 10;

  /** A kernel's work. Bad data gives {@link Vector#UNKNOWN}, not an error. */
  @FunctionalInterface
  interface Computation {
    /** Returns {@code out}, or any vector that stays as it is until the next batch. */
    Vector compute(Batch batch, Vector out);
  }

  private final Computation computation;
  private final KernelCompiler compiler;
  private final Vector out = new Vector();
  private Vector result = out;
  private @Nullable Batch last;
  private long countedBytes = FREE_BYTES;

  Kernel(Computation computation, KernelCompiler compiler) {
    this.computation = computation;
    this.compiler = compiler;
  }

  static Vector unknown(Batch batch, Vector out) {
    out.start(batch.count()).setUnknown(0);
    return out.finishAsFirst();
  }

  /** Makes a value unknown if it is the data that the refusal is about. */
  static void fail(Refusal refusal, Vector out, int index) {
    if (refusal.kind() == Refusal.Kind.DEADLINE || refusal.kind() == Refusal.Kind.BUSY) {
      throw refusal;
    }
    out.setUnknown(index);
  }

  /** Throws {@link BatchTooLarge} only for a batch of several rows. */
  Vector evaluate(Batch batch) {
    if (batch == last) return result;
    last = null;
    try {
      result = batch.count() == 0 ? new Vector().finish() : computation.compute(batch, out);
    } catch (BatchTooLarge large) {
      if (batch.count() > 1) throw large;
      result = unknown(batch, out);
    }
    if (out.ownBytes() > countedBytes) {
      compiler.hold(out.ownBytes() - countedBytes);
      countedBytes = out.ownBytes();
    }
    last = batch;
    return result;
  }
}
