package dev.sheaf.topology;

import static dev.sheaf.topology.NodeCluster.json;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.cfg.EnumFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.StdSerializer;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.json.JsonBatch;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.limit.WaitingClient;
import dev.sheaf.engine.query.FindCursor;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.query.ReadRequest;
import dev.sheaf.engine.query.ReadRequest.CountRequest;
import dev.sheaf.engine.query.ReadRequest.FindRequest;
import dev.sheaf.engine.query.ReadRequest.LookupRequest;
import dev.sheaf.engine.query.ReadResult;
import dev.sheaf.engine.query.ReadResult.Paged;
import dev.sheaf.engine.query.SkipLimit;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.write.IdempotencyKey;
import dev.sheaf.topology.write.WriteRequest;
import dev.sheaf.topology.write.WriteRequest.DeleteRequest;
import dev.sheaf.topology.write.WriteRequest.InsertRequest;
import dev.sheaf.topology.write.WriteRequest.TransactionWrite;
import dev.sheaf.topology.write.WriteRequest.UpdateRequest;
import dev.sheaf.topology.write.WriteResult.Acknowledged;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;

/** A collection, and the topic of the same name. JSON here may use single quotes. */
record NodeCollection(NodeCluster cluster, String name) {
  static final long PATIENCE_MILLIS = 90_000;

  private static final ObjectMapper RESULTS =
      JsonMapper.builder()
          .addModule(new Jdk8Module())
          .addModule(new SimpleModule().addSerializer(new BsonAsJson()))
          .withConfigOverride(
              Optional.class,
              optional ->
                  optional.setIncludeAsProperty(
                      JsonInclude.Value.construct(JsonInclude.Include.NON_ABSENT, null)))
          .enable(EnumFeature.WRITE_ENUMS_TO_LOWERCASE)
          .build();

  private static final class BsonAsJson extends StdSerializer<BsonValue> {
    BsonAsJson() {
      super(BsonValue.class);
    }

    @Override
    public void serialize(BsonValue value, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      out.writeRawValue(new String(JsonWriter.bytesOf(value), UTF_8));
    }
  }

  static byte[] bytes(String text) {
    return text == null ? null : text.replace('\'', '"').getBytes(UTF_8);
  }

  void produce(int partition, String key, String value) {
    cluster.send(name, partition, bytes(key), bytes(value));
  }

  void sync() {
    cluster.flush();
    sync(null, 0, PATIENCE_MILLIS);
  }

  /** Gives the token. {@code offsets} may be null. */
  String sync(String offsets, long acceptSkipped, long millis) {
    return cluster
        .node()
        .collections()
        .sync(
            name,
            Optional.ofNullable(offsets).map(BsonDocument::parse),
            acceptSkipped,
            Deadlines.in(millis));
  }

  BsonDocument insert(String documents) {
    return insert(documents, null);
  }

  /** Throws the refusal of the first document that is not stored. */
  BsonDocument insert(String documents, String key) {
    Acknowledged done = cluster.node().writes().insert(name, insertOf(documents), keyOf(key, "{}"));
    if (!done.refused().isEmpty()) throw done.refused().get(done.refused().firstKey());
    return answerOf(done);
  }

  BsonDocument update(String request) {
    return update(cluster.node(), request, null);
  }

  BsonDocument update(Node node, String request, String key) {
    return answerOf(
        node.writes().update(name, updateOf(request), keyOf(key, request), WaitingClient.PATIENT));
  }

  BsonDocument delete(String request) {
    return delete(request, null, WaitingClient.PATIENT);
  }

  BsonDocument delete(String request, String key, WaitingClient client) {
    return answerOf(
        cluster.node().writes().delete(name, deleteOf(request), keyOf(key, request), client));
  }

  BsonDocument transact(String key, TransactionWrite... writes) {
    return answerOf(cluster.node().writes().transact(List.of(writes), keyOf(key, "{}")));
  }

  TransactionWrite step(WriteRequest request, Long expectMatched) {
    return new TransactionWrite(name, request, expectMatched);
  }

  static InsertRequest insertOf(String documents) {
    return new InsertRequest(JsonBatch.read(bytes(documents), 4 << 20));
  }

  static UpdateRequest updateOf(String request) {
    BsonDocument fields = json(request);
    return new UpdateRequest(
        fields.getDocument("filter"),
        fields.get("update"),
        new BsonArray(),
        isSet(fields, "multi"),
        isSet(fields, "upsert"),
        Hint.NONE,
        QueryContext.NONE);
  }

  static DeleteRequest deleteOf(String request) {
    BsonDocument fields = json(request);
    return new DeleteRequest(
        fields.getDocument("filter"), isSet(fields, "multi"), Hint.NONE, QueryContext.NONE);
  }

  long count(String filter) {
    return counted(filter).getNumber("count").longValue();
  }

  BsonDocument counted(String filter) {
    return counted(cluster.node(), filter, ReadOptions.within(PATIENCE_MILLIS));
  }

  BsonDocument counted(Node node, String filter, ReadOptions options) {
    ReadResult<Long> result =
        node.queries()
            .count(
                name,
                new CountRequest(json(filter), SkipLimit.ALL, options),
                WaitingClient.PATIENT);
    return new BsonDocument("count", new BsonInt64(result.value()))
        .append("meta", treeOf(result.meta()));
  }

  BsonDocument lookup(BsonValue id) {
    LookupRequest request =
        new LookupRequest(List.of(id), Map.of(), ReadOptions.within(PATIENCE_MILLIS));
    return cluster.node().queries().lookup(name, request, WaitingClient.PATIENT);
  }

  Paged<FindCursor> page(Node node, String sort, int size, FindCursor cursor) {
    FindRequest request =
        new FindRequest(
            json("{}"),
            json(sort),
            json("{}"),
            SkipLimit.ALL,
            size,
            ReadOptions.within(PATIENCE_MILLIS));
    return node.queries().find(name, request, cursor, WaitingClient.PATIENT).value();
  }

  /** All of them, in the order of their ids. */
  BsonArray documents() {
    return page(cluster.node(), "{'_id': 1}", ReadRequest.MAX_PAGE_SIZE, null).documents();
  }

  String contents() {
    return text(documents());
  }

  BsonDocument rejected() {
    return treeOf(cluster.node().sourceAdmin().rejected(name).list());
  }

  BsonDocument status() {
    return treeOf(cluster.node().collections().describe(name).source().orElseThrow());
  }

  /** A value or a result, as JSON with single quotes. */
  static String text(Object value) {
    return jsonOf(value).replace('"', '\'');
  }

  static BsonDocument treeOf(Record result) {
    return BsonDocument.parse(jsonOf(result));
  }

  /** JSON lines, with each number from 0 in place of every {@code #}. */
  static String numbered(int count, String template) {
    return IntStream.range(0, count)
        .mapToObj(n -> template.replace("#", "" + n))
        .collect(Collectors.joining("\n"));
  }

  private static String jsonOf(Object value) {
    try {
      return RESULTS.writeValueAsString(value);
    } catch (JsonProcessingException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static BsonDocument answerOf(Acknowledged done) {
    return treeOf((Record) done.result()).append("token", new BsonString(done.token()));
  }

  private static IdempotencyKey keyOf(String key, String request) {
    return key == null ? null : new IdempotencyKey(key, json(request));
  }

  private static boolean isSet(BsonDocument fields, String flag) {
    return fields.getBoolean(flag, BsonBoolean.FALSE).getValue();
  }
}
