/** Tools that judge Sheaf from outside, through its processes, Kafka and HTTP. */
@NullMarked
package dev.sheaf.bench;

import org.jspecify.annotations.NullMarked;
