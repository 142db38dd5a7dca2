package org.xccl.core.match;

import org.xccl.spi.Transfer;

/**
 * A send or receive that is being matched with its peer's. It is settled once both ranks have
 * committed to starting it. Announcing a transfer commits to it, unless its signature is marked as
 * an offer.
 */
final class OpenTransfer {
  private final int index;
  private final Transfer transfer;
  private final PeerChannel with;
  private final CallSignature signature;
  private boolean committed;
  private boolean answered;
  private boolean peerCommitted;

  /** {@code index} is its place in its call. */
  OpenTransfer(int index, Transfer transfer, PeerChannel with, CallSignature signature) {
    this.index = index;
    this.transfer = transfer;
    this.with = with;
    this.signature = signature;
    committed = !signature.isOffer();
  }

  int index() {
    return index;
  }

  Transfer transfer() {
    return transfer;
  }

  PeerChannel with() {
    return with;
  }

  CallSignature signature() {
    return signature;
  }

  boolean hasSameRoute(OpenTransfer other) {
    return transfer.peer() == other.transfer.peer() && transfer.sends() == other.transfer.sends();
  }

  /** Commits this rank, and gives the signature that tells the peer. */
  CallSignature commit() {
    committed = true;
    return CallSignature.commit(transfer.sends());
  }

  boolean isCommitted() {
    return committed;
  }

  void answeredBy(CallSignature answer) {
    answered = true;
    peerCommitted = !answer.isOffer();
  }

  /** Whether the peer has at least offered the matching transfer. */
  boolean isAnswered() {
    return answered;
  }

  /** Takes the peer's commit if it has arrived, and returns whether the peer has committed. */
  boolean pollPeerCommitted() {
    peerCommitted = peerCommitted || (answered && with.takeCommitTo(transfer.sends()));
    return peerCommitted;
  }
}
