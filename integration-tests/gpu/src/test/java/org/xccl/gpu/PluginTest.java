package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.xccl.ElementType.FLOAT32;
import static org.xccl.ReduceOp.SUM;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.Backend;
import org.xccl.Communicator;
import org.xccl.XcclBuffer;
import org.xccl.XcclException;
import org.xccl.XcclStream;
import org.xccl.XcclTimeoutException;
import org.xccl.XcclUnsupportedException;
import org.xccl.contract.ThreadRanks;

/** Vendors' plugins: those with gaps in their tables, and files that are no plugin at all. */
class PluginTest {
  @TempDir Path folder;

  private Backend without(String entries, String original) throws IOException {
    Path copy = folder.resolve("without-" + entries.replace(' ', '-') + "-.so");
    Files.copy(Checkout.built("libomitting_" + original + ".so"), copy);
    return Backend.named(copy.toString());
  }

  /** Uses every entry that a call can need, on two ranks. */
  private static void everyCall(Communicator comm) {
    int peer = 1 - comm.rank();
    Sums.ofArrays(comm);
    XcclBuffer own = Sums.input(comm);
    XcclBuffer result = comm.allocate(FLOAT32, Sums.COUNT);
    XcclBuffer both = comm.allocate(FLOAT32, 2 * Sums.COUNT);
    comm.reduce(own, result, SUM, 0);
    comm.broadcast(result, 0);
    Sums.expect(result, 3);
    comm.allGather(own, both);
    comm.reduceScatter(both, result, SUM);
    Sums.expect(result, 2 * (comm.rank() + 1));
    comm.group(() -> {
      comm.send(own, peer);
      comm.recv(result, peer);
    });
    Sums.expect(result, peer + 1);
    assertThat(comm.allGather(new byte[1 + comm.rank()])[1]).hasSize(2);
    XcclStream first = comm.newStream();
    XcclStream second = comm.newStream();
    comm.allReduce(own, result, SUM, XcclStream.ofHandle(first.handle()));
    second.waitFor(first);
    second.synchronize();
    Sums.expect(result, 3);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "xccl_all_reduce",
        "xccl_broadcast",
        "xccl_reduce",
        "xccl_all_gather",
        "xccl_reduce_scatter",
        "xccl_send",
        "xccl_recv",
        "xccl_group_start",
        "xccl_group_end"
      })
  void aCallThatNeedsAMissingEntryNamesItAndLeavesTheCommunicatorUsable(String entry)
      throws IOException {
    ThreadRanks.run(
        without(entry, "example"),
        Doubles.ranks(2),
        comm -> {
          assertThatThrownBy(() -> everyCall(comm))
              .isInstanceOf(XcclUnsupportedException.class)
              .hasMessageContaining("has no " + entry + ",");
          comm.barrier();
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"xccl_get_unique_id_size", "xccl_get_unique_id", "xccl_comm_init_rank"})
  void joiningNamesAMissingEntry(String entry) throws IOException {
    Backend backend = without(entry, "example");
    assertThatThrownBy(() -> ThreadRanks.join(backend, Doubles.ranks(2)))
        .hasMessageContaining("has no " + entry + ",");
  }

  @Test
  void aHostPluginNeedsOnlyItsCollectives() throws IOException {
    ThreadRanks.run(
        without(
            "xccl_destroy_comm xccl_comm_abort xccl_get_last_error xccl_query_reduction",
            "example"),
        Doubles.ranks(2),
        comm -> {
          assertThat(comm.device()).isEmpty();
          everyCall(comm);
        });
  }

  @ParameterizedTest
  @ExtendWith(Doubles.class)
  @ValueSource(
      strings = {
        "query_stream",
        "synchronize_stream",
        "query_event",
        "get_device_count",
        "get_device_uuid",
        "xccl_get_last_error xccl_query_reduction xccl_comm_abort",
        "create_stream destroy_stream"
      })
  void aDevicePluginWorksWithout(String entries) throws IOException {
    ThreadRanks.run(without(entries, "nccl"), Doubles.ranks(2), PluginTest::everyCall);
  }

  @ParameterizedTest
  @ExtendWith(Doubles.class)
  @ValueSource(
      strings = {
        "query_stream synchronize_stream",
        "create_event",
        "record_event",
        "stream_wait_event",
        "async_memory_copy_h2d",
        "async_memory_copy_d2h",
        "async_memory_copy_d2d"
      })
  void aDevicePluginNamesAMissingEntry(String entries) throws IOException {
    Backend backend = without(entries, "nccl");
    assertThatThrownBy(() ->
            ThreadRanks.run(
                backend,
                Doubles.ranks(2),
                comm -> {
                  everyCall(comm);
                  Sums.input(comm).copyFrom(Sums.input(comm));
                }))
        .hasMessageContaining("has no " + entries.split(" ", 2)[0] + ",");
  }

  @Test
  void anEntryThatNeverReturnsIsLeftBehindAtTheDeadline() {
    ThreadRanks.run(
        Backend.named(Checkout.built("libhanging.so").toString()),
        Doubles.ranks(2, options -> options.withTimeout(Duration.ofSeconds(1))),
        comm ->
            assertThatThrownBy(() -> Sums.ofArrays(comm)).isInstanceOf(XcclTimeoutException.class));
  }

  @Test
  void aLibraryWithoutTheEntryPoint() {
    String file = Checkout.built("libempty.so").toString();
    assertThatThrownBy(() -> Backend.named(file))
        .isInstanceOf(XcclException.class)
        .hasMessageContainingAll(file, "xccl_plugin_init");
  }

  @Test
  void aFileThatIsNoLibrary() throws IOException {
    Checkout.built("libexample.so");
    String file = Files.writeString(folder.resolve("notes.so"), "text").toString();
    assertThatThrownBy(() -> Backend.named(file))
        .isInstanceOf(XcclException.class)
        .hasMessageContaining("Cannot load the backend " + file);
  }

  @Test
  void aNameThatIsNoFile() {
    assertThatThrownBy(() -> Backend.named("ncl"))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("cpu, nccl, or the path");
  }
}
