package dev.sheaf.api.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestBroker;
import dev.sheaf.api.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Runs the README's commands in their order, on a cluster that stands in for its servers. */
@ExtendWith(Shared.class)
class ReadmeTest {
  private static final Path ROOT = Path.of("..");
  private static final Pattern WORD = Pattern.compile("'([^']*)'|(\\S+)");
  private static final Set<String> SERVERS = Set.of("demo", "serve", "broker");

  @Test
  void itsRequestsWork(TestCluster cluster, TestBroker broker) throws IOException {
    Client instance = cluster.next();
    Map<String, String> environment = Map.of("SHEAF_URL", instance.url());
    List<List<String>> commands = commands(broker.clients().get("bootstrap.servers"));
    assertThat(commands).filteredOn(words -> words.get(0).equals("curl")).isNotEmpty();

    for (List<String> words : commands) {
      if (words.get(0).equals("curl")) {
        assertThat(curl(instance, words).values()).as("%s", words).doesNotContain(new BsonArray());
      } else if (words.get(0).equals("./sheaf") && !SERVERS.contains(words.get(1))) {
        assertThat(CommandRun.in(environment, words.stream().skip(1).toArray()).succeeded().out())
            .isNotBlank();
      }
    }
  }

  @Test
  void itsLinksLeadToFiles() throws IOException {
    assertThat(readme().linkedFiles()).isNotEmpty().allSatisfy(file -> assertThat(file).exists());
  }

  private static ManualPage readme() throws IOException {
    return ManualPage.read(ROOT.resolve("README.md"));
  }

  private static List<List<String>> commands(String kafka) throws IOException {
    return readme().shellLines().stream()
        .map(
            line -> line.replace("localhost:9092", kafka).replace("examples/", ROOT + "/examples/"))
        .map(ReadmeTest::wordsOf)
        .toList();
  }

  private static List<String> wordsOf(String line) {
    return WORD.matcher(line)
        .results()
        .map(word -> word.group(1) != null ? word.group(1) : word.group(2))
        .toList();
  }

  /** The body of an answer that must be 2xx. */
  private static BsonDocument curl(Client instance, List<String> words) {
    Map<String, String> flags = new HashMap<>();
    for (Iterator<String> rest = words.listIterator(1); rest.hasNext(); ) {
      String word = rest.next();
      flags.put(word.startsWith("-") ? word : "url", word.startsWith("-") ? rest.next() : word);
    }
    assertThat(flags.keySet()).isSubsetOf("url", "-X", "-d");
    assertThat(flags.get("url")).startsWith("localhost:7070/");
    String method = flags.getOrDefault("-X", flags.containsKey("-d") ? "POST" : "GET");
    String path = flags.get("url").substring("localhost:7070".length());
    Client.HttpReply reply = instance.send(method, path, flags.getOrDefault("-d", ""));
    assertThat(reply.status()).as(reply.text()).isBetween(200, 299);
    return BsonDocument.parse(reply.text());
  }
}
