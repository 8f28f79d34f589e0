package dev.sheaf.api.cli;

import static dev.sheaf.api.Eventually.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.api.access.Role;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine.Model.CommandSpec;

/** Holds examples/kubernetes.yaml and its page to what {@code sheaf serve} really takes. */
@ExtendWith(Shared.class)
class KubernetesTest {
  private static final Pattern QUOTED_FLAG = Pattern.compile("`(--[a-z-]+)`");

  /** The launcher reads this one. */
  private static final String JAVA_OPTIONS = "SHEAF_JAVA_OPTS";

  private static JsonNode pod;
  private static JsonNode container;

  @BeforeAll
  static void readManifest() throws IOException {
    List<JsonNode> objects =
        new YAMLMapper()
            .readerFor(JsonNode.class)
            .<JsonNode>readValues(Path.of("../examples/kubernetes.yaml").toFile())
            .readAll();
    pod =
        objects.stream()
            .filter(object -> object.get("kind").asText().equals("StatefulSet"))
            .findFirst()
            .orElseThrow()
            .at("/spec/template/spec");
    container = pod.at("/containers/0");
  }

  @Test
  void serveTakesItsArgumentsAndAgreesWithItsPortsAndVolumes() {
    ServeCommand serve =
        Sheaf.commandLine(Map.of())
            .parseArgs(arguments(Map.of("$(POD_IP)", "127.0.0.1")).toArray(String[]::new))
            .subcommand()
            .commandSpec()
            .commandLine()
            .getCommand();

    assertThat(container.get("ports").findValues("containerPort"))
        .map(JsonNode::asInt)
        .containsExactly(serve.port, serve.mongoPort);
    assertThat(serve.advertise).hasPort(serve.port);
    assertThat(container.findValuesAsText("mountPath"))
        .containsExactly(serve.dataDir.toString(), serve.guards.keys.getParent().toString())
        .contains(serve.kafka.file.getParent().toString());
  }

  @Test
  void serveTakesItsVariables() {
    List<String> variables =
        container.get("env").valueStream().map(variable -> variable.get("name").asText()).toList();
    List<String> known =
        serve().options().stream().flatMap(flag -> Sheaf.variableOf(flag).stream()).toList();

    assertThat(variables).contains("SHEAF_CLUSTER_SECRET");
    assertThat(variables)
        .filteredOn(name -> !List.of("POD_IP", JAVA_OPTIONS).contains(name))
        .isSubsetOf(known);
  }

  @Test
  void theVariablesThatKubernetesMakesForAServiceAreTurnedOff() {
    assertThat(CommandRun.in(Map.of("SHEAF_PORT", "tcp://127.0.0.1:7070"), "serve").complaint())
        .contains("SHEAF_PORT");
    assertThat(pod.path("enableServiceLinks").asBoolean(true)).isFalse();
  }

  @Test
  void thePageNamesRealFlagsAndFiles() throws IOException {
    ManualPage page = ManualPage.read(Path.of("../docs/kubernetes.md"));

    assertThat(QUOTED_FLAG.matcher(page.text()).results().map(flag -> flag.group(1)))
        .isNotEmpty()
        .isSubsetOf(serve().optionsMap().keySet());
    assertThat(page.linkedFiles()).isNotEmpty().allSatisfy(file -> assertThat(file).exists());
  }

  @Test
  @Tag("slow")
  void anInstanceWithItsArgumentsPassesItsProbes(TestBroker broker, @TempDir Path folder)
      throws IOException {
    String key =
        KeyFile.addTo(folder.resolve("keys.json"), "admin", Role.ADMIN, CollectionScope.ALL);
    Files.writeString(
        folder.resolve("kafka.properties"),
        "bootstrap.servers=" + broker.clients().get("bootstrap.servers"));
    int port = SheafProcess.freePort();
    List<String> arguments =
        arguments(
            Map.of(
                "$(POD_IP):7070", "127.0.0.1:" + port,
                "=7070", "=" + port,
                "=27017", "=" + SheafProcess.freePort(),
                "=0.0.0.0", "=127.0.0.1",
                "=/data", "=" + folder.resolve("data"),
                "=/secrets", "=" + folder));
    arguments.addAll(List.of("--cluster=kubernetes", "--cluster-secret=for tests"));
    Client kubelet = new Client("http://127.0.0.1:" + port);

    try (SheafProcess instance = new SheafProcess(folder, arguments.toArray())) {
      instance.awaitOutput("Sheaf is listening on " + kubelet.url());

      assertThat(container.findValues("httpGet"))
          .hasSize(3)
          .allSatisfy(
              probe ->
                  await().until(() -> kubelet.get(probe.get("path").asText()).status() == 200));
      assertThat(kubelet.get("/v1/collections").status()).isEqualTo(401);
      assertThat(kubelet.withKey(key).get("/v1/collections").status()).isEqualTo(200);
      instance.stop();
    }
  }

  private static CommandSpec serve() {
    return Sheaf.commandLine(Map.of()).getSubcommands().get("serve").getCommandSpec();
  }

  /** The container's command line after "sheaf", with each key replaced by its value. */
  private static List<String> arguments(Map<String, String> standIns) {
    List<String> words = new ArrayList<>();
    for (String part : List.of("command", "args")) {
      container.get(part).forEach(word -> words.add(word.asText()));
    }
    standIns.forEach((from, to) -> words.replaceAll(word -> word.replace(from, to)));
    assertThat(words.remove(0)).isEqualTo("sheaf");
    return words;
  }
}
