package dev.sheaf.engine;

import java.util.Iterator;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Items that are made as they are pulled, by one thread at a time. */
@FunctionalInterface
public interface Source<T> {
  /** The next item, or null at the end, after which it is not called again. */
  @Nullable T next();

  static <T> Source<T> of(Iterable<T> items) {
    Iterator<T> iterator = items.iterator();
    return () -> iterator.hasNext() ? iterator.next() : null;
  }

  /** Makes the source at the first pull. */
  static <T> Source<T> lazy(Supplier<Source<T>> start) {
    return new Source<>() {
      private @Nullable Source<T> started;

      @Override
      public @Nullable T next() {
        if (started == null) started = start.get();
        return started.next();
      }
    };
  }

  default <R> Source<R> map(Function<T, R> function) {
    return () -> {
      T item = next();
      return item == null ? null : function.apply(item);
    };
  }

  default <R> Source<R> flatMap(Function<T, Source<R>> function) {
    Source<T> outer = this;
    return new Source<>() {
      private Source<R> inner = () -> null;

      @Override
      public @Nullable R next() {
        R item = inner.next();
        while (item == null) {
          T following = outer.next();
          if (following == null) return null;
          inner = function.apply(following);
          item = inner.next();
        }
        return item;
      }
    };
  }

  /** The first items. It pulls no more than it gives. */
  default Source<T> limit(long count) {
    Source<T> all = this;
    return new Source<>() {
      private long given;

      @Override
      public @Nullable T next() {
        return given++ < count ? all.next() : null;
      }
    };
  }

  /** Runs the action when the end is reached. */
  default Source<T> atEnd(Runnable action) {
    return () -> {
      T item = next();
      if (item == null) action.run();
      return item;
    };
  }
}
