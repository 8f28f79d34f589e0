/** What a query means and how it is split and merged, with no Kafka, HTTP, disk or wall clock. */
@NullMarked
package dev.sheaf.engine;

import org.jspecify.annotations.NullMarked;
