package dev.sheaf.bench.chaos.user;

import dev.sheaf.bench.Pause;
import dev.sheaf.bench.chaos.link.Link;
import dev.sheaf.bench.chaos.link.LinkCall;
import dev.sheaf.bench.chaos.link.LinkReply;
import dev.sheaf.bench.history.History;
import dev.sheaf.bench.history.HistoryEvent.CountSeen;
import dev.sheaf.bench.history.HistoryEvent.Expired;
import dev.sheaf.bench.history.HistoryEvent.Range;
import dev.sheaf.bench.history.HistoryEvent.Read;
import dev.sheaf.bench.history.HistoryEvent.RowSeen;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/** A request for a range of documents, and the ways to send it. Each records what came back. */
final class Find {
  private static final Set<Integer> EXPIRED = Set.of(410);
  private static final int LARGE_PAGE = 5_000;

  private final Link link;
  private final History history;
  private final Range range;
  private final BsonDocument request;
  private int order;

  Find(Link link, Range range) {
    this.link = link;
    this.range = range;
    history = link.history();
    request = LinkCall.json("{filter: {n: {$gte: %s, $lt: %s}}}", range.from(), range.to());
  }

  static RowSeen rowOf(BsonValue value) {
    BsonDocument document = value.asDocument();
    return new RowSeen(
        document.getNumber("n").longValue(),
        document.getArray("log").stream().map(serial -> serial.asNumber().longValue()).toList());
  }

  /** Adds conditions that the whole range meets. */
  Find narrowed(BsonDocument conditions) {
    request.getDocument("filter").putAll(conditions);
    return this;
  }

  /** By number: 1, -1, or 0 for no sort. */
  Find sorted(int order) {
    this.order = order;
    if (order != 0) request.put("sort", LinkCall.json("{n: %s}", order));
    return this;
  }

  /** Lets standbys answer. The token must be that of the last write to the range. */
  Find fromAnyCopy(BsonValue token) {
    request.append("consistency", new BsonString("available")).append("after", token);
    return this;
  }

  void count() {
    long start = history.now();
    long count = link.insist(call("count")).getNumber("count").longValue();
    history.add(new CountSeen(range, count, history.since(start)));
  }

  void readAll() {
    readPages(LARGE_PAGE, Duration.ZERO);
  }

  /** Begins again if a cursor expires. */
  void readPages(int pageSize, Duration betweenPages) {
    request.put("pageSize", new BsonInt32(pageSize));
    long start = history.now();
    List<RowSeen> rows = new ArrayList<>();
    while (true) {
      LinkReply reply = link.insist(call("find"), EXPIRED);
      if (reply.isOk()) {
        BsonDocument page = reply.json();
        rows.addAll(rowsOf(page));
        if (page.isNull("cursor")) break;
        request.put("cursor", page.getString("cursor"));
      } else {
        history.add(new Expired(range.asked(), history.since(start)));
        request.remove("cursor");
        rows.clear();
        start = history.now();
      }
      Pause.of(betweenPages);
    }
    record(rows, start);
  }

  /**
   * Reads a range that fits in a page through a join: each of the archive's first documents looks
   * one up.
   */
  void joinFromArchive() {
    BsonDocument join =
        LinkCall.json(
            "{pipeline: [{$match: {n: {$lt: %s}}}, {$set: {wanted: {$add: ['$n', %s]}}}, {$lookup: {from: '%s', localField: 'wanted', foreignField: 'n', as: 'found'}}, {$unwind: '$found'}, {$replaceWith: '$found'}]}",
            range.to() - range.from(), range.from(), range.asked());
    long start = history.now();
    record(rowsOf(link.insist(Dataset.ARCHIVE.post("aggregate", join))), start);
  }

  /** One attempt, for a range that fits in a page. */
  void tryAt(URI instance) {
    long start = history.now();
    LinkReply reply = link.tryAt(instance, call("find"));
    if (reply.isOk()) record(rowsOf(reply.json()), start);
  }

  /** One attempt. A stream that ends without an error must be whole. */
  void tryStream() {
    long start = history.now();
    List<String> lines = new ArrayList<>();
    LinkReply reply =
        link.tryStream(call("find").with("Accept", "application/x-ndjson"), EXPIRED, lines::add);
    if (reply.isOk()) {
      record(lines.stream().map(BsonDocument::parse).map(Find::rowOf).toList(), start);
    }
  }

  private static List<RowSeen> rowsOf(BsonDocument page) {
    return page.getArray("documents").stream().map(Find::rowOf).toList();
  }

  private void record(List<RowSeen> rows, long start) {
    history.add(new Read(range, order, rows, history.since(start)));
  }

  private LinkCall call(String route) {
    return LinkCall.post(range.asked(), route, request);
  }
}
