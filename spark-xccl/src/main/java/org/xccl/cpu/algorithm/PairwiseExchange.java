package org.xccl.cpu.algorithm;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.xccl.cpu.kernel.Reducer;
import org.xccl.memory.Memory;
import org.xccl.mesh.Mesh;
import org.xccl.spi.Call;
import org.xccl.spi.Transfer;

/** Runs any set of sends and receives at once. Those with one peer, one way, keep their order. */
public final class PairwiseExchange {
  private PairwiseExchange() {}

  public static void run(Mesh mesh, Reducer reducer, Call call) {
    Map<Integer, Deque<SendRecv>> lanes = new LinkedHashMap<>();
    for (Transfer transfer : call.transfers()) {
      // In place, the send to a peer and the receive that overwrites it must be one step.
      int key = transfer.sends() || call.swapsInPlace() ? transfer.peer() : ~transfer.peer();
      Deque<SendRecv> channel = lanes.computeIfAbsent(key, unused -> new ArrayDeque<>(2));
      if (channel.isEmpty() || !call.swapsInPlace()) {
        channel.add(new SendRecv(mesh, reducer));
      }
      Memory memory = transfer.memory();
      SendRecv step = call.swapsInPlace() ? channel.getLast().overwriting() : channel.getLast();
      if (transfer.sends()) {
        step.send(transfer.peer(), memory, 0, memory.bytes());
      } else {
        step.receive(transfer.peer(), memory, 0, memory.bytes());
      }
    }
    List<Deque<SendRecv>> busy = new ArrayList<>(lanes.values());
    while (!busy.isEmpty()) {
      boolean moved = false;
      for (Deque<SendRecv> channel : busy) {
        moved |= channel.element().advance();
        if (channel.element().isDone()) {
          channel.remove();
          moved = true;
        }
      }
      if (moved) {
        busy.removeIf(Deque::isEmpty);
        mesh.watch().progressed();
      } else {
        mesh.watch().idle(busy.get(0).element().awaited());
      }
    }
  }
}
