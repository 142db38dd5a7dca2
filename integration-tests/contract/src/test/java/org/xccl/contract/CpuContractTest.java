package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.TestFactory;

class CpuContractTest {
  @TestFactory
  Stream<DynamicNode> sharedMemory() {
    return IntStream.rangeClosed(1, 8).mapToObj(Layout::sharedMemory).map(CpuContractTest::suite);
  }

  @TestFactory
  Stream<DynamicNode> tcp() {
    return IntStream.rangeClosed(2, 8).mapToObj(Layout::tcp).map(CpuContractTest::suite);
  }

  @TestFactory
  Stream<DynamicNode> mixed() {
    return Stream.of("abb", "abab", "abcbbab", "aabcddec")
        .map(Layout::hosts)
        .map(CpuContractTest::suite);
  }

  @TestFactory
  Stream<DynamicNode> tls() {
    return Stream.of(Layout.tcp(2), Layout.tcp(3), Layout.hosts("abac"))
        .map(Layout::encrypted)
        .map(CpuContractTest::suite);
  }

  /** Past nine ranks on a host, matching a call takes a second round. */
  @TestFactory
  Stream<DynamicNode> manyRanks() {
    return Stream.of(Layout.sharedMemory(11), Layout.hosts("abcabcabcdeaa"))
        .map(layout ->
            suite(
                layout,
                name ->
                    name.matches(
                        "allReduce: sizes.*|.*small counts|mismatch: (count|send.*|every.*)")));
  }

  private static DynamicNode suite(Layout layout) {
    return suite(layout, name -> true);
  }

  private static DynamicNode suite(Layout layout, Predicate<String> wanted) {
    List<Check> checks = new ArrayList<>();
    checks.add(
        new Check(
            "transport",
            false,
            comm -> assertThat(comm.transport()).isEqualTo(layout.transport())));
    ContractSuite.checks(DynamicChecks.SEED + layout.name().hashCode()).stream()
        .filter(check -> wanted.test(check.name()))
        .forEach(checks::add);
    return DynamicChecks.of(layout.name(), Layout.CPU, layout.options(), checks);
  }
}
