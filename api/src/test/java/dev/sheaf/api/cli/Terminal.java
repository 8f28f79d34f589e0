package dev.sheaf.api.cli;

import static dev.sheaf.api.Eventually.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.fail;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.awaitility.core.ConditionTimeoutException;

/** One Bash session into which a test pastes commands, as a user would. */
final class Terminal implements AutoCloseable {
  /** A command may have libraries to download. */
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private final Path scratch;
  private final Process shell;
  private int pasted;

  /** Starts in {@code folder}, and keeps its own files in {@code scratch}. */
  Terminal(Path folder, Path scratch, Map<String, String> variables) throws IOException {
    this.scratch = scratch;
    // Without "fail", curl would exit with 0 after an HTTP error.
    Files.writeString(scratch.resolve(".curlrc"), "fail\nno-progress-meter\nnoproxy = \"*\"\n");
    ProcessBuilder builder = new ProcessBuilder("bash", "-e").directory(folder.toFile());
    builder.environment().keySet().removeIf(name -> name.matches("SHEAF_.*|PG.*"));
    builder.environment().put("CURL_HOME", scratch.toString());
    builder.environment().putAll(variables);
    shell = builder.redirectErrorStream(true).redirectOutput(file("out").toFile()).start();
    type("trap 'kill -9 $(jobs -p) 2>/dev/null' EXIT");
  }

  /** Runs commands that must all succeed, and returns what they printed. */
  String run(String commands) throws IOException {
    return runToEnd(commands, "");
  }

  /** Runs commands that may fail, and returns what they printed. */
  String attempt(String commands) throws IOException {
    return runToEnd(commands, "|| true");
  }

  /** Leaves one command running. Returns its output so far, once that includes the text. */
  String start(String command, String text) throws IOException {
    run(command + " &");
    Path output = file("out");
    awaitThat(() -> Files.readString(output).contains(text));
    return Files.readString(output);
  }

  /** Asks all that is running to stop, as Ctrl-C does, and waits until it has. */
  void stopJobs() {
    List<ProcessHandle> jobs = shell.descendants().toList();
    jobs.forEach(ProcessHandle::destroy);
    await().until(() -> jobs.stream().noneMatch(ProcessHandle::isAlive));
  }

  /** Every command so far with its output, for the message of a failure. */
  String transcript() throws IOException {
    StringBuilder all = new StringBuilder();
    for (int each = 1; each <= pasted; each++) {
      all.append("\n$ ").append(Files.readString(scratch.resolve(each + ".sh")));
      all.append(Files.readString(scratch.resolve(each + ".out")));
    }
    return all.toString();
  }

  @Override
  public void close() {
    shell.descendants().forEach(ProcessHandle::destroyForcibly);
    shell.destroyForcibly().onExit().join();
  }

  private String runToEnd(String commands, String ending) throws IOException {
    pasted++;
    Files.writeString(file("sh"), commands + "\n");
    Files.writeString(file("out"), "");
    Path done = file("done");
    type(
        ". '%s' </dev/null >>'%s' 2>&1 %s; : >'%s'"
            .formatted(file("sh"), file("out"), ending, done));
    awaitThat(() -> Files.exists(done));
    return Files.readString(file("out"));
  }

  private void awaitThat(Callable<Boolean> condition) throws IOException {
    try {
      await().atMost(PATIENCE).until(() -> condition.call() || !shell.isAlive());
    } catch (ConditionTimeoutException stuck) {
      fail("The last command is stuck:%s", transcript());
    }
    if (!shell.isAlive()) fail("The last command failed:%s", transcript());
  }

  private Path file(String extension) {
    return scratch.resolve(pasted + "." + extension);
  }

  private void type(String line) throws IOException {
    shell.getOutputStream().write((line + "\n").getBytes(UTF_8));
    shell.getOutputStream().flush();
  }
}
