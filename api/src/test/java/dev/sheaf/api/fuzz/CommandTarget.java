package dev.sheaf.api.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.topology.command.Command;
import dev.sheaf.topology.command.Commands;
import dev.sheaf.topology.definition.UnreadableFormat;

/**
 * A stray record in a log does nothing. One with a right checksum is a command that can be written
 * again, or is named as another release's.
 */
public final class CommandTarget {
  private CommandTarget() {}

  public static void fuzzerTestOneInput(byte[] record) {
    byte[] sealed = Checksums.append(record);
    Command command;
    try {
      command = Commands.decode(sealed);
    } catch (UnreadableFormat named) {
      command = new Command.Barrier();
    }
    byte[] written = Commands.encode(command);
    assertThat(Commands.encode(Commands.decode(written))).isEqualTo(written);

    sealed[sealed.length - 1]++;
    assertThat(Commands.decode(sealed)).isEqualTo(new Command.Barrier());
  }
}
