package org.xccl.contract;

/** The calls that the property tests sweep. */
enum CallKind {
  ALL_REDUCE("allReduce", true, false),
  FUSED_ALL_REDUCE("fused allReduce", true, false),
  REDUCE("reduce", true, false),
  REDUCE_SCATTER("reduceScatter", true, true),
  BROADCAST("broadcast", false, false),
  ALL_GATHER("allGather", false, true),
  ALL_GATHER_VARYING("allGather with counts", false, true),
  ALL_GATHER_BYTES("allGather of bytes", false, true),
  ALL_TO_ALL("allToAll", false, true),
  ALL_TO_ALL_VARYING("allToAll with counts", false, true),
  SEND_RECV("send and recv", false, false),
  GROUP("group", false, false);

  private final String title;
  private final boolean reduces;
  private final boolean hasShares;

  CallKind(String title, boolean reduces, boolean hasShares) {
    this.title = title;
    this.reduces = reduces;
    this.hasShares = hasShares;
  }

  String title() {
    return title;
  }

  boolean reduces() {
    return reduces;
  }

  /** Whether its count is that of one rank's share. */
  boolean hasShares() {
    return hasShares;
  }

  void run(Trial trial) {
    switch (this) {
      case ALL_REDUCE -> ReductionCalls.allReduce(trial);
      case FUSED_ALL_REDUCE -> ReductionCalls.fusedAllReduce(trial);
      case REDUCE -> ReductionCalls.reduce(trial);
      case REDUCE_SCATTER -> ReductionCalls.reduceScatter(trial);
      case BROADCAST -> DataMovementCalls.broadcast(trial);
      case ALL_GATHER -> DataMovementCalls.allGather(trial);
      case ALL_GATHER_VARYING -> DataMovementCalls.allGatherVarying(trial);
      case ALL_GATHER_BYTES -> DataMovementCalls.allGatherBytes(trial);
      case ALL_TO_ALL -> DataMovementCalls.allToAll(trial);
      case ALL_TO_ALL_VARYING -> DataMovementCalls.allToAllVarying(trial);
      case SEND_RECV -> SendRecvCalls.inOrder(trial);
      case GROUP -> SendRecvCalls.inGroup(trial);
    }
  }
}
