package dev.sheaf.topology.runtime;

import static java.util.Objects.requireNonNull;

import dev.sheaf.topology.kafka.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.streams.processor.TaskId;
import org.apache.kafka.streams.processor.assignment.ApplicationState;
import org.apache.kafka.streams.processor.assignment.KafkaStreamsAssignment;
import org.apache.kafka.streams.processor.assignment.KafkaStreamsAssignment.AssignedTask;
import org.apache.kafka.streams.processor.assignment.KafkaStreamsState;
import org.apache.kafka.streams.processor.assignment.TaskAssignor;

/**
 * Gives Kafka Streams the {@link Placement} of the shards and of the catalog. Its own assignor
 * looks at a warming copy only once a minute at best; this one looks every second.
 */
public final class WarmAssignor implements TaskAssignor {
  static final String ZONE_TAG = "zone";

  private static final Duration LOOK_AGAIN = Duration.ofSeconds(1);

  private ShardZones zones = new ShardZones();

  @Override
  public void configure(Map<String, ?> settings) {
    zones = (ShardZones) requireNonNull(settings.get(ShardZones.SETTING));
  }

  @Override
  public TaskAssignment assign(ApplicationState application) {
    List<List<String>> zonesOfShards = zones.forAssignment();
    List<KafkaStreamsState> instances =
        new ArrayList<>(new TreeMap<>(application.kafkaStreamsStates(true)).values());
    Map<Integer, Set<AssignedTask>> assigned = new HashMap<>();
    boolean warming = false;
    Map<Integer, List<TaskId>> kinds =
        application.allTasks().keySet().stream()
            .sorted()
            .collect(Collectors.groupingBy(TaskId::subtopology));
    for (List<TaskId> tasks : kinds.values()) {
      boolean areShards =
          requireNonNull(application.allTasks().get(tasks.get(0)))
              .stateStoreNames()
              .contains(Topics.SHARD_STORE);
      Placement placement =
          new Placement(
              instances.stream().map(instance -> describe(instance, tasks)).toList(),
              areShards ? zonesOfShards : List.of(),
              application.assignmentConfigs().numStandbyReplicas());
      warming |= placement.isWarming();
      for (int task = 0; task < tasks.size(); task++) {
        add(assigned, placement.activeOf(task), tasks.get(task), AssignedTask.Type.ACTIVE);
        for (int standby : placement.standbysOf(task)) {
          add(assigned, standby, tasks.get(task), AssignedTask.Type.STANDBY);
        }
      }
    }
    List<KafkaStreamsAssignment> assignments = new ArrayList<>();
    for (int i = 0; i < instances.size(); i++) {
      KafkaStreamsAssignment assignment =
          KafkaStreamsAssignment.of(
              instances.get(i).processId(), assigned.getOrDefault(i, Set.of()));
      assignments.add(
          warming && i == 0
              ? assignment.withFollowupRebalance(Instant.now().plus(LOOK_AGAIN))
              : assignment);
    }
    return new TaskAssignment(assignments);
  }

  private static void add(
      Map<Integer, Set<AssignedTask>> assigned, int instance, TaskId task, AssignedTask.Type type) {
    assigned.computeIfAbsent(instance, none -> new HashSet<>()).add(new AssignedTask(task, type));
  }

  private static Placement.Instance describe(KafkaStreamsState instance, List<TaskId> tasks) {
    List<Placement.Copy> copies = new ArrayList<>();
    for (TaskId task : tasks) {
      copies.add(
          new Placement.Copy(
              instance.previousActiveTasks().contains(task),
              instance.previousStandbyTasks().contains(task),
              Math.max(0, instance.lagFor(task))));
    }
    return new Placement.Instance(instance.clientTags().get(ZONE_TAG), copies);
  }
}
