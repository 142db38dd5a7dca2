package org.xccl.transport.tcp;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Both ends of a new connection prove that they know the secret. It never blocks, and reads only
 * messages of fixed size, so a client without the secret costs only a few bytes of memory.
 *
 * <pre>
 * server → client   greeting: magic, challenge
 * client → server   claim: connection header, challenge; then a proof of greeting and claim
 * server → client   its own proof of the same
 * </pre>
 */
final class Handshake {
  private static final int MAGIC = 0x58434302; // "XCC" and the protocol's version
  private static final int CHALLENGE_BYTES = 16;
  private static final int GREETING_BYTES = Integer.BYTES + CHALLENGE_BYTES;
  private static final int CLAIM_BYTES = ConnectionHeader.BYTES + CHALLENGE_BYTES;

  // These labels go into the proofs, so changing one needs a new protocol version.
  private static final String CLIENT_ROLE = "dialer";
  private static final String SERVER_ROLE = "listener";

  private static final SecureRandom RANDOM = new SecureRandom();

  private final ByteChannel channel;
  private final Secret secret;
  private final byte[] greeting = new byte[GREETING_BYTES];
  private final byte[] claim = new byte[CLAIM_BYTES];
  private final Deque<Step> steps = new ArrayDeque<>();
  private @Nullable ConnectionHeader header;

  private interface Step {
    /** Returns false if it must wait for the network. */
    boolean advance() throws IOException;
  }

  private Handshake(ByteChannel channel, Secret secret) {
    this.channel = channel;
    this.secret = secret;
  }

  static Handshake asClient(ByteChannel channel, Secret secret, ConnectionHeader header) {
    Handshake self = new Handshake(channel, secret);
    self.header = header;
    ByteBuffer claim = ByteBuffer.wrap(self.claim);
    header.write(claim);
    claim.put(challenge());
    self.receive(self.greeting);
    self.steps.add(self::checkMagic);
    self.send(() ->
        ByteBuffer.allocate(CLAIM_BYTES + Secret.PROOF_BYTES)
            .put(self.claim)
            .put(self.proof(CLIENT_ROLE))
            .array());
    self.expectProof(SERVER_ROLE);
    return self;
  }

  static Handshake asServer(ByteChannel channel, Secret secret) {
    Handshake self = new Handshake(channel, secret);
    ByteBuffer.wrap(self.greeting).putInt(MAGIC).put(challenge());
    self.send(() -> self.greeting);
    self.receive(self.claim);
    self.expectProof(CLIENT_ROLE);
    self.send(() -> self.proof(SERVER_ROLE));
    return self;
  }

  /**
   * Goes as far as it can without blocking. Returns the authenticated header once the handshake is
   * complete.
   */
  @Nullable ConnectionHeader advance() throws IOException {
    while (!steps.isEmpty()) {
      if (!steps.element().advance()) {
        return null;
      }
      steps.remove();
    }
    return header != null ? header : ConnectionHeader.read(ByteBuffer.wrap(claim));
  }

  private boolean checkMagic() throws ProtocolException {
    if (ByteBuffer.wrap(greeting).getInt() != MAGIC) {
      throw new ProtocolException("the other end is not this version of spark-xccl");
    }
    return true;
  }

  private void send(Supplier<byte[]> message) {
    steps.add(() -> {
      // A new socket's buffer takes a message this small whole, so a retry starts over.
      return channel.write(ByteBuffer.wrap(message.get())) > 0;
    });
  }

  private void receive(byte[] message) {
    ByteBuffer buffer = ByteBuffer.wrap(message);
    steps.add(() -> {
      int read;
      do {
        read = channel.read(buffer);
      } while (read > 0 && buffer.hasRemaining());
      if (read < 0) {
        throw new EOFException("the other end hung up during the handshake");
      }
      return !buffer.hasRemaining();
    });
  }

  private void expectProof(String role) {
    byte[] proof = new byte[Secret.PROOF_BYTES];
    receive(proof);
    steps.add(() -> {
      if (!MessageDigest.isEqual(proof, proof(role))) {
        throw new ProtocolException("the other end does not hold this unique id");
      }
      return true;
    });
  }

  private byte[] proof(String role) {
    return secret.prove(role, greeting, claim);
  }

  private static byte[] challenge() {
    byte[] bytes = new byte[CHALLENGE_BYTES];
    RANDOM.nextBytes(bytes);
    return bytes;
  }
}
