package org.xccl;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;
import org.xccl.mesh.Daemons;
import org.xccl.mesh.Durations;
import org.xccl.mesh.Waits;

/** Imports point one way: ml to job to the core, and the backends to spi. */
class ImportRulesTest {
  private static final JavaClasses LIBRARY =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("org.xccl");

  /** They are public API, so they live in the root package, though every layer speaks in them. */
  private static final DescribedPredicate<JavaClass> VALUES =
      belongToAnyOf(
              ElementType.class, ReduceOp.class, CommunicatorOptions.class, CallListener.class)
          .or(resideInAPackage("org.xccl").and(assignableTo(XcclException.class)));

  /** Thread names, waits and durations in messages are the same throughout the library. */
  private static final DescribedPredicate<JavaClass> CONVENTIONS =
      belongToAnyOf(Daemons.class, Durations.class, Waits.class);

  @Test
  void eachLayerImportsOnlyThoseBelowIt() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .optionalLayer("ml")
        .definedBy("org.xccl.ml..")
        .layer("job")
        .definedBy("org.xccl.job..")
        .layer("api")
        .definedBy("org.xccl")
        .layer("match")
        .definedBy("org.xccl.match..")
        .layer("cpu")
        .definedBy("org.xccl.cpu..")
        .layer("plugin")
        .definedBy("org.xccl.plugin..")
        .layer("spi")
        .definedBy("org.xccl.spi..")
        .layer("mesh")
        .definedBy("org.xccl.mesh..")
        .layer("memory")
        .definedBy("org.xccl.memory..")
        .whereLayer("ml")
        .mayOnlyAccessLayers("job", "api")
        .whereLayer("job")
        .mayOnlyAccessLayers("api")
        .whereLayer("api")
        .mayOnlyAccessLayers("match", "spi", "mesh", "memory")
        .whereLayer("match")
        .mayOnlyAccessLayers("spi", "mesh", "memory")
        .whereLayer("cpu")
        .mayOnlyAccessLayers("spi", "mesh", "memory")
        .whereLayer("plugin")
        .mayOnlyAccessLayers("spi", "mesh", "memory")
        .whereLayer("spi")
        .mayOnlyAccessLayers("mesh", "memory")
        .whereLayer("mesh")
        .mayOnlyAccessLayers("memory")
        .whereLayer("memory")
        .mayNotAccessAnyLayer()
        .ignoreDependency(not(resideInAPackage("org.xccl.memory..")), VALUES.or(CONVENTIONS))
        .ensureAllClassesAreContainedInArchitecture()
        .check(LIBRARY);
  }

  @Test
  void onlyJobAndMlNeedMoreThanTheJdk() {
    classes()
        .that(not(resideInAnyPackage("org.xccl.job..", "org.xccl.ml..")))
        .should()
        .onlyDependOnClassesThat(
            resideInAnyPackage("org.xccl..", "java..", "javax..", "jdk.net", "org.jspecify..", ""))
        .check(LIBRARY);
  }

  @Test
  void theOnlyCyclesPassThroughTheValueTypes() {
    slices()
        .matching("org.(**)")
        .should()
        .beFreeOfCycles()
        .ignoreDependency(alwaysTrue(), VALUES)
        .check(LIBRARY);
  }

  /** A wildcard import would hide the shell's {@code spark}, and PySpark would hide Python's io. */
  @Test
  void noPackageIsNamedSparkOrIo() {
    noClasses().should().resideInAnyPackage("..spark..", "..io..").check(LIBRARY);
  }
}
