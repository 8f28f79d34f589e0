package dev.sheaf.bench.client;

/** A server turned a request down because of what it asked, not because anything broke. */
public final class Refused extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean duplicateKey;

  Refused(String reason, boolean duplicateKey) {
    super(reason);
    this.duplicateKey = duplicateKey;
  }

  public boolean isDuplicateKey() {
    return duplicateKey;
  }
}
