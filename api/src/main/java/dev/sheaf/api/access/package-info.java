/** Who may do what: keys, roles, the cluster's secret and TLS. */
@NullMarked
package dev.sheaf.api.access;

import org.jspecify.annotations.NullMarked;
