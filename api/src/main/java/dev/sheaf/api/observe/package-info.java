/** Prometheus metrics and the slow-query log. */
@NullMarked
package dev.sheaf.api.observe;

import org.jspecify.annotations.NullMarked;
