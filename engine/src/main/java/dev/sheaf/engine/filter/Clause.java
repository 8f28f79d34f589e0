package dev.sheaf.engine.filter;

import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.RawBson;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** A compiled part of a filter, with one form for BSON bytes and one for any document. */
interface Clause {
  /** What {@link #locate} gives for a document that does not match. */
  int FAILS = -2;

  /** What {@link #locate} gives for a match that no array item made. */
  int HOLDS = -1;

  /** Whether the document at this offset matches. */
  boolean matches(byte[] bson, int container);

  /** The position of the array item that made the document match, or one of the constants. */
  int locate(BsonDocument document);

  static Clause compile(Filter filter, Deadline deadline) {
    if (filter instanceof Filter.Field field) return new PathClause(field, deadline);
    if (filter instanceof Filter.Expr expr) return new Computed(expr.expression(), deadline);
    if (filter instanceof Filter.Not not) return new Negation(compile(not.clause(), deadline));
    if (filter instanceof Filter.Or or) return new AnyOf(compile(or.clauses(), deadline));
    return new AllOf(compile(((Filter.And) filter).clauses(), deadline));
  }

  private static Clause[] compile(List<Filter> filters, Deadline deadline) {
    return filters.stream().map(filter -> compile(filter, deadline)).toArray(Clause[]::new);
  }

  record AllOf(Clause[] clauses) implements Clause {
    @Override
    public boolean matches(byte[] bson, int container) {
      for (Clause clause : clauses) {
        if (!clause.matches(bson, container)) return false;
      }
      return true;
    }

    @Override
    public int locate(BsonDocument document) {
      int last = HOLDS;
      for (Clause clause : clauses) {
        int found = clause.locate(document);
        if (found == FAILS) return FAILS;
        if (found != HOLDS) last = found;
      }
      return last;
    }
  }

  /** As in MongoDB, a match through {@code $or} has no position. */
  record AnyOf(Clause[] clauses) implements Clause {
    @Override
    public boolean matches(byte[] bson, int container) {
      for (Clause clause : clauses) {
        if (clause.matches(bson, container)) return true;
      }
      return false;
    }

    @Override
    public int locate(BsonDocument document) {
      for (Clause clause : clauses) {
        if (clause.locate(document) != FAILS) return HOLDS;
      }
      return FAILS;
    }
  }

  record Computed(Expression expression, Deadline deadline) implements Clause {
    @Override
    public boolean matches(byte[] bson, int container) {
      return locate(new RawBsonDocument(bson, container, RawBson.int32(bson, container))) == HOLDS;
    }

    @Override
    public int locate(BsonDocument document) {
      return Expression.isTrue(expression.evaluate(document, deadline)) ? HOLDS : FAILS;
    }
  }

  record Negation(Clause clause) implements Clause {
    @Override
    public boolean matches(byte[] bson, int container) {
      return !clause.matches(bson, container);
    }

    @Override
    public int locate(BsonDocument document) {
      return clause.locate(document) == FAILS ? HOLDS : FAILS;
    }
  }
}
