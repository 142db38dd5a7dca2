package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.xccl.contract.Layout.CPU;
import static org.xccl.contract.Layout.LOOPBACK;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.xccl.Communicator;
import org.xccl.UniqueId;

/** Ranks in a mount namespace with a /dev/shm of their own, as containers have. */
class ContainerTest {
  private static final int MIB = 1 << 20;

  @Test
  void ranksWithOneHostNameButTwoSharedMemoriesUseTcp() throws IOException {
    try (ChildJvm child = withSharedMemoryOf("64m")) {
      UniqueId id = CPU.uniqueId(LOOPBACK);
      child.startJoining(2, id, 0, true);
      try (Communicator comm = CPU.initRank(2, id, 1, LOOPBACK)) {
        assertThat(child.answer()).isEqualTo("TCP");
        assertThat(comm.localRank()).isEqualTo(1);
        child.tell("sum 1");
        Sums.verify(comm);
        assertThat(child.answer()).isEqualTo("right");
      }
    }
  }

  @Test
  void buffersThatDoNotFitIn64MegabytesBecomePrivate() throws IOException {
    try (ChildJvm child = withSharedMemoryOf("64m")) {
      // Both ranks' buffers fit, then only one, then neither.
      for (int bytes : new int[] {MIB, 40 * MIB, 65 * MIB}) {
        assertThat(child.ask("pair " + bytes)).isEqualTo("right over shared memory");
      }
    }
  }

  @Test
  void withRoomForTheQueuesOfOnlyOneRankLinksBecomeTcp() throws IOException {
    try (ChildJvm child = withSharedMemoryOf("400k")) {
      assertThat(child.ask("pair " + MIB)).isEqualTo("right over TCP");
    }
  }

  @Test
  void theRoomInSharedMemoryDoesNotChangeTheBitsOfAReduction() throws IOException {
    try (ChildJvm roomy = withSharedMemoryOf("64m");
        ChildJvm full = withSharedMemoryOf("400k")) {
      for (String hosts : List.of("aaaaa", "abaaba")) {
        String expected = roomy.ask("bits " + hosts);
        assertThat(expected).contains(" over shared memory");
        assertThat(full.ask("bits " + hosts))
            .isEqualTo(expected.replaceFirst(" over .*", " over TCP"));
      }
    }
  }

  @Test
  void withoutSharedMemoryLinksBecomeTcp(@TempDir Path devices) throws IOException {
    String bareDevices =
        """
        mount -t tmpfs tmpfs '%1$s'
        for name in null random urandom; do
          touch '%1$s'/$name
          mount --bind /dev/$name '%1$s'/$name
        done
        mount --rbind '%1$s' /dev
        test ! -e /dev/shm
        """
            .formatted(devices);
    try (ChildJvm child = inNamespace(bareDevices)) {
      assertThat(child.ask("pair " + MIB)).isEqualTo("right over TCP");
    }
  }

  /** This runs in a namespace so that no other process changes the use of /dev/shm. */
  @Test
  void closingReturnsSharedPages() throws IOException {
    try (ChildJvm child = withSharedMemoryOf("64m")) {
      long[] used =
          Arrays.stream(child.ask("pages").split(" ")).mapToLong(Long::parseLong).toArray();
      assertThat(used[1]).as("joined").isGreaterThan(used[0]);
      assertThat(used[2]).as("with buffers").isGreaterThan(used[1]);
      assertThat(used[3]).as("after closing the buffers").isEqualTo(used[1]);
      assertThat(used[4]).as("after closing the communicator").isEqualTo(used[0]);
    }
  }

  @Test
  void onlyTheEmptyFilesOfLongDeadRanksAreRemoved() throws IOException {
    String leftovers =
        """
        mount -t tmpfs tmpfs /dev/shm
        (
          cd /dev/shm
          echo contents > xccl-3-full
          touch -d '1 hour ago' xccl-1-stale xccl-3-full foreign
          touch xccl-2-young
        )
        """;
    try (ChildJvm child = inNamespace(leftovers)) {
      assertThat(child.ask("pair " + MIB)).isEqualTo("right over shared memory");
      assertThat(child.resources().path("root/dev/shm").toFile().list())
          .containsExactlyInAnyOrder("xccl-2-young", "xccl-3-full", "foreign");
    }
  }

  private static ChildJvm withSharedMemoryOf(String size) throws IOException {
    return inNamespace("mount -t tmpfs -o size=" + size + " tmpfs /dev/shm");
  }

  private static ChildJvm inNamespace(String mounts) throws IOException {
    assumeTrue(
        succeeds(launcher("mount -t tmpfs tmpfs /dev/shm")),
        "This user may not make a mount namespace with unshare");
    return new ChildJvm(launcher(mounts));
  }

  private static List<String> launcher(String mounts) {
    return List.of(
        "unshare", "--map-root-user", "--mount", "sh", "-ec", mounts + "\nexec \"$@\"", "sh");
  }

  private static boolean succeeds(List<String> command) {
    try {
      return new ProcessBuilder(command).start().onExit().join().exitValue() == 0;
    } catch (IOException notInstalled) {
      return false;
    }
  }
}
