package org.xccl.transport.tcp;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SocketChannel;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;

/**
 * TLS over a non-blocking socket. A write counts bytes as taken only once their records are in the
 * socket, so a caller that has been told "sent" never needs to flush.
 */
final class TlsChannel implements ByteChannel {
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  private final SocketChannel socket;
  private final SSLEngine engine;

  // Between calls, each buffer is flipped so that it is ready to be read from.
  private final ByteBuffer encryptedOut;
  private final ByteBuffer encryptedIn;
  private final ByteBuffer plainIn;

  /** How many of the caller's bytes {@link #encryptedOut} stands for. */
  private int pendingPlainBytes;

  TlsChannel(SocketChannel socket, SSLContext context, boolean client) throws IOException {
    this.socket = socket;
    engine = context.createSSLEngine();
    engine.setUseClientMode(client);
    engine.setNeedClientAuth(true);
    engine.setEnabledProtocols(new String[] {"TLSv1.3"});
    engine.setEnabledCipherSuites(new String[] {"TLS_AES_128_GCM_SHA256"});
    encryptedOut = ByteBuffer.allocate(engine.getSession().getPacketBufferSize()).flip();
    encryptedIn = ByteBuffer.allocate(engine.getSession().getPacketBufferSize()).flip();
    plainIn = ByteBuffer.allocate(engine.getSession().getApplicationBufferSize()).flip();
    engine.beginHandshake();
  }

  @Override
  public synchronized int write(ByteBuffer from) throws IOException {
    int start = from.position();
    while (from.hasRemaining() && flush()) {
      if (pendingPlainBytes > 0) {
        from.position(from.position() + pendingPlainBytes);
        pendingPlainBytes = 0;
      } else if (negotiate()) {
        pendingPlainBytes = encrypt(from.duplicate());
      } else {
        break;
      }
    }
    return from.position() - start;
  }

  @Override
  public synchronized int read(ByteBuffer into) throws IOException {
    int start = into.position();
    try {
      while (into.hasRemaining()) {
        // Reading goes on while our own records wait to leave: the peer may be stuck the same way.
        negotiate();
        if (!plainIn.hasRemaining() && !decrypt()) {
          break;
        }
        int bytes = Math.min(plainIn.remaining(), into.remaining());
        into.put(plainIn.slice(plainIn.position(), bytes));
        plainIn.position(plainIn.position() + bytes);
      }
    } catch (EOFException e) {
      return into.position() > start ? into.position() - start : -1;
    }
    return into.position() - start;
  }

  /** Advances the handshake or a key update; true once none is under way. */
  private boolean negotiate() throws IOException {
    while (true) {
      HandshakeStatus status = engine.getHandshakeStatus();
      if (status == HandshakeStatus.NOT_HANDSHAKING) {
        return flush();
      } else if (status == HandshakeStatus.NEED_TASK) {
        engine.getDelegatedTask().run();
      } else if (!flush()) {
        return false;
      } else if (status == HandshakeStatus.NEED_WRAP) {
        encrypt(NOTHING);
      } else if (plainIn.hasRemaining() || !decrypt()) {
        return false;
      }
    }
  }

  private int encrypt(ByteBuffer plain) throws IOException {
    SSLEngineResult result = engine.wrap(plain, encryptedOut.clear());
    encryptedOut.flip();
    if (result.getStatus() != SSLEngineResult.Status.OK) {
      throw new EOFException("TLS ended: " + result.getStatus());
    }
    return result.bytesConsumed();
  }

  /** Decrypts one record, if a whole one has arrived. */
  private boolean decrypt() throws IOException {
    while (true) {
      SSLEngineResult result = engine.unwrap(encryptedIn, plainIn.clear());
      plainIn.flip();
      if (result.getStatus() == SSLEngineResult.Status.OK) {
        return result.bytesConsumed() > 0;
      }
      if (encryptedIn.remaining() == encryptedIn.capacity()) {
        // The buffer is full, but the JDK wants more: it accepts records of twice the standard's
        // limit. Without this check the event loop would spin on a readable socket for ever.
        throw new ProtocolException("an oversized TLS record arrived");
      }
      int read =
          result.getStatus() == SSLEngineResult.Status.BUFFER_UNDERFLOW
              ? socket.read(encryptedIn.compact())
              : -1;
      encryptedIn.flip();
      if (read < 0) {
        throw new EOFException("the other end hung up");
      } else if (read == 0) {
        return false;
      }
    }
  }

  private boolean flush() throws IOException {
    if (encryptedOut.hasRemaining()) {
      socket.write(encryptedOut);
    }
    return !encryptedOut.hasRemaining();
  }

  @Override
  public boolean isOpen() {
    return socket.isOpen();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
