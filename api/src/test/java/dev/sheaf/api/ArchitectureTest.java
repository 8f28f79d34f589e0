package dev.sheaf.api;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.sheaf.api.observe.Monitor;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.query.QueryEngine;
import dev.sheaf.topology.Node;
import dev.sheaf.topology.write.WriteRouter;
import java.time.Clock;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String ENGINE = "dev.sheaf.engine..";
  private static final String HTTP = "dev.sheaf.api.http..";
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.sheaf");

  @Test
  void modulesDependOneWay() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("api")
        .definedBy("dev.sheaf.api..")
        .layer("topology")
        .definedBy("dev.sheaf.topology..")
        .layer("engine")
        .definedBy(ENGINE)
        .whereLayer("topology")
        .mayOnlyAccessLayers("engine")
        .whereLayer("engine")
        .mayNotAccessAnyLayer()
        .check(PRODUCT);
  }

  @Test
  void theEngineKnowsNoKafkaNetworkOrDisk() {
    noClasses()
        .that()
        .resideInAPackage(ENGINE)
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            "(org.apache.kafka|org.rocksdb|java.net|java.nio.file|java.nio.channels)\\..*"
                + "|java.io.(RandomAccess)?File.*")
        .check(PRODUCT);
  }

  @Test
  void theEngineIsToldTheTime() {
    noClasses()
        .that()
        .resideInAPackage(ENGINE)
        .should()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(Instant.class, "now")
        .orShould()
        .callMethod(Clock.class, "systemUTC")
        .check(PRODUCT);
  }

  @Test
  void theApiLeavesStreamsAndStoresToTheTopology() {
    noClasses()
        .that()
        .resideInAPackage("dev.sheaf.api..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.kafka.streams..", "org.rocksdb..")
        .check(PRODUCT);
  }

  @Test
  void nothingDependsOnTheCommandLine() {
    classes()
        .that()
        .resideInAPackage("dev.sheaf.api.cli")
        .should()
        .onlyHaveDependentClassesThat()
        .resideInAPackage("dev.sheaf.api.cli")
        .check(PRODUCT);
  }

  @Test
  void noPackagesFormACycle() {
    slices().matching("dev.sheaf.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void theFrontDoorsReachAnInstanceOnlyThroughTheServices() {
    noClasses()
        .that()
        .resideInAnyPackage(HTTP, "dev.sheaf.api.wire..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Node.class, QueryEngine.class, WriteRouter.class, Monitor.class)
        .check(PRODUCT);
    noClasses()
        .that()
        .resideOutsideOfPackages(HTTP, "dev.sheaf.api.instance", "dev.sheaf.api.cli")
        .should()
        .dependOnClassesThat()
        .resideInAPackage(HTTP)
        .check(PRODUCT);
  }

  @Test
  void onlyTheHttpDoorAndThePeersKnowAWebServer() {
    noClasses()
        .that()
        .resideOutsideOfPackages(HTTP, "dev.sheaf.api.instance")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.javalin..", "jakarta.servlet..")
        .check(PRODUCT);
    noClasses()
        .that()
        .resideOutsideOfPackages(HTTP, "dev.sheaf.api.peer")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.eclipse.jetty..")
        .check(PRODUCT);
  }

  @Test
  void theServicesReadAndWriteNoJson() {
    noClasses()
        .that()
        .resideInAPackage("dev.sheaf.api.service")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(JsonReader.class, JsonWriter.class)
        .orShould()
        .dependOnClassesThat()
        .resideInAPackage("com.fasterxml..")
        .check(PRODUCT);
  }

  /** Each floor may use those after it, and never one before it. */
  @Test
  void theTopologyHasFloors() {
    List<String[]> floors =
        Stream.of(
                "placement.. admin",
                "write source.. changes",
                "cluster",
                "streams",
                "catalog shard..",
                "statemachine",
                "store.. log traffic broker",
                "metadata kafka")
            .map(
                floor ->
                    ("dev.sheaf.topology." + floor.replace(" ", " dev.sheaf.topology."))
                        .split(" ", -1))
            .toList();
    for (int lower = 1; lower < floors.size(); lower++) {
      String[] above =
          floors.subList(0, lower).stream().flatMap(Arrays::stream).toArray(String[]::new);
      noClasses()
          .that()
          .resideInAnyPackage(floors.get(lower))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(above)
          .check(PRODUCT);
    }
  }

  @Test
  void theTwoStateMachinesKnowNothingOfEachOther() {
    slices()
        .matching("dev.sheaf.topology.(*)..")
        .that(
            DescribedPredicate.describe(
                "are state machines",
                slice -> Set.of("catalog", "shard").contains(slice.getNamePart(1))))
        .should()
        .notDependOnEachOther()
        .check(PRODUCT);
  }

  @Test
  void noTwoClassesShareASimpleName() {
    assertThat(
            PRODUCT.stream()
                .map(JavaClass::getSimpleName)
                .filter(name -> !name.isEmpty() && !name.equals("package-info")))
        .doesNotHaveDuplicates();
  }
}
