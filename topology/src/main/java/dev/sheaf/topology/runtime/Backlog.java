package dev.sheaf.topology.runtime;

/**
 * Finds the moment to commit: after the last of the commands that were polled together. A lone
 * write then commits at once, and writes that arrive during a commit share the next. For the stream
 * thread alone.
 */
final class Backlog {

  private int waiting;
  private boolean awaited;

  /** Notes that a command was applied, and says whether to commit now, ahead of the interval. */
  boolean shouldCommitAfter(boolean urgent) {
    awaited |= urgent;
    if (--waiting > 0 || !awaited) return false;
    awaited = false;
    return true;
  }

  void polled(int commands) {
    waiting = commands;
  }
}
