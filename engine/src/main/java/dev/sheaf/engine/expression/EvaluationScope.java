package dev.sheaf.engine.expression;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.InHand;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.MemberFinder;
import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.value.Values;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The state of one evaluation on one document: its variables, its deadline, and the memory that it
 * holds. Each step releases its arguments' memory and keeps only its result, so the limit applies
 * to what is alive at once. For one thread.
 */
public final class EvaluationScope {
  /** The most memory that one evaluation may hold at once: some two million numbers. */
  static final long MAX_HELD_BYTES = 64L << 20;

  /** About what a value takes on the heap, besides its text. */
  static final int VALUE_BYTES = 32;

  /** What an object takes in addition: a hash table, and an entry for each member. */
  private static final int OBJECT_BYTES = 128;

  private static final int MEMBER_BYTES = 48;

  /** Deep enough to wrap the deepest stored document, and still safe for the stack. */
  public static final int MAX_BUILT_DEPTH = 2 * Documents.MAX_DEPTH;

  /** Some seconds of work. A write is applied under no deadline, and must still end. */
  static final long MAX_STEPS = 500_000_000;

  private static final int STEPS_PER_CHECK = 256;
  private static final int COMPARISONS_PER_CHECK = 1024;
  private static final int CHARS_PER_STEP = 8;
  private static final int LONG_TEXT_CHARS = 256;
  private static final @Nullable BsonValue[] NO_VARIABLES = {};

  private final BsonDocument root;
  private final Deadline deadline;
  private final MemberFinder members;
  private @Nullable BsonValue[] variables = NO_VARIABLES;
  private @Nullable Map<FieldPath, BsonValue> largeFields;
  private Collation collation = Collation.SIMPLE;
  private long heldBytes;
  private long roomBytes = InHand.FREE_BYTES;
  private long steps;
  private int comparisons;
  private long nextCheck = STEPS_PER_CHECK;

  public EvaluationScope(BsonDocument root, Deadline deadline) {
    this(root, deadline, MemberFinder.forOneDocument(deadline));
  }

  EvaluationScope(BsonDocument root, Deadline deadline, MemberFinder members) {
    this.members = members;
    this.root = root;
    this.deadline = deadline;
  }

  /** Refuses a finished result, made of this scope's values, that is too large or too deep. */
  public void checkResult(BsonValue result) {
    heldBytes = 0;
    hold(result, 0);
  }

  /** Evaluates one part of the caller's result, and counts the value as held from then on. */
  public @Nullable BsonValue keep(Expression expression) {
    long mark = enter();
    BsonValue value = expression.evaluate(this);
    heldBytes = mark;
    hold(Operands.orNull(value), 0);
    return value;
  }

  BsonDocument root() {
    return root;
  }

  public Deadline deadline() {
    return deadline;
  }

  public MemberFinder members() {
    return members;
  }

  /**
   * Compares values under the query's collation. It checks the deadline, since an array may be
   * long.
   */
  int compare(BsonValue left, BsonValue right) {
    if (++comparisons % COMPARISONS_PER_CHECK == 0) deadline.spend(Deadline.STEPS_PER_CHECK);
    return collation.compare(left, right);
  }

  Collation collation() {
    return collation;
  }

  void collateBy(Collation rules) {
    collation = rules;
  }

  /**
   * Reads a field of the document. Large values are decoded once, however often a loop reads them.
   */
  @Nullable BsonValue field(FieldPath path) {
    BsonValue known = largeFields == null ? null : largeFields.get(path);
    if (known != null) return known;
    BsonValue value = PathReader.read(root, path, members);
    if (value != null && isLarge(value)) {
      if (largeFields == null) largeFields = new HashMap<>();
      largeFields.put(path, value);
    }
    return value;
  }

  @Nullable BsonValue variable(int slot) {
    return variables[slot];
  }

  void bind(int slot, @Nullable BsonValue value) {
    if (slot >= variables.length) variables = Arrays.copyOf(variables, 2 * slot + 2);
    variables[slot] = value;
  }

  /** Counts one step of work towards the next deadline check. */
  void step() {
    spend(1);
  }

