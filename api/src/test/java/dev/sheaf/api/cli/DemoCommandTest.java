package dev.sheaf.api.cli;

import static dev.sheaf.api.Eventually.await;
import static dev.sheaf.api.Json.number;
import static dev.sheaf.api.Json.numbers;
import static dev.sheaf.api.Json.texts;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.ConnectionString;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.sheaf.api.Client;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Starts the demo, and tries all that it prints. */
@Tag("slow")
class DemoCommandTest {
  private static final Pattern CURL = Pattern.compile("(?m)^# (.*)\n(curl \\S+ -d '[^']*')$");
  private static final Pattern MONGOSH =
      Pattern.compile("(?m)^mongosh (\\S+) --eval 'db\\.(\\w+)\\.find(?:One)?\\((.*)\\)'$");

  @TempDir private static Path folder;
  private static SheafProcess demo;
  private static Terminal terminal;
  private static Client first;
  private static String guide;

  @BeforeAll
  static void start(@TempDir Path scratch) throws IOException {
    int port = SheafProcess.freePort();
    first = new Client("http://127.0.0.1:" + port);
    terminal = new Terminal(scratch, scratch, Map.of());
    demo = new SheafProcess(folder, "demo", "--port", port);
    guide = demo.awaitOutput("Ctrl-C");
  }

  @AfterAll
  static void stopsCleanlyAndLeavesNothingBehind() throws IOException {
    terminal.close();
    try (SheafProcess running = demo) {
      running.stop();
      assertThat(running.awaitOutput("")).doesNotContain("ERROR", "Exception");
      assertThat(SheafProcess.homeIn(folder)).isEmptyDirectory();
    }
  }

  @Test
  void hasThreeInstancesAndOrdersThatGrow() throws IOException {
    assertThat(guide).contains("The console is at " + first.url() + "/");
    assertThat(first.get("/v1/cluster").ok().getArray("instances")).hasSize(3);
    int before = number(paste("A count"), "count");
    await().until(() -> number(paste("A count"), "count") > before);
  }

  @Test
  void findsOneCustomersOrders() throws IOException {
    assertThat(numbers(documents(paste("One customer's")), "user_id")).containsExactly(7, 7, 7);
  }

  @Test
  void joinsOrdersToCustomers() throws IOException {
    BsonArray segments = documents(paste("A join"));

    assertThat(texts(segments, "_id"))
        .containsExactlyInAnyOrder("cafés", "restaurants", "hotels", "grocers", "offices");
    assertThat(numbers(segments, "revenue"))
        .isSortedAccordingTo(Comparator.reverseOrder())
        .allMatch(revenue -> revenue > 0);
  }

  @Test
  void searchesTheProducts() throws IOException {
    assertThat(texts(documents(paste("A text search")), "_id"))
        .hasSize(5)
        .contains("hojicha", "genmaicha");
  }

  @Test
  void aDriverRunsTheQueriesForMongosh() {
    List<List<BsonDocument>> answers =
        MONGOSH.matcher(guide).results().map(DemoCommandTest::find).toList();

    assertThat(answers).hasSize(2);
    assertThat(numbers(answers.get(0), "user_id")).containsOnly(7);
    assertThat(texts(answers.get(1), "_id")).containsExactly("kettle");
  }

  /** The answer to the printed curl command whose comment starts with the title. */
  private static BsonDocument paste(String title) throws IOException {
    MatchResult curl =
        CURL.matcher(guide)
            .results()
            .filter(each -> each.group(1).startsWith(title))
            .findFirst()
            .orElseThrow();
    return BsonDocument.parse(terminal.run(curl.group(2)));
  }

  private static List<BsonDocument> find(MatchResult mongosh) {
    ConnectionString address = new ConnectionString(mongosh.group(1));
    try (MongoClient client = MongoClients.create(address)) {
      return client
          .getDatabase(address.getDatabase())
          .getCollection(mongosh.group(2), BsonDocument.class)
          .find(BsonDocument.parse(mongosh.group(3)))
          .into(new ArrayList<>());
    }
  }

  private static BsonArray documents(BsonDocument answer) {
    return answer.getArray("documents");
  }
}
