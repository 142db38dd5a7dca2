package org.xccl.contract;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.xccl.Communicator;
import org.xccl.XcclBuffer;

/**
 * Sends and receives. Message m of a rank is its input from element m, so messages that arrive in
 * the wrong order are noticed.
 */
final class SendRecvCalls {
  private SendRecvCalls() {}

  /** Each rank receives three messages from the rank before it, then sends three to the next. */
  static void inOrder(Trial trial) {
    int rank = trial.comm().rank();
    int[] counts = {trial.count(), 3, 3};
    List<XcclBuffer> received = new ArrayList<>();
    for (int m = 0; rank > 0 && m < counts.length; m++) {
      received.add(trial.target(counts[m]));
      recv(trial, received.get(m), rank - 1);
    }
    for (int m = 0; rank + 1 < trial.comm().size() && m < counts.length; m++) {
      send(trial, trial.source(m, counts[m]), rank + 1);
    }
    for (int m = 0; m < received.size(); m++) {
      trial.expectInput(received.get(m), rank - 1, m);
    }
  }

  /** One group sends round the ring both ways and to the rank itself, before it receives any. */
  static void inGroup(Trial trial) {
    Communicator comm = trial.comm();
    int[] hops = {1, -1, 0, 1, 0};
    int[] counts = {trial.count(), trial.count(), trial.count(), 3, 3};
    int[] messages = IntStream.range(0, hops.length).toArray();
    List<XcclBuffer> sent =
        Arrays.stream(messages).mapToObj(m -> trial.source(m, counts[m])).toList();
    List<XcclBuffer> received = Arrays.stream(counts).mapToObj(trial::target).toList();
    IntUnaryOperator away = distance -> Math.floorMod(comm.rank() + distance, comm.size());
    comm.group(() -> {
      for (int m : messages) {
        send(trial, sent.get(m), away.applyAsInt(hops[m]));
      }
      for (int m : messages) {
        recv(trial, received.get(m), away.applyAsInt(-hops[m]));
      }
    });
    for (int m : messages) {
      trial.expectInput(received.get(m), away.applyAsInt(-hops[m]), m);
    }
  }

  private static void send(Trial trial, XcclBuffer buffer, int peer) {
    trial.call(
        () -> trial.comm().send(buffer, peer), stream -> trial.comm().send(buffer, peer, stream));
  }

  private static void recv(Trial trial, XcclBuffer buffer, int peer) {
    trial.call(
        () -> trial.comm().recv(buffer, peer), stream -> trial.comm().recv(buffer, peer, stream));
  }
}
