package dev.sheaf.topology.definition;

import org.bson.BsonDocument;

/** The keys in {@code [min, max)} live on shards of the zone. */
public record ZoneRange(String zone, BsonDocument min, BsonDocument max) {}
