package dev.sheaf.engine.filter;

/** How a value must stand to an operand. */
public enum Comparison {
  EQ(0b010),
  LT(0b001),
  LTE(0b011),
  GT(0b100),
  GTE(0b110);

  /** One bit each, from the lowest, for less, equal and greater. */
  private final int accepted;

  Comparison(int accepted) {
    this.accepted = accepted;
  }

  /** Whether it holds, given the result of comparing the value with the operand. */
  public boolean holds(int order) {
    return (accepted >> (Integer.signum(order) + 1) & 1) != 0;
  }
}
