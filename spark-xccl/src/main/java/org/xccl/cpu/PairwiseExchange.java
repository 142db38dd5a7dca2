package org.xccl.cpu;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.xccl.memory.Memory;
import org.xccl.mesh.Mesh;
import org.xccl.spi.Call;
import org.xccl.spi.Transfer;

/** Runs any set of sends and receives at once. Those with one peer, one way, keep their order. */
final class PairwiseExchange {
  private PairwiseExchange() {}

  static void run(Mesh mesh, Reducer reducer, Call call) {
    Map<Integer, Deque<Step>> lanes = new LinkedHashMap<>();
    for (Transfer transfer : call.transfers()) {
      // In place, the send to a peer and the receive that overwrites it must be one step.
      int key = transfer.sends() || call.swapsInPlace() ? transfer.peer() : ~transfer.peer();
      Deque<Step> lane = lanes.computeIfAbsent(key, unused -> new ArrayDeque<>(2));
      if (lane.isEmpty() || !call.swapsInPlace()) {
        lane.add(new Step(mesh, reducer));
      }
      Memory memory = transfer.memory();
      Step step = call.swapsInPlace() ? lane.getLast().overwriting() : lane.getLast();
      if (transfer.sends()) {
        step.send(transfer.peer(), memory, 0, memory.bytes());
      } else {
        step.receive(transfer.peer(), memory, 0, memory.bytes());
      }
    }
    List<Deque<Step>> busy = new ArrayList<>(lanes.values());
    while (!busy.isEmpty()) {
      boolean moved = false;
      for (Deque<Step> lane : busy) {
        moved |= lane.element().advance();
        if (lane.element().isDone()) {
          lane.remove();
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
