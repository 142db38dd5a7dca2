package org.xccl.mesh;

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

class HandshakeFuzzTest {
  private static final ConnectionHeader HELLO =
      new ConnectionHeader(ConnectionHeader.Channel.DATA, 3, 5);
  private static final int MESSAGES = 3;

  private final SplittableRandom random = new SplittableRandom(Fuzz.SEED);
  private final Secret secret = BootstrapAddress.newSecret(false);

  /** One end, and how its handshake came out. Anything but an IOException fails the test. */
  private final class End {
    final FakeWire wire = new FakeWire(random);
    final Handshake handshake;
    @Nullable ConnectionHeader proven;
    boolean refused;

    End(Function<FakeWire, Handshake> role) {
      handshake = role.apply(wire);
    }

    byte[] answer(byte[] message) {
      wire.deliver(message);
      try {
        while (!refused && proven == null) {
          proven = handshake.advance();
          if (wire.isDrained()) {
            break;
          }
        }
      } catch (IOException e) {
        refused = true;
      }
      return wire.takeWritten();
    }
  }

  private record Meeting(End listener, End dialer, List<byte[]> messages) {}

  @Test
  void succeedsHoweverItsBytesAreSplit() {
    for (int round = 0; round < 200; round++) {
      Meeting meeting = meet(secret, -1, UnaryOperator.identity());
      assertThat(meeting.listener.proven).isEqualTo(HELLO);
      assertThat(meeting.dialer.proven).isEqualTo(HELLO);
    }
  }

  @Test
  void noDamagedMessageIsAccepted() {
    for (int round = 0; round < 6000; round++) {
      assertRefusedFrom(round % MESSAGES, message -> Fuzz.damage(random, message));
    }
  }

  @Test
  void noMessageOfAnEarlierMeetingIsAccepted() {
    List<byte[]> earlier = meet(secret, -1, UnaryOperator.identity()).messages;
    for (int index = 0; index < MESSAGES; index++) {
      byte[] replayed = earlier.get(index);
      assertRefusedFrom(index, message -> replayed);
    }
  }

  @Test
  void aDialerDoesNotAcceptItsOwnProof() {
    End dialer = dialer(secret);
    byte[] claim = dialer.answer(listener().answer(new byte[0]));
    dialer.answer(Arrays.copyOfRange(claim, claim.length - Secret.PROOF_BYTES, claim.length));
    assertThat(dialer.refused).isTrue();
  }

  @Test
  void aDialerWithAnotherSecretIsRefusedAndGetsNoProof() {
    Meeting meeting = meet(BootstrapAddress.newSecret(false), -1, UnaryOperator.identity());
    assertThat(meeting.listener.refused).isTrue();
    assertThat(meeting.messages.get(2)).isEmpty();
  }

  private void assertRefusedFrom(int index, UnaryOperator<byte[]> change) {
    Meeting meeting = meet(secret, index, change);
    assertThat(meeting.dialer.refused).as("the dialer, after message %d", index).isTrue();
    assertThat(meeting.listener.refused)
        .as("the listener, after message %d", index)
        .isEqualTo(index < MESSAGES - 1);
  }

  /** Passes the messages to and fro, with one changed on its way, and then hangs up. */
  private Meeting meet(Secret dialersSecret, int changed, UnaryOperator<byte[]> change) {
    Meeting meeting = new Meeting(listener(), dialer(dialersSecret), new ArrayList<>());
    byte[] message = meeting.listener.answer(new byte[0]);
    for (int index = 0; index < MESSAGES; index++) {
      meeting.messages.add(message);
      End receiver = index == 1 ? meeting.listener : meeting.dialer;
      message = receiver.answer(index == changed ? change.apply(message) : message);
    }
    for (End end : List.of(meeting.listener, meeting.dialer)) {
      end.wire.end();
      end.answer(new byte[0]);
    }
    return meeting;
  }

  private End listener() {
    return new End(wire -> Handshake.asListener(wire, secret));
  }

  private End dialer(Secret own) {
    return new End(wire -> Handshake.asDialer(wire, own, HELLO));
  }
}
