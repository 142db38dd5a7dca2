package org.xccl.contract;

/** The calls that the property tests sweep. */
enum Exercise {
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

  Exercise(String title, boolean reduces, boolean hasShares) {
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
      case ALL_REDUCE -> Reductions.allReduce(trial);
      case FUSED_ALL_REDUCE -> Reductions.fusedAllReduce(trial);
      case REDUCE -> Reductions.reduce(trial);
      case REDUCE_SCATTER -> Reductions.reduceScatter(trial);
      case BROADCAST -> Moves.broadcast(trial);
      case ALL_GATHER -> Moves.allGather(trial);
      case ALL_GATHER_VARYING -> Moves.allGatherVarying(trial);
      case ALL_GATHER_BYTES -> Moves.allGatherBytes(trial);
      case ALL_TO_ALL -> Moves.allToAll(trial);
      case ALL_TO_ALL_VARYING -> Moves.allToAllVarying(trial);
      case SEND_RECV -> Messages.inOrder(trial);
      case GROUP -> Messages.inGroup(trial);
    }
  }
}
