package dev.sheaf.api.cli;

import static dev.sheaf.api.Eventually.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The command as a process of its own. All its files go into one folder. */
public final class SheafProcess implements AutoCloseable {
  private final Process process;
  private final Path log;

  public SheafProcess(Path folder, Object... arguments) throws IOException {
    this(List.of("-XX:+UseSerialGC"), folder, arguments);
  }

  SheafProcess(List<String> javaFlags, Path folder, Object... arguments) throws IOException {
    this(System.getProperty("java.class.path"), javaFlags, folder, arguments);
  }

  /** Of another build. */
  SheafProcess(String classPath, List<String> javaFlags, Path folder, Object... arguments)
      throws IOException {
    log = Files.createTempFile(folder, "output", ".log");
    Path home = Files.createDirectories(homeIn(folder));
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(javaFlags);
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=" + home));
    command.addAll(List.of("-cp", classPath, Sheaf.class.getName()));
    for (Object argument : arguments) command.add(argument.toString());
    ProcessBuilder builder = new ProcessBuilder(command).directory(home.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("SHEAF_"));
    process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  /** Its working directory, and that of its temporary files. */
  static Path homeIn(Path folder) {
    return folder.resolve("home");
  }

  static ServerSocket takePort() throws IOException {
    return new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"));
  }

  public static int freePort() throws IOException {
    try (ServerSocket trial = takePort()) {
      return trial.getLocalPort();
    }
  }

  /** All that it has printed, once that includes the text. */
  String awaitOutput(String text) throws IOException {
    await().until(() -> Files.readString(log).contains(text) || !process.isAlive());
    String output = Files.readString(log);
    assertThat(output).contains(text);
    return output;
  }

  /** Asks it to stop, as Ctrl-C does. */
  void stop() {
    process.destroy();
    await().until(() -> !process.isAlive());
  }

  /** Kills it. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
