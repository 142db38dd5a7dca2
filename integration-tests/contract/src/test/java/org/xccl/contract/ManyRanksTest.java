package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hundreds of ranks in one JVM. It is a child, so that its limits can be set. */
class ManyRanksTest {
  @ParameterizedTest(name = "{0} ranks with {1} buffers each")
  @CsvSource({"256, 1", "128, 8"})
  void theyShareMemoryWithinCommonLimits(int ranks, int buffers) throws IOException {
    assumeTrue(ChildProgram.freeSharedBytes() > 1L << 30, "Needs 1 GiB free in /dev/shm");
    try (ChildJvm child = ChildJvm.withDescriptorLimit(2048)) {
      assertThat(child.ask("ranks " + ranks + " " + buffers)).isEqualTo("right over shared memory");
    }
  }

  @Test
  void ranksThatWouldPassTheDescriptorLimitAreRefused() throws IOException {
    try (ChildJvm child = ChildJvm.withDescriptorLimit(512)) {
      assertThat(child.ask("ranks 256 1")).contains("could not join", "512", "ulimit -n");
      assertThat(child.ask("ranks 4 1")).isEqualTo("right over shared memory");
    }
  }

  @Test
  void ranksThatWouldFillTheHeapAreRefused() throws IOException {
    try (ChildJvm child = ChildJvm.withDescriptorLimit(8192)) {
      assertThat(child.ask("ranks 1000 1")).contains("could not join", "-Xmx");
    }
  }
}
