package dev.sheaf.engine.kernel;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.kernel.function.VectorFunction;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.BatchTooLarge;
import dev.sheaf.engine.vector.EntryMemo;
import dev.sheaf.engine.vector.ValueHashes;
import dev.sheaf.engine.vector.Vector;
import java.util.Arrays;
import java.util.List;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * An operator that takes values and gives a value. Its vector function does the usual cases, and
 * the row evaluator does the rest, from the same arguments. If only one argument varies, a result
 * is worked out once for each dictionary entry.
 */
final class CallComputation implements Kernel.Computation {
  private static final int RECENT_SLOTS = 4096;

  /** Marks an entry whose result is being worked out. */
  private static final int PENDING = Vector.MIXED;

  /** Takes the value of each argument that varies. Null is a missing value. */
  @FunctionalInterface
  interface RowFunction {
    @Nullable BsonValue apply(@Nullable BsonValue[] values);
  }

  private final String name;
  private final Kernel[] arguments;
  private final int[] varying;
  private final VectorFunction function;
  private final RowFunction fallback;
  private final KernelCompiler compiler;
  private final Vector[] values;

  /** Which generation of the result's entries the remembered results refer to. */
  private int generation = -1;

  private final EntryMemo kindOfEntry = new EntryMemo();
  private long[] payloadOfEntry = {};
  private final Vector fresh = new Vector();
  private final Vector spread = new Vector();

  /** The row evaluator's recent results for values that are not entries, by their hash. */
  private @Nullable RecentResult[] recent = {};

  private record RecentResult(byte kind, long payload, byte resultKind, long result) {}

  /**
   * @param varying which of the arguments are not constants
   */
  CallComputation(
      String name,
      List<Shape> arguments,
      int[] varying,
      VectorFunction function,
      RowFunction fallback,
      KernelCompiler compiler) {
    this.name = name;
    this.arguments = arguments.stream().map(compiler::kernelOf).toArray(Kernel[]::new);
    this.varying = varying;
    this.function = function;
    this.fallback = fallback;
    this.compiler = compiler;
    this.values = new Vector[arguments.size()];
  }

  /** For work that has no vector function. */
  static CallComputation byRows(
      String name, List<Shape> inputs, RowFunction function, KernelCompiler compiler) {
    VectorFunction none =
        (arguments, out) -> {
          out.setUnknown(0);
          return out.finishAsFirst();
        };
    return new CallComputation(
        name, inputs, Batch.range(0, inputs.size()), none, function, compiler);
  }

  static boolean areKnown(Vector[] vectors, int index) {
    for (Vector vector : vectors) {
      if (vector.kindAt(index) == Vector.UNKNOWN) return false;
    }
    return true;
  }

  @Override
  public Vector compute(Batch batch, Vector out) {
    for (int i = 0; i < values.length; i++) values[i] = arguments[i].evaluate(batch);
    int count = batch.count();
    if (varying.length > 1) return apply(out.start(count));
    if (varying.length == 0) {
      apply(out.start(1));
      spread.borrow(count, out.entries()).set(0, out.kindAt(0), out.payloads()[0]);
      return spread.finishAsFirst();
    }

    if (out.resume(count).entries().generation() != generation) {
      generation = out.entries().generation();
      kindOfEntry.forget();
      Arrays.fill(recent, null);
    }
    Vector only = values[varying[0]];
    return only.has(Vector.ENTRY) ? byEntry(only, out) : apply(out);
  }

  private Vector byEntry(Vector only, Vector out) {
    int count = only.count();
    byte[] kinds = only.kinds();
    long[] payloads = only.payloads();
    int[] known = kindOfEntry.of(only.entries());
    if (payloadOfEntry.length < known.length) {
      payloadOfEntry = Arrays.copyOf(payloadOfEntry, known.length);
    }
    if (only.kind() == Vector.ENTRY
        && spreadKnown(payloads, known, spread.borrow(count, out.entries()))) {
      return spread.finish();
    }
    int[] wanted = new int[count];
    int found = 0;
    for (int i = 0; i < count; i++) {
      if (kinds[i] == Vector.ENTRY) {
        if (known[(int) payloads[i]] != EntryMemo.NONE) continue;
        known[(int) payloads[i]] = PENDING;
      }
      wanted[found++] = i;
    }
    spread.borrow(count, out.entries());
    if (found > 0) learn(only, wanted, found, known, out);
    for (int i = 0; i < count; i++) {
      if (kinds[i] != Vector.ENTRY) continue;
      spread.set(i, (byte) known[(int) payloads[i]], payloadOfEntry[(int) payloads[i]]);
    }
    return spread.finish();
  }

  /** Gives each entry its result, and returns false at the first that has none yet. */
  private boolean spreadKnown(long[] entries, int[] known, Vector into) {
    byte[] kinds = into.kinds();
    long[] payloads = into.payloads();
    for (int i = 0; i < into.count(); i++) {
      int kind = known[(int) entries[i]];
      if (kind == EntryMemo.NONE) return false;
      kinds[i] = (byte) kind;
      payloads[i] = payloadOfEntry[(int) entries[i]];
    }
    return true;
  }

  private void learn(Vector only, int[] wanted, int count, int[] known, Vector out) {
    values[varying[0]] = fresh.gather(only, wanted, count);
    try {
      apply(out.borrow(count, out.entries()));
    } catch (BatchTooLarge large) {
      kindOfEntry.forget();
      throw large;
    }
    for (int i = 0; i < count; i++) {
      if (fresh.kindAt(i) == Vector.ENTRY) {
        known[(int) fresh.payloads()[i]] = out.kindAt(i);
        payloadOfEntry[(int) fresh.payloads()[i]] = out.payloads()[i];
      } else {
        spread.set(wanted[i], out.kindAt(i), out.payloads()[i]);
      }
    }
  }

  private Vector apply(Vector out) {
    if (!function.apply(values, out).has(Vector.UNKNOWN)) return out;
    for (int i = 0; i < out.count(); i++) {
      if (out.kindAt(i) != Vector.UNKNOWN || !areKnown(values, i)) continue;
      if (varying.length == 1 && values[varying[0]].kindAt(i) != Vector.ENTRY) recall(i, out);
      else byRow(i, out);
    }
    return out.finish();
  }

  private void recall(int index, Vector out) {
    byte kind = values[varying[0]].kindAt(index);
    long payload = values[varying[0]].payloads()[index];
    if (recent.length == 0) recent = new RecentResult[compiler.grantsCache() ? RECENT_SLOTS : 1];
    int slot = ValueHashes.ofLong(payload + kind) & (recent.length - 1);
    RecentResult earlier = recent[slot];
    if (earlier != null && earlier.kind() == kind && earlier.payload() == payload) {
      out.set(index, earlier.resultKind(), earlier.result());
    } else {
      byRow(index, out);
      recent[slot] = new RecentResult(kind, payload, out.kindAt(index), out.payloads()[index]);
    }
  }

  private void byRow(int index, Vector out) {
    @Nullable BsonValue[] inputs = new BsonValue[varying.length];
    boolean anyPresent = false;
    for (int i = 0; i < inputs.length; i++) {
      inputs[i] = values[varying[i]].valueAt(index);
      anyPresent |= !Vector.isNullOrMissing(values[varying[i]].kindAt(index));
    }
    // A constant result, or that of a null, is not worth a line in the plan.
    if (anyPresent) compiler.noteFallback(name);
    try {
      out.set(index, fallback.apply(inputs));
    } catch (Refusal refusal) {
      Kernel.fail(refusal, out, index);
    }
  }
}
