package org.xccl.plugin;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.xccl.XcclException;
import org.xccl.XcclPeerLostException;
import org.xccl.XcclUnsupportedException;

/**
 * A loaded plugin's table of entries. It turns a missing entry or a bad status into an exception.
 */
@SuppressWarnings("EnumOrdinal")
final class Plugin {
  static final int SUCCESS = 0;
  static final int WARNING = 1;
  static final int FAILED = 2;

  private static final int PEER_LOST = 7;
  private static final List<String> STATUSES =
      List.of("C_SUCCESS", "C_WARNING", "C_FAILED", "C_ERROR", "C_INTERNAL_ERROR");
  private static final int NONBLOCKING = 1;
  private static final int TEXT_BYTES = 2048;

  private final String name;
  private final long table;
  private final boolean nonblocking;

  /** The shim's number for each entry, by its ordinal, or -1. */
  private final int[] numbers = new int[TableFunction.values().length];

  private Plugin(String name, long table) {
    this.name = name;
    this.table = table;
    nonblocking = (Shim.flags(table) & NONBLOCKING) != 0;
    for (TableFunction entry : TableFunction.values()) {
      try (NativeBuffer field = NativeBuffer.of(entry.field())) {
        numbers[entry.ordinal()] = Shim.find(table, field.address());
      }
    }
  }

  static Plugin open(String name, Path file) {
    Shim.load();
    try (NativeBuffer path = NativeBuffer.of(file.toString())) {
      return new Plugin(name, Shim.open(path.address()));
    } catch (IOException e) {
      throw new XcclException("Cannot load the backend " + name + ": " + e.getMessage() + ".", e);
    }
  }

  String name() {
    return name;
  }

  /** Whether it promises that its entries wait for nothing. */
  boolean isNonblocking() {
    return nonblocking;
  }

  /** Whether a thread that is blocked in one of its entries can always be released. */
  boolean allowsInlineCalls() {
    return isNonblocking() || has(TableFunction.XCCL_COMM_INTERRUPT);
  }

  boolean has(TableFunction entry) {
    return numbers[entry.ordinal()] >= 0;
  }

  void require(TableFunction entry) {
    if (!has(entry)) {
      throw new XcclUnsupportedException(
          "The backend " + name + " has no " + entry.field() + ", which this call needs.", null);
    }
  }

  int status(TableFunction entry, long... arguments) {
    require(entry);
    return Shim.invoke(
        table,
        numbers[entry.ordinal()],
        at(arguments, 0),
        at(arguments, 1),
        at(arguments, 2),
        at(arguments, 3),
        at(arguments, 4),
        at(arguments, 5),
        at(arguments, 6),
        at(arguments, 7));
  }

  private static long at(long[] arguments, int index) {
    return index < arguments.length ? arguments[index] : 0;
  }

  /** Gives {@link #SUCCESS} or {@link #WARNING}, and throws on any other status. */
  int call(TableFunction entry, long... arguments) {
    int status = status(entry, arguments);
    check(entry, status);
    return status;
  }

  void callIfPresent(TableFunction entry, long... arguments) {
    if (has(entry)) {
      call(entry, arguments);
    }
  }

  /** Calls an entry for which {@code C_FAILED} means no. */
  boolean ask(TableFunction entry, long... arguments) {
    int status = status(entry, arguments);
    if (status != FAILED) {
      check(entry, status);
    }
    return status != FAILED;
  }

  /** Calls an entry that stores a pointer or size; {@code arguments} is given where to store it. */
  long fetch(TableFunction entry, LongFunction<long[]> arguments) {
    try (NativeBuffer result = new NativeBuffer(Long.BYTES)) {
      call(entry, arguments.apply(result.address()));
      return result.bytes().getLong(0);
    }
  }

  /** Calls an entry that ends in a text buffer and its size. */
  String fetchText(TableFunction entry, long... leading) {
    try (NativeBuffer text = new NativeBuffer(TEXT_BYTES)) {
      int status =
          status(
              entry,
              LongStream.concat(Arrays.stream(leading), LongStream.of(text.address(), TEXT_BYTES))
                  .toArray());
      if (entry != TableFunction.XCCL_GET_LAST_ERROR) {
        check(entry, status);
      }
      return text.text();
    }
  }

  void check(TableFunction entry, int status) {
    if (status == PEER_LOST || (status == FAILED && entry == TableFunction.XCCL_COMM_ASYNC_ERROR)) {
      throw new XcclPeerLostException(explain(entry, status), null);
    }
    if (status != SUCCESS && status != WARNING) {
      throw new XcclException(explain(entry, status));
    }
  }

  /** Must run on the thread that made the call, which is where the error's text is kept. */
  private String explain(TableFunction entry, int status) {
    String text =
        has(TableFunction.XCCL_GET_LAST_ERROR) ? fetchText(TableFunction.XCCL_GET_LAST_ERROR) : "";
    String code =
        0 <= status && status < STATUSES.size()
            ? STATUSES.get(status)
            : status == PEER_LOST ? "XCCL_PEER_LOST" : "status " + status;
    return entry.field()
        + " of the backend "
        + name
        + " gave "
        + code
        + (text.isEmpty() ? "." : ": " + text);
  }
}
