package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.xccl.Backend;
import org.xccl.contract.Check;
import org.xccl.contract.ThreadRanks;

/** The contract suite through the real shim and plugins. */
class ContractTest {
  /**
   * What newer JDKs say of Spark's flags, native access and Unsafe. Any other warning is a fault.
   */
  private static final String JDK_NOTICES =
      "(?m)^WARNING: (package sun.security.action |A restricted method |java.lang.System::load |Use"
          + " --enable-native-access|Restricted methods |A terminally deprecated"
          + " |sun.misc.Unsafe::|Please consider reporting ).*";

  private static final Predicate<Check> QUICK_AND_FAULTS =
      check -> ContractRun.isQuick(check) || check.endsCommunicator();

  @Test
  @ExtendWith(Doubles.class)
  @Tag(Doubles.EACH_NCCL)
  void ncclAcrossProcesses() {
    run("nccl", 3, Map.of(), check -> true)
        .forEach(child -> Doubles.assertNothingLiveIn(child.pid()));
  }

  @Test
  @ExtendWith(Doubles.class)
  @Tag(Doubles.EACH_NCCL)
  void ncclMadeNonblockingByItsOwnSetting() {
    run("nccl", 2, Map.of("NCCL_COMM_BLOCKING", "0"), ContractRun::isQuick)
        .forEach(child -> Doubles.assertNothingLiveIn(child.pid()));
  }

  @Test
  @ExtendWith(Doubles.class)
  @Tag(Doubles.EACH_NCCL)
  void ncclWithFourGpusInOneProcess() {
    try (ThreadRanks ranks = ThreadRanks.join(Backend.named("nccl"), Doubles.ranks(4))) {
      ranks.run(comm -> assertThat(comm.device()).hasValue(comm.rank()));
      ContractRun.CHECKS.stream()
          .filter(check -> ContractRun.isQuick(check) && !check.endsCommunicator())
          .forEach(check -> ranks.run(check.body()));
    }
  }

  /** From nine ranks, every group of several transfers runs in steps. */
  @Test
  void groupsOfNineRanksOnTheExamplePlugin() {
    Backend example = Backend.named(Checkout.built("libexample.so").toString());
    ContractRun.CHECKS.stream()
        .filter(check -> check.name().matches("group: .*|mismatch: (message|everyone).*"))
        .forEach(check -> ThreadRanks.run(example, Doubles.ranks(9), check.body()));
  }

  @Test
  void examplePluginAcrossProcesses() {
    run(Checkout.built("libexample.so").toString(), 3, Map.of(), check -> true);
  }

  @Test
  @ExtendWith(Doubles.class)
  void allOfTheCUnderAddressAndUndefinedBehaviourSanitizers(@TempDir Path out) throws Exception {
    Path asan = Path.of(Run.of("cc", "-print-file-name=libasan.so").succeeded().strip());
    assumeTrue(Files.exists(asan), "The C compiler has no libasan.so.");
    Map<String, String> flags =
        Map.of("CFLAGS", "-g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all");
    Run.with(flags, Checkout.file("native/build"), out).succeeded();
    Run.with(flags, Checkout.file("native/test/build"), out).succeeded();
    Path libraries = out.resolve("linux-" + Run.of("uname", "-m").succeeded().strip());
    // The JVM handles its own faults, and frees little at exit.
    Map<String, String> environment =
        Map.of(
            "LD_PRELOAD",
            asan.toString(),
            "ASAN_OPTIONS",
            "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:detect_leaks=0",
            "LD_LIBRARY_PATH",
            out.resolve("doubles").toString(),
            "JAVA_TOOL_OPTIONS",
            "-Dxccl.library.path=" + libraries);
    assertThat(Run.of("readelf", "-Ws", libraries.resolve("libxccl_nccl.so")).succeeded())
        .contains("__asan_report", "__ubsan_handle");
    Predicate<Check> checks =
        QUICK_AND_FAULTS.or(check -> check.name().matches(".*every type.*|allGather: 20 MiB.*"));
    for (String backend : List.of("nccl", out.resolve("libexample.so").toString())) {
      run(backend, 2, environment, checks);
    }
  }

  /** Runs a process for each rank, under -Xcheck:jni, and gives them once they have ended. */
  private static List<Child> run(
      String backend, int size, Map<String, String> environment, Predicate<Check> wanted) {
    Map<String, String> checked = new HashMap<>(environment);
    checked.merge("JAVA_TOOL_OPTIONS", " -Xcheck:jni", String::concat);
    Ranks ranks = Ranks.ours(new Layout(backend, size, false, checked));
    try (ranks) {
      ContractRun run = ContractRun.on(ranks, wanted, Deadline.after(Duration.ofMinutes(4)));
      assertThat(run.failed()).isEmpty();
      assertThat(run.notRun()).isEmpty();
      assertThat(run.passed()).isPositive();
    }
    assertThat(ranks.all())
        .allSatisfy(child ->
            assertThat(child.log().replaceAll(JDK_NOTICES, ""))
                .contains("-Xcheck:jni")
                .doesNotContain("WARNING", "Sanitizer", "runtime error"));
    return ranks.all();
  }
}