  /** Counts the work of going through an operand once. */
  void stepThrough(@Nullable BsonValue operand) {
    if (operand instanceof BsonArray array) spend(array.size());
    if (operand instanceof BsonString text) spend(text.getValue().length() / CHARS_PER_STEP);
    if (operand instanceof RawBsonDocument raw) spend(raw.getByteLength() / CHARS_PER_STEP);
  }

  /** Starts a step, and gives the mark for {@link #leave}. */
  long enter() {
    step();
    return heldBytes;
  }

  /** Ends a step, and releases the memory of all its values except the result. */
  BsonValue leave(long mark, BsonValue result) {
    heldBytes = mark;
    // A bare scalar is counted once it is in an array or an object.
    if (result.isString() || result.isArray() || result.isDocument()) hold(result, 0);
    return result;
  }

  /** Call before building something that may be much larger than the arguments. */
  public void reserve(long bytes) {
    heldBytes += bytes;
    if (heldBytes > roomBytes) makeRoom();
  }

  private void makeRoom() {
    if (heldBytes > MAX_HELD_BYTES) {
      throw new Refusal(
          ErrorCode.VALUE_TOO_LARGE,
          ("An expression builds more than %d bytes from one document. Build smaller arrays and"
                  + " strings.")
              .formatted(MAX_HELD_BYTES));
    }
    roomBytes = Math.min(MAX_HELD_BYTES, heldBytes + InHand.FREE_BYTES);
    deadline.checkRoom(roomBytes);
  }

  void reserveItems(long count) {
    reserve(count * VALUE_BYTES);
  }

  /**
   * Charges a value's memory. A shared value counts wherever it appears, as it will when written
   * out.
   */
  private void hold(BsonValue value, int depth) {
    step();
    reserve(VALUE_BYTES);
    if (value instanceof BsonString text) {
      reserve(text.getValue().length());
    } else if (value instanceof RawBsonDocument raw) {
      stepThrough(raw);
      reserve(raw.getByteLength());
      checkDepth(depth + RawBson.depthOf(raw.getBackingArray(), raw.getByteOffset()));
    } else if (value instanceof BsonDocument object) {
      checkDepth(depth + 1);
      reserve(OBJECT_BYTES + (long) MEMBER_BYTES * object.size());
      for (Map.Entry<String, BsonValue> member : object.entrySet()) {
        reserve(member.getKey().length());
        hold(member.getValue(), depth + 1);
      }
    } else if (value instanceof BsonArray array) {
      checkDepth(depth + 1);
      for (BsonValue item : array) hold(item, depth + 1);
    } else if (value.isBinary()) {
      reserve(value.asBinary().getData().length);
    } else if (value.isRegularExpression()) {
      reserve(value.asRegularExpression().getPattern().length());
    } else if (value.isJavaScript()) {
      reserve(value.asJavaScript().getCode().length());
    } else if (value.isJavaScriptWithScope()) {
      reserve(value.asJavaScriptWithScope().getCode().length());
      hold(value.asJavaScriptWithScope().getScope(), depth + 1);
    }
  }

  private void spend(int count) {
    steps += count;
    if (steps < nextCheck) return;
    long unreported = steps - (nextCheck - STEPS_PER_CHECK);
    nextCheck = steps + STEPS_PER_CHECK;
    deadline.spend(unreported * (Deadline.STEPS_PER_CHECK / STEPS_PER_CHECK));
    if (steps > MAX_STEPS) {
      throw new Refusal(
          ErrorCode.TOO_COSTLY,
          "An expression takes more than %d steps on one document. Avoid loops within loops."
              .formatted(MAX_STEPS));
    }
  }

  private static void checkDepth(int depth) {
    if (depth > MAX_BUILT_DEPTH) {
      throw new Refusal(
          ErrorCode.TOO_DEEP,
          "An expression builds a value more than %d levels deep. Nest it less."
              .formatted(MAX_BUILT_DEPTH));
    }
  }

  private static boolean isLarge(BsonValue value) {
    if (value.isString()) return value.asString().getValue().length() > LONG_TEXT_CHARS;
    return value.isArray()
        || value.isBinary()
        || value.isRegularExpression()
        || Values.isCode(value);
  }
}
