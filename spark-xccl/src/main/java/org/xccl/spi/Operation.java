package org.xccl.spi;

/** The kinds of call. */
public enum Operation {
  BARRIER("barrier"),
  ALL_REDUCE("allReduce"),
  /** Only matched across ranks; its data moves in the plain all-reduces that follow. */
  FUSED_ALL_REDUCE("allReduce"),
  BROADCAST("broadcast"),
  REDUCE("reduce"),
  ALL_GATHER("allGather"),
  ALL_GATHER_VARYING("allGather"),
  REDUCE_SCATTER("reduceScatter"),
  ALL_TO_ALL("allToAll"),
  ALL_TO_ALL_VARYING("allToAll"),
  /** A send, a receive or a group of them: the one kind in which not every rank takes part. */
  SEND_RECV("group");

  private final String method;

  Operation(String method) {
    this.method = method;
  }

  /** The name that users know it by. */
  public String method() {
    return method;
  }

  public boolean reduces() {
    return this == ALL_REDUCE
        || this == FUSED_ALL_REDUCE
        || this == REDUCE
        || this == REDUCE_SCATTER;
  }

  /** Whether its data is a list of {@link Transfer}s. */
  public boolean isPairwise() {
    return this == ALL_TO_ALL || this == ALL_TO_ALL_VARYING || this == SEND_RECV;
  }
}
