/** Holds a history against Sheaf's guarantees. It knows nothing of a cluster. */
@NullMarked
package dev.sheaf.bench.check;

import org.jspecify.annotations.NullMarked;
