package dev.sheaf.bench.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.Pause;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A process that this program started: what it takes up, and the ways to break it. */
public final class Server {
  private static final int KIBIBYTE = 1024;
  private static final Pattern FIRST_NUMBER = Pattern.compile("(\\d+)");
  private static final Pattern HISTOGRAM_TOTAL = Pattern.compile("Total +\\d+ +(\\d+)");
  private static final int LOG_LINES_SHOWN = 10;
  private static final int LONGEST_STOP_SECONDS = 120;

  private ProcessBuilder command;
  private final Path data;
  private final Path log;
  private volatile Process process;
  private boolean retired;

  /** Starts it. The log begins afresh, and goes on through restarts. */
  Server(ProcessBuilder command, Path data, Path log) {
    this.command = command.redirectErrorStream(true).redirectOutput(log.toFile());
    this.data = data;
    this.log = log;
    process = launch();
    command.redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
  }

  public String name() {
    return data.getFileName().toString();
  }

  public long pid() {
    return process.pid();
  }

  public Path data() {
    return data;
  }

  public Duration cpuTime() {
    return process.info().totalCpuDuration().orElse(Duration.ZERO);
  }

  public long residentBytes() {
    return KIBIBYTE * numberPrintedBy(FIRST_NUMBER, "ps", "-o", "rss=", "-p", Long.toString(pid()));
  }

  /** The blocks in use, since Kafka's index files are sparse. */
  public long diskBytes() {
    return KIBIBYTE * numberPrintedBy(FIRST_NUMBER, "du", "-sk", data.toString());
  }

  /** What a Java process still has on its heap after a full collection. */
  public long liveHeapBytes() {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    return numberPrintedBy(HISTOGRAM_TOTAL, jcmd, Long.toString(pid()), "GC.class_histogram");
  }

  /** Starts it again, once it has been stopped or killed. */
  public synchronized void start() {
    if (retired) throw new BenchFailure("The run is ending");
    process = launch();
  }

  synchronized void replaceCommand(ProcessBuilder other) {
    command =
        other
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
  }

  /** Asks it to stop, and waits until it has. */
  public void stop() {
    askToStop();
    process.onExit().completeOnTimeout(process, LONGEST_STOP_SECONDS, SECONDS).join();
    if (process.isAlive()) throw new BenchFailure(name() + " did not stop when it was asked to");
  }

  public void kill() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
  }

  public void killAndWipe() {
    kill();
    Scratch.remove(data);
  }

  /** Freezes it, as a long collection or a stalled machine would. */
  public void pauseFor(Duration time) {
    signal("-STOP");
    try {
      Pause.of(time);
    } finally {
      signal("-CONT");
    }
  }

  public void checkAlive() {
    if (process.isAlive()) return;
    try {
      List<String> lines = Files.readAllLines(log);
      List<String> last = lines.subList(Math.max(0, lines.size() - LOG_LINES_SHOWN), lines.size());
      throw new BenchFailure(name() + " has stopped. Its log ends:\n" + String.join("\n", last));
    } catch (IOException e) {
      throw new BenchFailure(name() + " has stopped, and its log cannot be read", e);
    }
  }

  void dumpThreads() {
    if (process.isAlive()) signal("-QUIT");
  }

  /** Kills it for good. */
  synchronized void retire() {
    retired = true;
    kill();
  }

  void askToStop() {
    process.destroy();
  }

  static boolean listensOn(int port) {
    try (Socket socket = new Socket()) {
      socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
      return true;
    } catch (IOException notYet) {
      return false;
    }
  }

  private Process launch() {
    try {
      Files.createDirectories(data);
      return command.start();
    } catch (IOException e) {
      throw new BenchFailure("Cannot start " + name(), e);
    }
  }

  /** Only a live process is signalled, since a dead one's id may be another's by now. */
  private void signal(String signal) {
    checkAlive();
    try {
      Process kill = new ProcessBuilder("sh", "-c", "kill " + signal + " " + pid()).start();
      if (kill.onExit().join().exitValue() != 0) throw new BenchFailure("Cannot signal " + name());
    } catch (IOException e) {
      throw new BenchFailure("Cannot signal " + name(), e);
    }
  }

  private static long numberPrintedBy(Pattern where, String... command) {
    try (InputStream output = new ProcessBuilder(command).start().getInputStream()) {
      Matcher number = where.matcher(new String(output.readAllBytes(), UTF_8));
      if (!number.find()) throw new BenchFailure(String.join(" ", command) + " printed no size");
      return Long.parseLong(number.group(1));
    } catch (IOException e) {
      throw new BenchFailure("Cannot run " + command[0], e);
    }
  }
}
