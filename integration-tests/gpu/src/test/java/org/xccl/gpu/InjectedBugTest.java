package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.jna.Function;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.xccl.Backend;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.XcclBuffer;
import org.xccl.contract.ThreadRanks;

/**
 * The doubles are only worth having if the contract suite fails on them when the plugin is wrong.
 */
@ExtendWith(Doubles.class)
class InjectedBugTest {
  /**
   * What comes of using a result before it is complete. Timing decides which is met first: a wrong
   * element, ranks whose results differ, or the doubles' refusal to free memory that is in use.
   */
  private static final String[] SIGNS_OF_A_MISSING_WAIT = {
    "]: element ", "the ranks got different bits", "queued work still uses"
  };

  private static final int EFAULT = 14;

  /** Gives what the suite and the doubles complained of. */
  private static String complaintsAbout(String bug) throws IOException {
    Layout layout =
        new Layout(Checkout.built("libbug_" + bug + ".so").toString(), 2, false, Map.of());
    ContractRun run;
    try (Ranks ranks = Ranks.ours(layout)) {
      run =
          ContractRun.on(
              ranks,
              check -> check.name().equals("allReduce: every buffer kind"),
              Deadline.after(Duration.ofMinutes(2)));
    }
    assertThat(run.outcome()).isEqualTo(Findings.Outcome.FAILED);
    return run.failed() + Doubles.takeViolations();
  }

  @Test
  void aMissingStreamWait() throws IOException {
    assertThat(complaintsAbout("missing_wait")).containsAnyOf(SIGNS_OF_A_MISSING_WAIT);
  }

  @Test
  void theWrongDevice() throws IOException {
    assertThat(complaintsAbout("wrong_device")).contains("using the same GPU");
  }

  @Test
  void aLeak() {
    new Sums().accept(Checkout.built("libbug_leak.so").toString());
    assertThat(Doubles.live()).containsKey("memory");
    Doubles.await(() -> Doubles.live().size() == 1);
    Doubles.acceptLeaks();
  }

  @Test
  void aUseAfterAbort() throws IOException {
    Backend backend = Backend.named(Checkout.built("libbug_use_after_abort.so").toString());
    ThreadRanks.run(backend, Doubles.ranks(1), Communicator::abort);
    Doubles.await(() -> Doubles.live().isEmpty());
    assertThat(Doubles.takeViolations()).contains("is no live communicator");
  }

  @Test
  void theHostCannotReadDeviceMemory() {
    ThreadRanks.run(
        Backend.named("nccl"),
        Doubles.ranks(1),
        comm -> {
          // The kernel reads it for us, and so answers with an error where we would crash.
          long address = Sums.input(comm).address();
          Function access = NativeLibrary.getProcess().getFunction("access");
          assertThat(access.invokeInt(new Object[] {address, 0})).isEqualTo(-1);
          assertThat(Native.getLastError()).isEqualTo(EFAULT);
        });
  }

  @Test
  void memoryOfAnotherDevice() throws IOException {
    assertThatThrownBy(() ->
            ThreadRanks.run(
                Backend.named("nccl"),
                Doubles.ranks(1),
                comm -> {
                  ForeignLibrary.useDevice(2);
                  long address = ForeignLibrary.upload(new float[8]);
                  try {
                    var buffer = XcclBuffer.ofDevice(address, ElementType.FLOAT32, 8);
                    comm.broadcast(buffer, 0);
                  } finally {
                    ForeignLibrary.useDevice(2);
                    ForeignLibrary.call("cuMemFree_v2", address);
                  }
                }))
        .hasMessageContaining("is of device 2");
    assertThat(Doubles.takeViolations()).contains("ncclBroadcast");
  }
}
