package dev.sheaf.api;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Clock;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String ENGINE = "dev.sheaf.engine..";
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
  void thePackagesOfTheApiFormNoCycle() {
    slices().matching("dev.sheaf.api.(*)..").should().beFreeOfCycles().check(PRODUCT);
  }
}
