package dev.sheaf.bench.differential;

/** How Sheaf departed from MongoDB. Shrinking keeps the symptom, so that it stays on one fault. */
record Difference(Symptom symptom, String detail) {
  enum Symptom {
    /** Sheaf answered otherwise. */
    ANSWER,
    /** Sheaf refused what MongoDB answered. */
    REFUSED,
    /** Sheaf answered what MongoDB refused. */
    ACCEPTED,
    /** The collections differ after a write. */
    STORED,
    /** A view differs from its pipeline's result. */
    VIEW,
    /** Sheaf failed, or did not answer. */
    FAILED
  }
}
