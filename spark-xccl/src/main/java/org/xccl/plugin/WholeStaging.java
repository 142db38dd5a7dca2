package org.xccl.plugin;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.xccl.memory.Memory;
import org.xccl.spi.Call;
import org.xccl.spi.Transfer;

/**
 * Gives each host buffer of a call a staging buffer on the device, for calls that cannot be cut
 * into chunks because a peer passes device memory and makes the call whole.
 */
final class WholeStaging {
  private static final int ALIGNMENT = 256;

  private final List<Transfer.Local> before = new ArrayList<>();
  private final List<Transfer.Local> after = new ArrayList<>();
  private final Predicate<Memory> usable;
  private final Memory space;
  private final Call staged;
  private long used;

  /** {@code space} has at least {@link #bytesFor} bytes. */
  WholeStaging(Call call, Predicate<Memory> usable, Memory space) {
    this.usable = usable;
    this.space = space;
    staged =
        new Call()
            .reset(call.operation(), call.type())
            .reducing(call.op())
            .rootedAt(call.root())
            .withCounts(call.counts());
    Memory send = staged(call.send(), true, false);
    staged.on(send, staged(call.recv(), false, false), call.count());
    List<Transfer> transfers = new ArrayList<>();
    for (Transfer transfer : call.transfers()) {
      Memory memory =
          staged(transfer.memory(), transfer.sends(), transfer.sends() && call.swapsInPlace());
      transfers.add(new Transfer(transfer.sends(), transfer.peer(), memory, transfer.type()));
    }
    staged.transferring(transfers, List.of(), false);
  }

  static long bytesFor(Call call, Predicate<Memory> usable) {
    return Stream.concat(
            Stream.of(call.send(), call.recv()).filter(usable.negate()),
            call.transfers().stream()
                .filter(transfer ->
                    !usable.test(transfer.memory()) || (transfer.sends() && call.swapsInPlace()))
                .map(Transfer::memory))
        .mapToLong(WholeStaging::padded)
        .sum();
  }

  private static long padded(Memory memory) {
    return (memory.bytes() + ALIGNMENT - 1) & -ALIGNMENT;
  }

  private Memory staged(Memory memory, boolean read, boolean overwritten) {
    if (usable.test(memory) && !overwritten) {
      return memory;
    }
    Memory staged = space.slice(used, memory.bytes());
    used += padded(memory);
    if (read) {
      before.add(new Transfer.Local(memory, staged));
    } else {
      after.add(new Transfer.Local(staged, memory));
    }
    return staged;
  }

  List<Transfer.Local> before() {
    return before;
  }

  Call call() {
    return staged;
  }

  List<Transfer.Local> after() {
    return after;
  }
}
