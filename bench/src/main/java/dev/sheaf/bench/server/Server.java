package dev.sheaf.bench.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.bench.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A running process, and what it takes up. */
public record Server(long pid, Path data) {
  private static final int KIBIBYTE = 1024;
  private static final Pattern FIRST_NUMBER = Pattern.compile("(\\d+)");
  private static final Pattern HISTOGRAM_TOTAL = Pattern.compile("Total +\\d+ +(\\d+)");

  public long residentBytes() {
    return KIBIBYTE * numberPrintedBy(FIRST_NUMBER, "ps", "-o", "rss=", "-p", Long.toString(pid));
  }

  /** The blocks in use, since Kafka's index files are sparse. */
  public long diskBytes() {
    return KIBIBYTE * numberPrintedBy(FIRST_NUMBER, "du", "-sk", data.toString());
  }

  /** What a Java process still has on its heap after a full collection. */
  public long liveHeapBytes() {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    return numberPrintedBy(HISTOGRAM_TOTAL, jcmd, Long.toString(pid), "GC.class_histogram");
  }

  static boolean listensOn(int port) {
    try (Socket socket = new Socket()) {
      socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
      return true;
    } catch (IOException notYet) {
      return false;
    }
  }

  private static long numberPrintedBy(Pattern where, String... command) {
    try (InputStream output = new ProcessBuilder(command).start().getInputStream()) {
      Matcher number = where.matcher(new String(output.readAllBytes(), UTF_8));
      if (!number.find()) throw new Failure(String.join(" ", command) + " printed no size");
      return Long.parseLong(number.group(1));
    } catch (IOException e) {
      throw new Failure("Cannot run " + command[0], e);
    }
  }
}
