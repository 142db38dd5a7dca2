package org.xccl.mesh;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TcpLinkTest {
  private final Lifeline lifeline = new Lifeline(0, "rank 0");

  /** The peer may have answered the dial, sent its data and left, and the hub's word come first. */
  @Test
  void aLinkThatThisRankDialsMayProgressBeforeItIsConnected() {
    assertThat(new TcpLink(1, lifeline, TcpLink.Staging::new, link -> {}).mayProgress()).isTrue();
  }

  @Test
  void aLinkThatAnEndedPeerNeverDialledCannotProgress() {
    assertThat(new TcpLink(1, lifeline, TcpLink.Staging::new, null).mayProgress()).isFalse();
  }
}
