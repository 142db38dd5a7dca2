package org.xccl;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import com.tngtech.archunit.library.dependencies.SliceRule;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Imports point one way, between packages and between classes, and the API shows no internals. */
class ImportRulesTest {
  private static final JavaClasses LIBRARY =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("org.xccl");

  private static final Set<String> API_PACKAGES = Set.of("org.xccl", "org.xccl.job", "org.xccl.ml");

  /** The parts of the library. Each may import only those before it. */
  private static final List<String> LAYERS =
      List.of(
          "common",
          "memory",
          "transport",
          "bootstrap",
          "spi",
          "cpu",
          "plugin",
          "core",
          "",
          "job",
          "ml");

  /** Public API that holds no logic of the library's, so any package may use it. */
  private static final Set<String> VALUE_TYPES =
      Set.of(
          "org.xccl.CallListener",
          "org.xccl.CommunicatorOptions",
          "org.xccl.ElementType",
          "org.xccl.ReduceOp",
          "org.xccl.job.PreflightReport",
          "org.xccl.job.Progress",
          "org.xccl.ml.LinearSolution",
          "org.xccl.ml.MarginLoss",
          "org.xccl.ml.Minimum",
          "org.xccl.ml.Objective");

  private static boolean isOurs(JavaClass type) {
    return type.getName().startsWith("org.xccl.");
  }

  private static String fileOf(JavaClass type) {
    return type.getName().replaceAll("\\$.*", "");
  }

  private static boolean isValueTypeOrException(JavaClass type) {
    return VALUE_TYPES.contains(fileOf(type))
        || (API_PACKAGES.contains(type.getPackageName())
            && type.isAssignableTo(XcclException.class));
  }

  private static int layerOf(JavaClass type) {
    String layer = type.getPackageName().replaceAll("^org\\.xccl\\.?|\\..*", "");
    assertThat(LAYERS).contains(layer);
    return LAYERS.indexOf(layer);
  }

  @Test
  void eachLayerImportsOnlyThoseBelowIt() {
    assertThat(
            LIBRARY.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(use ->
                    isOurs(use.getTargetClass()) && !isValueTypeOrException(use.getTargetClass()))
                .filter(use -> !mayUse(use.getOriginClass(), use.getTargetClass()))
                .map(Dependency::getDescription))
        .isEmpty();
  }

  /** The layers on Spark see only the communicator's public API, and the common tools. */
  private static boolean mayUse(JavaClass user, JavaClass used) {
    int api = LAYERS.indexOf("");
    return layerOf(used) <= layerOf(user)
        && (layerOf(user) <= api || layerOf(used) >= api || layerOf(used) == 0);
  }

  @Test
  void packagesHaveNoCycles() {
    noCyclesAmong(JavaClass::getPackageName).check(LIBRARY);
  }

  @Test
  void classesHaveNoCycles() {
    // A backend makes communicators, and the public Communicator.backend() leads back to it.
    noCyclesAmong(ImportRulesTest::fileOf)
        .ignoreDependency(Communicator.class, Backend.class)
        .check(LIBRARY);
  }

  private static SliceRule noCyclesAmong(Function<JavaClass, String> partOf) {
    return SlicesRuleDefinition.slices()
        .assignedFrom(
            new SliceAssignment() {
              @Override
              public SliceIdentifier getIdentifierOf(JavaClass type) {
                return isOurs(type) && !isValueTypeOrException(type)
                    ? SliceIdentifier.of(partOf.apply(type))
                    : SliceIdentifier.ignore();
              }

              @Override
              public String getDescription() {
                return "the library";
              }
            })
        .should()
        .beFreeOfCycles();
  }

  @Test
  void noPublicSignatureMentionsAnInternalType() {
    assertThat(
            LIBRARY.stream()
                .filter(ImportRulesTest::isApi)
                .flatMap(type ->
                    typesInSignaturesOf(type)
                        .map(JavaClass::getBaseComponentType)
                        .filter(mentioned -> isOurs(mentioned) && !isApi(mentioned))
                        .map(mentioned -> type.getName() + " mentions " + mentioned.getName())))
        .isEmpty();
  }

  private static boolean isApi(JavaClass type) {
    return API_PACKAGES.contains(type.getPackageName())
        && isVisible(type)
        && type.getEnclosingClass().map(ImportRulesTest::isApi).orElse(true);
  }

  private static boolean isVisible(HasModifiers declaration) {
    return declaration.getModifiers().contains(JavaModifier.PUBLIC)
        || declaration.getModifiers().contains(JavaModifier.PROTECTED);
  }

  private static Stream<JavaClass> typesInSignaturesOf(JavaClass type) {
    return Stream.concat(
        Stream.concat(type.getRawInterfaces().stream(), type.getRawSuperclass().stream()),
        type.getMembers().stream()
            .filter(ImportRulesTest::isVisible)
            .flatMap(state -> state.getAllInvolvedRawTypes().stream()));
  }

  @Test
  void noPackageIsTooLargeToTakeIn() {
    assertThat(
            LIBRARY.stream()
                .filter(
                    type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
                .collect(Collectors.groupingBy(JavaClass::getPackageName, Collectors.counting())))
        .allSatisfy((name, files) -> assertThat(files).as(name).isLessThanOrEqualTo(25));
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

  /** A wildcard import would hide the shell's {@code spark}, and PySpark would hide Python's io. */
  @Test
  void noPackageIsNamedSparkOrIo() {
    noClasses().should().resideInAnyPackage("..spark..", "..io..").check(LIBRARY);
  }
}
