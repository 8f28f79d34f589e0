package dev.sheaf.bench.differential;

/** What a case asks of a collection. Requests have the shape of Sheaf's HTTP bodies. */
enum CaseRoute {
  FIND("find"),
  AGGREGATE("aggregate"),
  COUNT("count"),
  DISTINCT("distinct"),
  /** Its request is {@code {"documents": [...]}}. */
  INSERT("documents"),
  UPDATE("update"),
  DELETE("delete"),
  FIND_AND_MODIFY("findAndModify"),
  BULK("bulk");

  final String path;

  CaseRoute(String path) {
    this.path = path;
  }
}
