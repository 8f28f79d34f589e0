package dev.sheaf.topology;

/** An instance cannot start, for a reason that its message gives the user in one line. */
public final class StartupFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  StartupFailure(String message) {
    super(message);
  }
}
