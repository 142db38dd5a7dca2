package org.xccl.core.match;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import org.xccl.transport.Link;
import org.xccl.transport.LinkClosedException;
import org.xccl.transport.Transport;

/** The signatures that pass between this rank and one peer. Nothing here blocks. */
final class PeerChannel {
  private static final int MOST_PROBES = 64;

  private final int peer;
  private final Link out;
  private final Link in;
  private final CallSignature incoming = new CallSignature();
  private final Deque<CallSignature> outbox = new ArrayDeque<>();
  private int sentBytes;
  private int receivedBytes;

  // What the peer has announced and this rank has not yet answered.
  private final Deque<CallSignature> sends = new ArrayDeque<>();
  private final Deque<CallSignature> recvs = new ArrayDeque<>();
  private final Deque<CallSignature> probes = new ArrayDeque<>();

  /** Commits that this rank has not yet taken: to the peer's receives, and to its sends. */
  private final int[] commits = new int[2];

  private @Nullable LinkClosedException end;

  PeerChannel(Transport transport, int peer) {
    this.peer = peer;
    this.out = transport.callsTo(peer);
    this.in = transport.callsFrom(peer);
  }

  int peer() {
    return peer;
  }

  Link inbound() {
    return in;
  }

  /** Sends a signature, which the caller may change afterwards. */
  void post(CallSignature signature) {
    if (!outbox.isEmpty() || !push(signature)) {
      outbox.add(new CallSignature().copyFrom(signature));
    }
  }

  /** Returns whether all that was posted has left. */
  boolean flush() {
    while (!outbox.isEmpty() && push(outbox.element())) {
      outbox.remove();
    }
    return outbox.isEmpty();
  }

  private boolean push(CallSignature signature) {
    try {
      sentBytes += (int) out.send(signature.memory(), sentBytes, CallSignature.BYTES - sentBytes);
    } catch (LinkClosedException e) {
      if (!signature.isProbe()) {
        throw e;
      }
      sentBytes = CallSignature.BYTES; // a lost probe is harmless: the peer may be done
    }
    if (sentBytes < CallSignature.BYTES) {
      return false;
    }
    sentBytes = 0;
    return true;
  }

  /**
   * Sorts what has arrived into the queues, up to the next collective's signature. It returns that
   * one, which stays here until {@link #takeCollective}.
   */
  @Nullable CallSignature read() {
    while (true) {
      if (receivedBytes < CallSignature.BYTES) {
        receive();
        if (receivedBytes < CallSignature.BYTES) {
          return null;
        }
      }
      if (incoming.isCollective()) {
        return incoming;
      }
      if (incoming.isCommit()) {
        commits[incoming.isSend() ? 1 : 0]++;
      } else if (!incoming.isProbe() || (unanswered() != null && probes.size() < MOST_PROBES)) {
        // A probe counts only while its sender is waiting for this rank.
        (incoming.isProbe() ? probes : incoming.isSend() ? sends : recvs)
            .add(new CallSignature().copyFrom(incoming));
      }
      receivedBytes = 0;
    }
  }

  private void receive() {
    try {
      if (end == null) {
        receivedBytes +=
            (int) in.receive(incoming.memory(), receivedBytes, CallSignature.BYTES - receivedBytes);
      }
    } catch (LinkClosedException e) {
      end = e;
    }
  }

  /** Throws if the link has closed. Call it only when more is needed from the peer. */
  void checkAlive() {
    if (end != null) {
      throw end;
    }
  }

  /** What {@link #read} last returned. */
  @Nullable CallSignature collective() {
    return receivedBytes == CallSignature.BYTES ? incoming : null;
  }

  void takeCollective() {
    receivedBytes = 0;
  }

  /** Takes the peer's oldest signature that answers a send, or a receive. */
  @Nullable CallSignature takeAnswerTo(boolean send) {
    CallSignature answer = (send ? recvs : sends).poll();
    if (answer != null) {
      probes.clear();
    }
    return answer;
  }

  /** Takes the peer's commit to the offer that answered a send, or a receive, if it has come. */
  boolean takeCommitTo(boolean send) {
    int theirs = send ? 0 : 1;
    if (commits[theirs] == 0) {
      return false;
    }
    commits[theirs]--;
    return true;
  }

  /** The peer's oldest send or receive that this rank has not answered. */
  @Nullable CallSignature unanswered() {
    return sends.isEmpty() ? recvs.peek() : sends.peek();
  }

  @Nullable CallSignature takeProbe() {
    return probes.poll();
  }
}
