package dev.sheaf.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.internals.InMemoryKeyValueStore;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Watches a bare Kafka Streams application for the behaviour that docs/development.md lists. */
class StreamsAssumptionsTest {
  private static final List<String> CALLS = new CopyOnWriteArrayList<>();
  private static final Set<Thread> CALLERS = ConcurrentHashMap.newKeySet();
  private static final AtomicBoolean FENCES = new AtomicBoolean();

  @TempDir private static Path directory;
  private static NodeCluster cluster;
  private static String topic;
  private static KafkaStreams streams;
  private static volatile String transactionalId;
  private static volatile Path storeFolder;

  @BeforeAll
  static void start() throws Exception {
    cluster = new NodeCluster(directory);
    topic = cluster.topics().cluster();
    cluster.createTopic(topic, 1);
    Topology topology =
        new Topology()
            .addSource("log", new ByteArrayDeserializer(), new ByteArrayDeserializer(), topic)
            .addProcessor("machine", Committer::new, "log")
            .addStateStore(
                Stores.keyValueStoreBuilder(new Supplier(), Serdes.Bytes(), Serdes.ByteArray()),
                "machine");
    Map<String, Object> settings =
        Map.of(
            "application.id",
            topic,
            "bootstrap.servers",
            cluster.bootstrap(),
            "state.dir",
            directory.toString(),
            "processing.guarantee",
            StreamsConfig.EXACTLY_ONCE_V2,
            "enable.transactional.statestores",
            true,
            "commit.interval.ms",
            10_000,
            "producer.transaction.timeout.ms",
            60_000);
    streams = new KafkaStreams(topology, new StreamsConfig(settings), new WatchedClients());
    streams.start();
    processOne();
  }

  @AfterAll
  static void stop() {
    streams.close();
    cluster.close();
  }

  private static void note(String call) {
    CALLS.add(call);
    if (!call.startsWith("store")) CALLERS.add(Thread.currentThread());
  }

  /** The calls from the record's arrival to the store's commit. */
  private static List<String> processOne() {
    CALLS.clear();
    cluster.send(topic, 0, null, new byte[1]);
    return await()
        .atMost(NodeCluster.PATIENCE)
        .until(
            () -> List.copyOf(CALLS).stream().dropWhile(call -> !call.equals("process")).toList(),
            calls ->
                calls.contains("committed")
                    && calls.lastIndexOf("store.commit") > calls.indexOf("committed"));
  }

  @Test
  void oneThreadCallsTheConsumerTheProducerAndTheProcessor() {
    assertThat(CALLERS).hasSize(1);
  }

  @Test
  void aCommitThatIsAskedForGoesThroughTheProducerAndThenToTheStoreBeforeTheNextPoll() {
    assertThat(processOne()).startsWith("process", "offsets", "committed", "store.commit");
  }

  @Test
  void anAbortIsACloseWithoutACommitAndWipesNothing() throws IOException {
    Path kept = Files.writeString(storeFolder.resolve("kept"), "");
    FENCES.set(true);

    List<String> calls = processOne();

    assertThat(calls.subList(0, calls.indexOf("store.close"))).doesNotContain("store.commit");
    assertThat(calls).containsSubsequence("store.close", "store.init", "process", "committed");
    assertThat(kept).exists();
  }

  @Test
  void aProducerIsNamedByTheApplicationTheProcessAndTheThread() {
    assertThat(transactionalId).matches(topic + "-[-0-9a-f]{36}-1");
  }

  private static final class Committer implements Processor<byte[], byte[], Void, Void> {
    private ProcessorContext<Void, Void> context;

    @Override
    public void init(ProcessorContext<Void, Void> given) {
      context = given;
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
      note("process");
      KeyValueStore<Bytes, byte[]> store = context.getStateStore("store");
      store.put(Bytes.wrap(record.value()), record.value());
      context.commit();
    }
  }

  private static final class Supplier implements KeyValueBytesStoreSupplier {
    private volatile Long committed;

    @Override
    public String name() {
      return "store";
    }

    @Override
    public String metricsScope() {
      return name();
    }

    @Override
    public KeyValueStore<Bytes, byte[]> get() {
      return new InMemoryKeyValueStore(name()) {
        @Override
        public void init(StateStoreContext context, StateStore root) {
          note("store.init");
          storeFolder = context.stateDir().toPath();
          super.init(context, root);
        }

        @Override
        public boolean persistent() {
          return true;
        }

        @Override
        @SuppressWarnings("deprecation")
        public boolean managesOffsets() {
          return true;
        }

        @Override
        public Long committedOffset(TopicPartition changelog) {
          return committed;
        }

        @Override
        public void commit(Map<TopicPartition, Long> offsets) {
          note("store.commit");
          offsets.values().forEach(offset -> committed = offset);
        }

        @Override
        public void close() {
          note("store.close");
          super.close();
        }
      };
    }
  }

  private static final class WatchedClients extends DefaultKafkaClientSupplier {
    @Override
    public KafkaConsumer<byte[], byte[]> getConsumer(Map<String, Object> settings) {
      return new KafkaConsumer<>(
          settings, new ByteArrayDeserializer(), new ByteArrayDeserializer()) {
        @Override
        public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
          note("poll");
          return super.poll(timeout);
        }
      };
    }

    @Override
    public KafkaProducer<byte[], byte[]> getProducer(Map<String, Object> settings) {
      transactionalId = (String) settings.get("transactional.id");
      return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer()) {
        @Override
        public void sendOffsetsToTransaction(
            Map<TopicPartition, OffsetAndMetadata> offsets, ConsumerGroupMetadata group) {
          note("offsets");
          super.sendOffsetsToTransaction(offsets, group);
        }

        @Override
        public void commitTransaction() {
          if (FENCES.getAndSet(false)) {
            cluster
                .admin()
                .fenceProducers(List.of(transactionalId))
                .all()
                .toCompletionStage()
                .toCompletableFuture()
                .join();
          }
          super.commitTransaction();
          note("committed");
        }
      };
    }
  }
}
