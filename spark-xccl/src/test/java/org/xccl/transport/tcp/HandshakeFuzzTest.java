package org.xccl.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.xccl.transport.Channel;
import org.xccl.transport.FakeSocket;
import org.xccl.transport.Fuzz;

class HandshakeFuzzTest {
  private static final ConnectionHeader HEADER = new ConnectionHeader(Channel.DATA, 3, 5);
  private static final int MESSAGES = 3;

  private final SplittableRandom random = new SplittableRandom(Fuzz.SEED);
  private final Secret secret = Secret.random(false);

  /** One end, and how its handshake came out. Anything but an IOException fails the test. */
  private final class End {
    final FakeSocket socket = new FakeSocket(random);
    final Handshake handshake;
    @Nullable ConnectionHeader proven;
    boolean refused;

    End(Function<FakeSocket, Handshake> role) {
      handshake = role.apply(socket);
    }

    byte[] answer(byte[] message) {
      socket.deliver(message);
      try {
        while (!refused && proven == null) {
          proven = handshake.advance();
          if (socket.isDrained()) {
            break;
          }
        }
      } catch (IOException e) {
        refused = true;
      }
      return socket.takeWritten();
    }
  }

  private record Exchange(End server, End client, List<byte[]> messages) {}

  @Test
  void succeedsHoweverItsBytesAreSplit() {
    for (int round = 0; round < 200; round++) {
      Exchange exchange = runHandshake(secret, -1, UnaryOperator.identity());
      assertThat(exchange.server.proven).isEqualTo(HEADER);
      assertThat(exchange.client.proven).isEqualTo(HEADER);
    }
  }

  @Test
  void noDamagedMessageIsAccepted() {
    for (int round = 0; round < 6000; round++) {
      assertRefusedFrom(round % MESSAGES, message -> Fuzz.damage(random, message));
    }
  }

  @Test
  void noMessageOfAnEarlierHandshakeIsAccepted() {
    List<byte[]> earlier = runHandshake(secret, -1, UnaryOperator.identity()).messages;
    for (int index = 0; index < MESSAGES; index++) {
      byte[] replayed = earlier.get(index);
      assertRefusedFrom(index, message -> replayed);
    }
  }

  @Test
  void aClientDoesNotAcceptItsOwnProof() {
    End client = client(secret);
    byte[] claim = client.answer(server().answer(new byte[0]));
    client.answer(Arrays.copyOfRange(claim, claim.length - Secret.PROOF_BYTES, claim.length));
    assertThat(client.refused).isTrue();
  }

  @Test
  void aClientWithAnotherSecretIsRefusedAndGetsNoProof() {
    Exchange exchange = runHandshake(Secret.random(false), -1, UnaryOperator.identity());
    assertThat(exchange.server.refused).isTrue();
    assertThat(exchange.messages.get(2)).isEmpty();
  }

  private void assertRefusedFrom(int index, UnaryOperator<byte[]> change) {
    Exchange exchange = runHandshake(secret, index, change);
    assertThat(exchange.client.refused).as("the client, after message %d", index).isTrue();
    assertThat(exchange.server.refused)
        .as("the server, after message %d", index)
        .isEqualTo(index < MESSAGES - 1);
  }

  /** Passes the messages to and fro, with one changed on its way, and then hangs up. */
  private Exchange runHandshake(Secret clientSecret, int changed, UnaryOperator<byte[]> change) {
    Exchange exchange = new Exchange(server(), client(clientSecret), new ArrayList<>());
    byte[] message = exchange.server.answer(new byte[0]);
    for (int index = 0; index < MESSAGES; index++) {
      exchange.messages.add(message);
      End receiver = index == 1 ? exchange.server : exchange.client;
      message = receiver.answer(index == changed ? change.apply(message) : message);
    }
    for (End end : List.of(exchange.server, exchange.client)) {
      end.socket.end();
      end.answer(new byte[0]);
    }
    return exchange;
  }

  private End server() {
    return new End(socket -> Handshake.asServer(socket, secret));
  }

  private End client(Secret own) {
    return new End(socket -> Handshake.asClient(socket, own, HEADER));
  }
}
