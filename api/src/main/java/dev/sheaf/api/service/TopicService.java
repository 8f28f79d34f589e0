package dev.sheaf.api.service;

import static dev.sheaf.api.access.Role.ADMIN;

import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Members;
import dev.sheaf.topology.source.preview.TopicBrowser;
import dev.sheaf.topology.source.preview.TopicPreview;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonString;

/**
 * Kafka's topics, as collections could read them. A key sees just the topics that it could make a
 * source of, since it could read those anyway.
 */
public final class TopicService {
  /** {@code collections} are those that it feeds already. */
  public record ListedTopic(String name, List<String> collections) {}

  private final TopicBrowser topics;
  private final CollectionService collections;

  TopicService(TopicBrowser topics, CollectionService collections) {
    this.topics = topics;
    this.collections = collections;
  }

  public List<ListedTopic> list(Caller caller) {
    CollectionScope scope = caller.require(ADMIN);
    List<String> names = topics.list();
    Map<String, List<String>> fed = collections.fedByTopic();
    return names.stream()
        .map(name -> new ListedTopic(name, fed.getOrDefault(name, List.of())))
        .filter(topic -> topic.collections().stream().allMatch(scope::reaches))
        .toList();
  }

  /**
   * The request has any of a definition's {@code source} and {@code shardKey}, and {@code from}.
   */
  public TopicPreview preview(Caller caller, String topic, BsonDocument request) {
    Members fields = Members.of("a preview request", request, "source", "shardKey", "from");
    BsonDocument source = fields.document("source").orElseGet(BsonDocument::new);
    BsonString name = new BsonString(topic);
    if (!source.get("topic", name).equals(name)) {
      throw new Refusal(
          ErrorCode.INVALID_SOURCE, "The source names another topic than the URL. Leave it out.");
    }
    collections.checkTopic(caller, topic);
    BsonDocument given = new BsonDocument("source", source);
    if (request.containsKey("shardKey")) given.put("shardKey", request.get("shardKey"));
    caller.reserve(TopicBrowser.PREVIEW_BYTES);
    return topics.preview(
        topic, given, fields.document("from").orElseGet(BsonDocument::new), caller);
  }
}
