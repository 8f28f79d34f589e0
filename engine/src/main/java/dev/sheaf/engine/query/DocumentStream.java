package dev.sheaf.engine.query;

import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** A whole result, made as it is pulled by one thread. Closing it stops the work on every shard. */
public interface DocumentStream extends AutoCloseable {
  DocumentStream EMPTY =
      new DocumentStream() {
        @Override
        public @Nullable BsonDocument next() {
          return null;
        }

        @Override
        public void close() {}
      };

  /** The next document, or null once the result is complete. If it throws, the result is not. */
  @Nullable BsonDocument next();

  @Override
  void close();
}
