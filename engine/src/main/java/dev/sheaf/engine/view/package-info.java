/** What a view's pipeline makes of one document, and how a shard keeps the view's rows. */
@NullMarked
package dev.sheaf.engine.view;

import org.jspecify.annotations.NullMarked;
