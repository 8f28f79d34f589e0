package dev.sheaf.engine.column.vector;

/** Says, while a pipeline is compiled, that it must be run on rows. */
public final class NoColumnForm extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public NoColumnForm(String reason) {
    super(reason, null, false, false);
  }
}
