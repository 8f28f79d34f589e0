package dev.sheaf.topology.command;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.sheaf.topology.definition.Records;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A command in Kafka: the format's version, the length of its name, its name, and its BSON. */
public final class Commands {
  private static final byte VERSION = 1;
  private static final int NAME_START = 2;
  private static final Map<String, Class<?>> TYPES =
      leavesOf(Command.class).collect(Collectors.toMap(Class::getSimpleName, type -> type));

  private Commands() {}

  public static byte[] encode(Command command) {
    byte[] name = command.getClass().getSimpleName().getBytes(US_ASCII);
    byte[] header =
        ByteBuffer.allocate(NAME_START + name.length)
            .put(VERSION)
            .put((byte) name.length)
            .put(name)
            .array();
    return Records.encodeAfter(header, command);
  }

  /** Fails on one that it does not know: skipping a newer release's command would lose a write. */
  public static Command decode(byte[] bytes) {
    Class<?> type =
        bytes[0] == VERSION ? TYPES.get(new String(bytes, NAME_START, bytes[1], US_ASCII)) : null;
    if (type == null) {
      throw new IllegalStateException(
          "The log holds a command that this release cannot read. Upgrade this instance.");
    }
    return (Command) Records.decodeFrom(bytes, NAME_START + bytes[1], type);
  }

  private static Stream<Class<?>> leavesOf(Class<?> type) {
    return type.isSealed()
        ? Arrays.stream(type.getPermittedSubclasses()).flatMap(Commands::leavesOf)
        : Stream.of(type);
  }
}
