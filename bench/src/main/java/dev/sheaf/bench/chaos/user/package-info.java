/** The clients of a chaos run. They record what they see, and judge none of it. */
@NullMarked
package dev.sheaf.bench.chaos.user;

import org.jspecify.annotations.NullMarked;
