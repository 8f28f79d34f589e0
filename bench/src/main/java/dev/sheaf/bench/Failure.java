package dev.sheaf.bench;

/** Ends a run with a message that is enough by itself, so that no stack trace is shown. */
public final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Failure(String message) {
    super(message);
  }

  public Failure(String message, Throwable cause) {
    super(message + ": " + cause.getMessage(), cause);
  }
}
