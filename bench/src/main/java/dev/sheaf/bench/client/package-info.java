/** Sends one request to Sheaf or to MongoDB, and compares what they answer. */
@NullMarked
package dev.sheaf.bench.client;

import org.jspecify.annotations.NullMarked;
