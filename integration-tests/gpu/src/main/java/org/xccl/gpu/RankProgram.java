package org.xccl.gpu;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.xccl.Backend;
import org.xccl.Communicator;
import org.xccl.CommunicatorOptions;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.UniqueId;
import org.xccl.XcclBuffer;
import org.xccl.XcclException;
import org.xccl.XcclStream;
import org.xccl.contract.ThreadRanks;

/** One rank, which answers {@link Commands}. Its arguments are RANK RANKS DEVICE BACKEND. */
final class RankProgram {
  private static final int SMALL_COUNT = 16;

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
              .formatHex(Backend.named(backend).uniqueId(options(words)).toBytes());
        }
        case "time" -> {
          return operands(Integer.parseInt(words.get(2)))
              .time(
                  Form.valueOf(words.get(1)),
                  Integer.parseInt(words.get(3)),
                  Boolean.parseBoolean(words.get(4)));
        }
        case "join" -> join(UniqueId.fromBytes(HexFormat.of().parseHex(words.get(1))), words);
        case "close" -> leave();
        case "queue" ->
            queue(
                requireNonNull(comm),
                Integer.parseInt(words.get(1)),
                words.size() > 2 ? Integer.parseInt(words.get(2)) : SMALL_COUNT);
        case "allToAll" ->
            requireNonNull(comm)
                .allToAll(XcclBuffer.of(new int[ranks]), XcclBuffer.of(new int[ranks]));
        case "swap" -> swap(requireNonNull(comm));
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

  /** The command to time all-reduces, which the C peer takes too. */
  static String time(Form form, int bytes, int calls, boolean checks) {
    return "time " + form + " " + bytes + " " + calls + " " + checks;
  }

  /** With the word {@code barrier}, it makes one after joining. */
  private void join(UniqueId id, List<String> words) {
    leave();
    comm = Backend.named(backend).initRank(ranks, id, rank, options(words));
    if (words.contains("barrier")) {
      comm.barrier();
    }
  }

  /** Reads any of the words {@code timeout=DURATION} and {@code startTimeout=DURATION}. */
  private CommunicatorOptions options(List<String> words) {
    CommunicatorOptions options = ThreadRanks.loopback().withDevice(device);
    for (String word : words) {
      String[] parts = word.split("=", 2);
      if (parts[0].equals("timeout")) {
        options = options.withTimeout(Duration.parse(parts[1]));
      } else if (parts[0].equals("startTimeout")) {
        options = options.withStartTimeout(Duration.parse(parts[1]));
      }
    }
    return options;
  }

  /** Puts all-reduces of {@code count} floats on a stream, and then waits for them. */
  private static void queue(Communicator comm, int calls, int count) {
    try (XcclBuffer buffer = comm.allocate(ElementType.FLOAT32, count);
        XcclStream stream = comm.newStream()) {
      for (int call = 0; call < calls; call++) {
        comm.allReduce(buffer, buffer, ReduceOp.SUM, stream);
      }
    }
  }

  /** Passes a number to the next rank. */
  private static void swap(Communicator comm) {
    int previous = (comm.rank() + comm.size() - 1) % comm.size();
    int[] received = {-1};
    comm.group(() -> {
      comm.send(XcclBuffer.of(new int[] {comm.rank()}), (comm.rank() + 1) % comm.size());
      comm.recv(XcclBuffer.of(received), previous);
    });
    if (received[0] != previous) {
      throw new AssertionError("received " + received[0] + " from rank " + previous);
    }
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
