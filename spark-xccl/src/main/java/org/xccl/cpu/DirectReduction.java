package org.xccl.cpu;

import org.xccl.memory.Memory;
import org.xccl.mesh.Mesh;
import org.xccl.mesh.PeerMemory;

/**
 * All-reduce or reduce on buffers that every rank of one host can reach. Each rank reads its share
 * from all the inputs and writes the result into all the outputs, so nothing is copied through a
 * ring. No two ranks touch the same share, which makes it safe in place.
 */
final class DirectReduction {
  /** Below this, the rounds before and after cost more than the copies that it saves. */
  static final long LEAST_BYTES = 16 << 10;

  private static final int WORDS = 2 * PeerMemory.LONGS;

  private final Step step;
  private final Reducer reducer;
  private final Team team;
  private final Mesh mesh;
  private final long[] references;
  private final Memory referenceMemory;
  private final Memory[] inputs;
  private final Memory[] outputs;
  private final long[] inputAt;
  private final long[] outputAt;

  DirectReduction(Step step, Reducer reducer, Team team, Mesh mesh) {
    this.step = step;
    this.reducer = reducer;
    this.team = team;
    this.mesh = mesh;
    references = new long[2 * WORDS];
    referenceMemory = Memory.of(references);
    inputs = new Memory[team.size()];
    outputs = new Memory[team.size()];
    inputAt = new long[team.size()];
    outputAt = new long[team.size()];
  }

  /** A rank that wants no result passes an empty {@code recv}. */
  void run(Memory send, Memory recv, long bytes) {
    locateBuffers(send, recv, bytes);
    long share = RingAllReduce.shareBytes(bytes, team.size());
    long end = Math.min(bytes, (team.me() + 1) * share);
    for (long at = team.me() * share; at < end; at += Kernel.TILE_BYTES) {
      int length = (int) Math.min(Kernel.TILE_BYTES, end - at);
      reducer.load(send, at, length);
      for (int k = 1; k < team.size(); k++) {
        reducer.fold(inputs[k], inputAt[k] + at, length);
      }
      reducer.finishTile(length);
      for (int k = 0; k < team.size(); k++) {
        if (outputs[k].bytes() > 0) {
          reducer.store(outputs[k], outputAt[k] + at, length);
        }
      }
    }
    for (int k = 1; k < team.size(); k++) {
      mesh.data(team.rankAt(team.me() + k)).confirmLoans();
    }
    for (int k = 1; k < team.size(); k++) {
      swapWords(k, 1); // "I am done with your buffers"
    }
    outputs[0] = Memory.NONE;
  }

  /** Finds the buffers of the rank k places back, for each k. */
  private void locateBuffers(Memory send, Memory recv, long bytes) {
    PeerMemory.describe(send, 0, bytes, references, 0);
    PeerMemory.describe(recv, 0, recv.bytes(), references, PeerMemory.LONGS);
    outputs[0] = recv;
    for (int k = 1; k < team.size(); k++) {
      swapWords(k, WORDS);
      int peer = team.rankAt(team.me() - k);
      inputs[k] = mesh.peerMemory().file(peer, references, WORDS);
      inputAt[k] = PeerMemory.position(references, WORDS);
      outputs[k] = mesh.peerMemory().file(peer, references, WORDS + PeerMemory.LONGS);
      outputAt[k] = PeerMemory.position(references, WORDS + PeerMemory.LONGS);
    }
  }

  private void swapWords(int distance, int words) {
    long bytes = (long) words * Long.BYTES;
    step.send(team.rankAt(team.me() + distance), referenceMemory, 0, bytes)
        .receive(
            team.rankAt(team.me() - distance), referenceMemory, (long) WORDS * Long.BYTES, bytes)
        .run();
  }
}
