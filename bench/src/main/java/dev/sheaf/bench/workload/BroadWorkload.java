package dev.sheaf.bench.workload;

import java.util.List;
import java.util.Locale;

/** The broad suite's data. A collection's table and its queries are resources with its name. */
public record BroadWorkload(int rows, long seed) implements QuerySuite {
  @Override
  public String describe() {
    return String.format(Locale.ROOT, "%,d documents in each collection", rows);
  }

  @Override
  public List<Corpus> corpora() {
    return List.of(tickets(), invoices());
  }

  public Corpus invoices() {
    return Corpus.numbered("invoices", Corpus.hashedOn("_id"), rows, new Invoices(rows, seed)::get);
  }

  private Corpus tickets() {
    return Corpus.numbered(
        "tickets", Corpus.hashedOn("account_id"), rows, new SupportTickets(rows, seed)::get);
  }

  @Override
  public String createTable(Corpus corpus) {
    return BroadQuery.resource(corpus.collection() + ".sql");
  }

  @Override
  public List<BroadQuery> queries() {
    return corpora().stream()
        .map(Corpus::collection)
        .flatMap(name -> BroadQuery.parse(name, BroadQuery.resource(name + ".queries")).stream())
        .toList();
  }
}
