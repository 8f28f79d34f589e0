/** Calls a cluster over HTTP, as the command line's tools do. */
@NullMarked
package dev.sheaf.api.client;

import org.jspecify.annotations.NullMarked;
