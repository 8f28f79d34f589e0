package dev.sheaf.engine.limit;

/** Checks a deadline once in so many steps of a loop, since reading the clock costs. One thread. */
public final class Pace {
  private static final int STEPS_PER_CHECK = 256;

  private final Deadline deadline;
  private int steps;

  public Pace(Deadline deadline) {
    this.deadline = deadline;
  }

  public void step() {
    if (++steps % STEPS_PER_CHECK == 0) deadline.check();
  }
}
