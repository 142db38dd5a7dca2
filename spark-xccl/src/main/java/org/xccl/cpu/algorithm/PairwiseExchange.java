package org.xccl.cpu.algorithm;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Memory;
import org.xccl.spi.Call;
import org.xccl.spi.Transfer;
import org.xccl.transport.Transport;

/** Runs any set of sends and receives at once. Those with one peer, one way, keep their order. */
public final class PairwiseExchange {
  private PairwiseExchange() {}

  public static void run(Transport transport, Reducer reducer, Call call) {
    Map<Integer, Deque<SendRecv>> queues = new LinkedHashMap<>();
    for (Transfer transfer : call.transfers()) {
      // In place, the send to a peer and the receive that overwrites it must be one step.
      int key = transfer.sends() || call.swapsInPlace() ? transfer.peer() : ~transfer.peer();
      Deque<SendRecv> queue = queues.computeIfAbsent(key, unused -> new ArrayDeque<>(2));
      if (queue.isEmpty() || !call.swapsInPlace()) {
        queue.add(new SendRecv(transport, reducer));
      }
      Memory memory = transfer.memory();
      SendRecv step = call.swapsInPlace() ? queue.getLast().overwriting() : queue.getLast();
      if (transfer.sends()) {
        step.send(transfer.peer(), memory, 0, memory.bytes());
      } else {
        step.receive(transfer.peer(), memory, 0, memory.bytes());
      }
    }
    List<Deque<SendRecv>> busy = new ArrayList<>(queues.values());
    while (!busy.isEmpty()) {
      boolean moved = false;
      for (Deque<SendRecv> queue : busy) {
        moved |= queue.element().advance();
        if (queue.element().isDone()) {
          queue.remove();
          moved = true;
        }
      }
      if (moved) {
        busy.removeIf(Deque::isEmpty);
        transport.idleStrategy().progressed();
      } else {
        transport.idleStrategy().idle(busy.get(0).element().awaited());
      }
    }
  }
}
