package org.xccl.gpu;

import static java.util.Objects.requireNonNull;

import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.xccl.Backend;
import org.xccl.Communicator;
import org.xccl.UniqueId;
import org.xccl.XcclException;
import org.xccl.contract.ThreadRanks;

/** One rank, which answers {@link Commands}. Its arguments are RANK RANKS DEVICE BACKEND. */
final class RankProgram {
  private final int rank;
  private final int ranks;
  private final int device;
  private final String backend;
  private @Nullable Communicator comm;
  private @Nullable Operands operands;

  private RankProgram(String[] args) {
    rank = Integer.parseInt(args[0]);
    ranks = Integer.parseInt(args[1]);
    device = Integer.parseInt(args[2]);
    backend = args[3];
  }

  public static void main(String[] args) {
    RankProgram program = new RankProgram(args);
    Commands.serve(program::run);
    program.leave();
  }

  private Object run(List<String> words) {
    try {
      switch (words.get(0)) {
        case "describe" -> {
          return Backend.named(backend).describe();
        }
        case "id" -> {
          return HexFormat.of()
              .formatHex(Backend.named(backend).uniqueId(ThreadRanks.loopback()).toBytes());
        }
        case "time" -> {
          return operands(Integer.parseInt(words.get(2)))
              .time(Form.valueOf(words.get(1)), Integer.parseInt(words.get(3)));
        }
        case "join" -> join(UniqueId.fromBytes(HexFormat.of().parseHex(words.get(1))));
        case "check" ->
            ContractRun.CHECKS.get(Integer.parseInt(words.get(1))).body().run(requireNonNull(comm));
        default -> throw new IllegalArgumentException("There is no command " + words);
      }
      return "done";
    } catch (RuntimeException | AssertionError e) {
      if (comm != null) {
        comm.abort(e); // so that no other rank waits for this one
      }
      throw e;
    }
  }

  private void join(UniqueId id) {
    leave();
    comm =
        Backend.named(backend).initRank(ranks, id, rank, ThreadRanks.loopback().withDevice(device));
  }

  private Operands operands(int bytes) {
    if (operands != null && operands.bytes() != bytes) {
      operands.close();
      operands = null;
    }
    if (operands == null) {
      operands = new Operands(requireNonNull(comm), bytes);
    }
    return operands;
  }

  private void leave() {
    try {
      if (comm != null) {
        comm.close();
      }
    } catch (XcclException ignored) {
      // It repeats the failure that a command has already answered with.
    }
    comm = null;
    operands = null;
  }
}
