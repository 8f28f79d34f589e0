/**
 * MongoDB's commands, translated into calls of the services. Start at {@link
 * dev.sheaf.api.wire.command.Commands}.
 */
@NullMarked
package dev.sheaf.api.wire.command;

import org.jspecify.annotations.NullMarked;
