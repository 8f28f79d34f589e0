package dev.sheaf.api.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The package that Maven last built, unpacked into a test's folder. The manual's ports may be in
 * use on this machine, so free ones stand in for them. Nothing else is changed.
 */
final class UnpackedPackage {
  private static final String BUILD = "Build it with: mvn package -DskipTests";
  private static final List<String> PORTS =
      List.of("5544", "7070", "7071", "8080", "8083", "9092", "27017");
  private static final Pattern PORT = Pattern.compile("\\b(" + String.join("|", PORTS) + ")\\b");

  private final Path folder;
  private final Path root;
  private final Map<String, String> freePorts = new HashMap<>();

  /** Skips the test if there is no package. */
  UnpackedPackage(Path folder) throws IOException, InterruptedException {
    this.folder = folder;
    this.root = Files.createDirectory(folder.resolve("unpacked here"));
    Process tar =
        new ProcessBuilder("tar", "-xzf", archive(), "-C", root.toString(), "--strip-components=1")
            .start();
    assertThat(tar.waitFor()).as("the status of tar").isZero();

    // All are held at once, so that no two are the same.
    List<ServerSocket> held = new ArrayList<>();
    for (String port : PORTS) {
      held.add(SheafProcess.takePort());
      freePorts.put(port, String.valueOf(held.get(held.size() - 1).getLocalPort()));
    }
    for (ServerSocket socket : held) socket.close();
  }

  Path root() {
    return root;
  }

  /** Puts the free ports into one of its files, which must be the same as the checkout's. */
  Path withFreePorts(Path name) throws IOException {
    Path file = root.resolve(name);
    assertThat(file)
        .as("The package is out of date. " + BUILD)
        .hasSameTextualContentAs(Path.of("..").resolve(name));
    String text = Files.readString(file);
    return Files.writeString(
        file, PORT.matcher(text).replaceAll(port -> freePorts.get(port.group())));
  }

  /** A terminal in its folder, where Sheaf's default ports are the free ones too. */
  Terminal terminal(Map<String, String> variables) throws IOException {
    Map<String, String> all = new HashMap<>(variables);
    all.put("SHEAF_PORT", freePorts.get("7070"));
    all.put("SHEAF_KAFKA_PORT", freePorts.get("9092"));
    all.put("SHEAF_URL", "http://127.0.0.1:" + freePorts.get("7070"));
    return new Terminal(root, Files.createTempDirectory(folder, "terminal"), all);
  }

  private static String archive() throws IOException {
    try (Stream<Path> built = Files.list(Path.of("target"))) {
      Optional<Path> newest =
          built
              .filter(file -> file.toString().endsWith(".tar.gz"))
              .max(Comparator.comparingLong(file -> file.toFile().lastModified()));
      assumeTrue(newest.isPresent(), "There is no package to test. " + BUILD);
      return newest.orElseThrow().toString();
    }
  }
}
