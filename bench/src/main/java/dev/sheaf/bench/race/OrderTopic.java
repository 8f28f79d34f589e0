package dev.sheaf.bench.race;

import dev.sheaf.bench.client.Topic;
import dev.sheaf.bench.workload.Orders;
import org.bson.BsonDocument;

/** The source topic, written as a shop would: keyed by order id. */
record OrderTopic(Topic topic) {
  static final String NAME = "orders";

  /** Creates the topic with all the orders in it, unless an earlier run has. */
  void fill(Orders orders) {
    if (!topic.create()) return;
    for (int id = 0; id < orders.count(); id++) send(orders.get(id));
    flush();
  }

  void send(BsonDocument order) {
    topic.send(Integer.toString(order.getInt32("_id").getValue()), order.toJson());
  }

  void flush() {
    topic.flush();
  }
}
