package org.xccl.plugin;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.memory.Memory;
import org.xccl.spi.Call;
import org.xccl.spi.Transfer;

/** One entry of the table with its arguments, fixed so that another thread can make the call. */
@SuppressWarnings("EnumOrdinal")
final class TableCall {
  private static final int COLLECTIVE_ROUTES = TableFunction.values().length;

  private final TableFunction entry;
  private final long[] arguments;

  private final int route;

  private TableCall(TableFunction entry, long... arguments) {
    this(entry.ordinal(), entry, arguments);
  }

  private TableCall(int route, TableFunction entry, long... arguments) {
    this.route = route;
    this.entry = entry;
    this.arguments = arguments;
  }

  TableFunction entry() {
    return entry;
  }

  long[] arguments() {
    return arguments;
  }

  /** A small number for the connections that it uses: a collective's, or one way with one peer. */
  int route() {
    return route;
  }

  static int routeOf(Transfer transfer) {
    return COLLECTIVE_ROUTES + 2 * transfer.peer() + (transfer.sends() ? 1 : 0);
  }

  /** The entries that a call needs. */
  static List<TableFunction> entriesFor(Call call) {
    return switch (call.operation()) {
      case BARRIER -> List.of();
      case ALL_REDUCE, FUSED_ALL_REDUCE -> List.of(TableFunction.XCCL_ALL_REDUCE);
      case BROADCAST, ALL_GATHER_VARYING -> List.of(TableFunction.XCCL_BROADCAST);
      case REDUCE -> List.of(TableFunction.XCCL_REDUCE);
      case ALL_GATHER -> List.of(TableFunction.XCCL_ALL_GATHER);
      case REDUCE_SCATTER -> List.of(TableFunction.XCCL_REDUCE_SCATTER);
      case ALL_TO_ALL, ALL_TO_ALL_VARYING, SEND_RECV ->
          Stream.concat(
                  call.transfers().stream()
                      .map(transfer ->
                          transfer.sends() ? TableFunction.XCCL_SEND : TableFunction.XCCL_RECV),
                  call.transfers().size() > 1
                      ? Stream.of(TableFunction.XCCL_GROUP_START, TableFunction.XCCL_GROUP_END)
                      : Stream.empty())
              .distinct()
              .toList();
    };
  }

  /**
   * Translates a call whose memory the plugin can use. For a varying all-gather, this rank's part
   * must already be in {@code recv}.
   */
  static List<TableCall> of(Call call, long comm, long stream) {
    long send = address(call.send());
    long recv = address(call.recv());
    long count = call.count();
    long type = code(call.type());
    long op = code(call.op());
    return switch (call.operation()) {
      case ALL_REDUCE ->
          List.of(
              new TableCall(
                  TableFunction.XCCL_ALL_REDUCE, send, recv, count, type, op, comm, stream));
      case BROADCAST ->
          List.of(
              new TableCall(
                  TableFunction.XCCL_BROADCAST,
                  send != 0 ? send : recv,
                  count,
                  type,
                  call.root(),
                  comm,
                  stream));
      case REDUCE ->
          List.of(
              new TableCall(
                  TableFunction.XCCL_REDUCE,
                  send,
                  recv,
                  count,
                  type,
                  op,
                  call.root(),
                  comm,
                  stream));
      case ALL_GATHER ->
          List.of(
              new TableCall(TableFunction.XCCL_ALL_GATHER, send, recv, count, type, comm, stream));
      case REDUCE_SCATTER ->
          List.of(
              new TableCall(
                  TableFunction.XCCL_REDUCE_SCATTER, send, recv, count, type, op, comm, stream));
      case ALL_GATHER_VARYING -> broadcasts(call, comm, stream);
      case ALL_TO_ALL, ALL_TO_ALL_VARYING, SEND_RECV -> of(call.transfers(), comm, stream);
      case BARRIER, FUSED_ALL_REDUCE -> List.of();
    };
  }

  static List<TableCall> of(List<Transfer> transfers, long comm, long stream) {
    List<TableCall> calls = new ArrayList<>();
    for (Transfer transfer : transfers) {
      if (transfer.count() > 0) {
        calls.add(
            new TableCall(
                routeOf(transfer),
                transfer.sends() ? TableFunction.XCCL_SEND : TableFunction.XCCL_RECV,
                address(transfer.memory()),
                transfer.count(),
                code(transfer.type()),
                transfer.peer(),
                comm,
                stream));
      }
    }
    return calls;
  }

  private static List<TableCall> broadcasts(Call call, long comm, long stream) {
    List<TableCall> calls = new ArrayList<>();
    long at = address(call.recv());
    for (int root = 0; root < call.counts().length; root++) {
      long count = call.counts()[root];
      if (count > 0) {
        calls.add(
            new TableCall(
                TableFunction.XCCL_BROADCAST, at, count, code(call.type()), root, comm, stream));
      }
      at += count * call.type().bytes();
    }
    return calls;
  }

  private static long address(Memory memory) {
    return memory.bytes() == 0 ? 0 : memory.address();
  }

  /** {@link ElementType} is declared in the order of {@code C_DataType}, after its UNDEFINED. */
  static long code(ElementType type) {
    return type.ordinal() + 1L;
  }

  /** {@link ReduceOp} is declared in the order of {@code C_CCLReduceOp}. */
  static long code(ReduceOp op) {
    return op.ordinal();
  }
}
