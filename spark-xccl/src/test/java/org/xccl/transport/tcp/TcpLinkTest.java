package org.xccl.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TcpLinkTest {
  /**
   * The peer may have accepted the connection, sent its data and left, and this rank may learn of
   * the leaving before it sees the connection.
   */
  @Test
  void aLinkThatThisRankInitiatesMayProgressBeforeItIsConnected() {
    assertThat(new TcpLink(1, TcpLink.Staging::new, link -> {}).mayProgress()).isTrue();
  }

  @Test
  void aLinkThatAnEndedPeerNeverConnectedCannotProgress() {
    assertThat(new TcpLink(1, TcpLink.Staging::new, null).mayProgress()).isFalse();
  }
}
