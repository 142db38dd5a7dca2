package org.xccl.bootstrap;

import java.util.List;

/** One message between a rank and the bootstrap server. */
sealed interface ControlMessage {
  /** A rank's first message: who it is, and how many ranks it expects. */
  record Join(int rank, int size, String name) implements ControlMessage {}

  /** From a rank: its part of an all-gather. From the server: all the parts, in rank order. */
  record AllGather(List<String> values) implements ControlMessage {}

  /** In either direction: the communicator has failed. */
  record Fail(Failure failure) implements ControlMessage {}

  /** From a rank: its deadline has passed. The description says what it was waiting for. */
  record Timeout(String description) implements ControlMessage {}

  /** From the server, after a timeout: asks a rank what it is doing. */
  record StatusRequest() implements ControlMessage {}

  /** From a rank: the answer to a {@link StatusRequest}. */
  record Status(String activity) implements ControlMessage {}

  /** In either direction: this rank has closed its communicator. */
  record Leave(int rank) implements ControlMessage {}

  /** From a rank: asks for a round of heartbeats. From the server: asks for a {@link Pong}. */
  record Ping() implements ControlMessage {}

  /** From a rank: how many leases it has finished. From the server: the lowest of all answers. */
  record Pong(int finishedLeases) implements ControlMessage {}
}
