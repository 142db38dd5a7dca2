package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.xccl.CommunicatorOptions;
import org.xccl.common.Uninterruptibles;
import org.xccl.contract.ThreadRanks;

/**
 * Controls the test doubles on which the real NCCL runs. As an extension it skips a test if they
 * are not built, and fails it if they saw misuse in any process, or a leak in this one.
 */
final class Doubles implements BeforeEachCallback, AfterEachCallback {
  /** The tag of tests that run again on the oldest NCCL that we support. */
  static final String EACH_NCCL = "each-nccl";

  /** What NCCL has made for itself, as opposed to our own memory, streams and events. */
  static final String LIBRARY = "library";

  private static final Duration PATIENCE = Duration.ofSeconds(30);

  /** What earlier tests left for good, on purpose. */
  private static Map<String, Integer> lost = Map.of();

  static String uuid(int device) {
    return "GPU-00000000-0000-0000-0000-0000000000%02x".formatted(device);
  }

  /** Options for ranks in this JVM. */
  static List<CommunicatorOptions> ranks(int count) {
    return ranks(count, options -> options);
  }

  static List<CommunicatorOptions> ranks(int count, UnaryOperator<CommunicatorOptions> change) {
    return IntStream.range(0, count)
        .mapToObj(rank -> change.apply(ThreadRanks.loopback()))
        .toList();
  }

  private static Path file(String name) {
    return Path.of(System.getenv("XCCL_DOUBLE_DIR"), name);
  }

  /** Replaces the injected faults with lines of {@code FUNCTION RANK ACTION}. */
  static void inject(String... lines) {
    try {
      Files.write(file("inject"), List.of(lines));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Gives the misuse seen so far, which then no longer fails the test. */
  static String takeViolations() throws IOException {
    String text = read("violations");
    Files.deleteIfExists(file("violations"));
    return text;
  }

  /** How many of each kind of thing this process holds. Kinds with none are left out. */
  static Map<String, Integer> live() {
    Map<String, Integer> counts = liveIn(ProcessHandle.current().pid());
    lost.forEach((kind, count) -> counts.merge(kind, -count, Integer::sum));
    counts.values().removeIf(count -> count == 0);
    return counts;
  }

  static Map<String, Integer> liveIn(long process) {
    Map<String, Integer> counts = new HashMap<>();
    Stream.of(read("live." + process).strip().split(" ", -1))
        .filter(pair -> !pair.isEmpty() && !pair.endsWith("=0"))
        .map(pair -> pair.split("=", 2))
        .forEach(pair -> counts.put(pair[0], Integer.valueOf(pair[1])));
    return counts;
  }

  /** What this process holds, apart from NCCL's own. */
  static Map<String, Integer> ours() {
    Map<String, Integer> counts = live();
    counts.remove(LIBRARY);
    return counts;
  }

  /** The real library of one of the versions that {@code install-nccl} provides. */
  static Path nccl(String version) {
    return Path.of(System.getenv("XCCL_NCCL_PREFIX"), version, "lib/libnccl.so.2");
  }

  static boolean isOldestNccl() {
    return Path.of(System.getenv("XCCL_DOUBLE_NCCL")).equals(nccl("oldest"));
  }

  /** For a test that leaves the library stuck. */
  static void acceptLeaks() {
    lost = liveIn(ProcessHandle.current().pid());
  }

  static void assertNothingLiveIn(long process) {
    assertThat(file("live." + process)).exists();
    await(() -> liveIn(process).isEmpty());
    assertThat(liveIn(process)).as("leaks of process " + process).isEmpty();
  }

  /** Clean-up may finish on another thread, some time after a close. */
  static void await(BooleanSupplier condition) {
    Uninterruptibles.until(condition, PATIENCE);
  }

  private static String read(String name) {
    try {
      return Files.exists(file(name)) ? Files.readString(file(name)) : "";
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void beforeEach(ExtensionContext unused) throws IOException {
    Files.createDirectories(file(""));
    inject();
    takeViolations();
    Checkout.built("doubles/libnccl.so.2");
  }

  @Override
  public void afterEach(ExtensionContext unused) throws IOException {
    await(() -> live().isEmpty());
    Map<String, Integer> leaks = live();
    acceptLeaks(); // or every later test would fail too
    assertThat(takeViolations()).as("misuse of the doubles").isEmpty();
    assertThat(leaks).as("leaks").isEmpty();
  }
}
