package dev.sheaf.api.service;

import dev.sheaf.api.observe.Monitor;
import dev.sheaf.topology.Node;

/** All that a front door can ask of an instance that has joined its cluster. */
public record Services(
    ReadService reads,
    FieldService fields,
    WriteService writes,
    CollectionService collections,
    TopicService topics,
    PlacementService placement,
    ClusterService cluster,
    BackupService backups,
    GivenDocuments given) {
  public static Services of(Node node, Monitor monitor) {
    Overload overload = new Overload();
    WriteService writes = new WriteService(node.writes(), overload);
    CollectionService collections = new CollectionService(node);
    PipelineOutput output = new PipelineOutput(node.queries(), writes, node.collections());
    FieldService fields = new FieldService(node.queries(), overload);
    return new Services(
        new ReadService(node.queries(), node.views(), fields, node.collections(), output, overload),
        fields,
        writes,
        collections,
        new TopicService(node.topicBrowser(), collections),
        new PlacementService(node.placement(), node.operations()),
        new ClusterService(node, monitor),
        new BackupService(node, collections),
        new GivenDocuments(node.queries(), output));
  }
}
