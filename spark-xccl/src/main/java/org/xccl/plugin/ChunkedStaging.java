package org.xccl.plugin;

import java.util.EnumSet;
import java.util.Set;
import org.xccl.spi.Call;
import org.xccl.spi.Operation;

/**
 * Runs a collective on host buffers as a series of shorter ones, so that copies overlap with them
 * and memory stays bounded. Every rank must cut the call the same way, so all must be staging.
 */
final class ChunkedStaging {
  private static final Set<Operation> CUTTABLE =
      EnumSet.of(
          Operation.ALL_REDUCE,
          Operation.BROADCAST,
          Operation.REDUCE,
          Operation.ALL_GATHER,
          Operation.REDUCE_SCATTER);

  private ChunkedStaging() {}

  static boolean canCut(Call call) {
    return CUTTABLE.contains(call.operation());
  }

  /** Each chunk's collective runs in place, in the chunk's own device memory. */
  static void run(Call call, StagingPipeline pipeline, int rank, int size, long comm, long stream) {
    int sendParts = call.operation() == Operation.REDUCE_SCATTER ? size : 1;
    int recvParts = call.operation() == Operation.ALL_GATHER ? size : 1;
    int parts = Math.max(sendParts, recvParts);
    long step = StagingPipeline.CHUNK_BYTES / parts & -64;
    pipeline.run(
        (call.bytes() + step - 1) / step,
        stream,
        (chunk, index) -> {
          long at = index * step;
          long bytes = Math.min(step, call.bytes() - at);
          long sendAt = sendParts < parts ? rank * bytes : 0;
          long recvAt = recvParts < parts ? rank * bytes : 0;
          for (int part = 0; part < sendParts && call.send().bytes() > 0; part++) {
            long place = sendAt + part * bytes;
            chunk.bringIn(
                call.send().slice(part * call.bytes() + at, bytes),
                chunk.space(place, bytes),
                place);
          }
          for (int part = 0; part < recvParts && call.recv().bytes() > 0; part++) {
            long place = recvAt + part * bytes;
            chunk.takeOut(
                chunk.space(place, bytes),
                call.recv().slice(part * call.bytes() + at, bytes),
                place);
          }
          Call piece =
              new Call()
                  .reset(call.operation(), call.type())
                  .reducing(call.op())
                  .rootedAt(call.root())
                  .on(
                      chunk.space(sendAt, sendParts * bytes),
                      chunk.space(recvAt, recvParts * bytes),
                      bytes / call.type().bytes());
          chunk.work(TableCall.of(piece, comm, stream));
        });
  }
}
