/** How the clients of a chaos run reach a cluster that is being broken. */
@NullMarked
package dev.sheaf.bench.chaos.link;

import org.jspecify.annotations.NullMarked;
