package dev.sheaf.engine.column.vector;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.column.block.Column;
import dev.sheaf.engine.column.block.Dictionary;
import dev.sheaf.engine.column.block.Field;
import dev.sheaf.engine.column.block.Range;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Any expression, by the row evaluator. One that reads a single column is evaluated once for each
 * entry of its dictionary, and one that reads none once in all.
 */
final class RowKernel implements Kernel {
  private static final int NOT_SHARED = -1;

  private final Formula formula;
  private final @Nullable Field onlyField;
  private final Vector result = new Vector();

  /** The one whose codes the results below are kept by. */
  private @Nullable Dictionary dictionary;

  private byte[] knownKinds = {Vector.MIXED};
  private long[] knownPayloads = {0};

  RowKernel(Formula formula) {
    List<Input> inputs = formula.inputs();
    this.formula = formula;
    this.onlyField =
        inputs.size() == 1 && inputs.get(0) instanceof Input.Stored stored ? stored.field() : null;
  }

  @Override
  public Vector evaluate(Batch batch) {
    if (result.start()) Arrays.fill(knownKinds, Vector.MIXED);
    IntUnaryOperator slots = slotsOf(batch);
    for (int i = 0; i < batch.count(); i++) {
      int slot = slots.applyAsInt(i);
      if (slot != NOT_SHARED && knownKinds[slot] != Vector.MIXED) {
        result.set(i, knownKinds[slot], knownPayloads[slot]);
        continue;
      }
      compute(batch, i);
      if (slot != NOT_SHARED) {
        knownKinds[slot] = result.kindAt(i);
        knownPayloads[slot] = result.payloads[i];
      }
    }
    return result.finish();
  }

  /** Where each index's result is kept for others that have the same input. */
  private IntUnaryOperator slotsOf(Batch batch) {
    if (onlyField == null) return formula.inputs().isEmpty() ? index -> 0 : index -> NOT_SHARED;
    Column current = batch.block().column(onlyField);
    if (current.dictionary() != dictionary) {
      dictionary = current.dictionary();
      knownKinds = new byte[current.firstArrayCode()];
      knownPayloads = new long[knownKinds.length];
      Arrays.fill(knownKinds, Vector.MIXED);
    }
    int[] positions = batch.positionsIn(onlyField);
    Range entries = current.entryCodes();
    return index -> {
      int code = current.codeAt(positions[index]);
      return entries.contains(code) ? code : NOT_SHARED;
    };
  }

  private void compute(Batch batch, int index) {
    try {
      result.set(index, formula.byRow(batch, index));
    } catch (Refusal refusal) {
      if (refusal.kind() == Refusal.Kind.DEADLINE) throw refusal;
      result.setUnknown(index);
    }
  }
}
