/** Breaks a cluster's processes while clients use it. */
@NullMarked
package dev.sheaf.bench.chaos;

import org.jspecify.annotations.NullMarked;
