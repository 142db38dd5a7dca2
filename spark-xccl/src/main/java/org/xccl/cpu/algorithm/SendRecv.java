package org.xccl.cpu.algorithm;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Memory;
import org.xccl.transport.IdleStrategy;
import org.xccl.transport.Link;
import org.xccl.transport.Transport;

/**
 * One step of an algorithm: a send and a receive that advance together, so neither can block the
 * other. Either may be left out. It is filled in, run, and then used again.
 */
public final class SendRecv implements Link.Sink {
  private final Transport transport;
  private final IdleStrategy idleStrategy;
  private final Reducer reducer;

  private @Nullable Link out;
  private Memory source = Memory.NONE;
  private long sourceAt;
  private long toSend;

  private @Nullable Link in;
  private Memory target = Memory.NONE;
  private long targetAt;
  private long toReceive;

  private @Nullable Memory operand;
  private long operandAt;
  private boolean ownOperandFirst;
  private boolean overwrites;

  public SendRecv(Transport transport, Reducer reducer) {
    this.transport = transport;
    this.idleStrategy = transport.idleStrategy();
    this.reducer = reducer;
  }

  SendRecv send(int peer, Memory memory, long at, long bytes) {
    out = transport.data(peer);
    source = memory;
    sourceAt = at;
    toSend = bytes;
    return this;
  }

  SendRecv receive(int peer, Memory memory, long at, long bytes) {
    in = transport.data(peer);
    target = memory;
    targetAt = at;
    toReceive = bytes;
    return this;
  }

  /** Reduces the received bytes with this memory, and stores the result instead of those bytes. */
  SendRecv reducingWith(Memory memory, long at) {
    operand = memory;
    operandAt = at;
    return this;
  }

  /**
   * Makes this rank's data the first operand, which by default is the received data. The order
   * decides which of two NaNs is kept.
   */
  SendRecv ownOperandFirst(boolean first) {
    ownOperandFirst = first;
    return this;
  }

  /**
   * Says that the receive overwrites the bytes being sent, so it must never get ahead of the send.
   */
  SendRecv overwriting() {
    overwrites = true;
    return this;
  }

  void run() {
    while (!isDone()) {
      if (advance()) {
        idleStrategy.progressed();
      } else {
        idleStrategy.idle(awaited());
      }
    }
    clear();
  }

  boolean isDone() {
    return toSend == 0 && toReceive == 0;
  }

  @Nullable Link awaited() {
    return toReceive > 0 ? in : out;
  }

  /** Moves what can be moved now, and returns whether that was anything. */
  boolean advance() {
    long sent = 0;
    if (toSend > 0) {
      // An overwriting send must be copied. A zero-copy send ends only when the peer has received
      // it, and the peer cannot receive until its own send has ended, so both would wait for ever.
      sent =
          requireNonNull(out)
              .send(
                  source,
                  sourceAt,
                  overwrites ? Math.min(toSend, Link.ALWAYS_COPIED_BYTES) : toSend);
      sourceAt += sent;
      toSend -= sent;
    }
    long room = overwrites ? toReceive - toSend : toReceive;
    long received = 0;
    if (operand == null && room > 0) {
      received = requireNonNull(in).receive(target, targetAt, room);
      targetAt += received;
    } else if (operand != null && room >= reducer.unit()) {
      received = requireNonNull(in).receive(this, room & -reducer.unit(), reducer.unit());
    }
    toReceive -= received;
    return (sent | received) != 0;
  }

  @Override
  public void accept(Memory arrived, long at, long bytes) {
    Memory own = requireNonNull(operand);
    if (ownOperandFirst) {
      reducer.combine(own, operandAt, arrived, at, target, targetAt, bytes);
    } else {
      reducer.combine(arrived, at, own, operandAt, target, targetAt, bytes);
    }
    operandAt += bytes;
    targetAt += bytes;
  }

  private void clear() {
    source = Memory.NONE;
    target = Memory.NONE;
    operand = null;
    ownOperandFirst = false;
    overwrites = false;
  }
}
