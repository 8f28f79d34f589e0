/** How instances call each other: bytes over pooled HTTP connections, on the clients' port. */
@NullMarked
package dev.sheaf.api.peer;

import org.jspecify.annotations.NullMarked;
