package org.xccl.mesh;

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
  private final SSLEngine backendComm;

  // Each is kept ready for reading.
  private final ByteBuffer sealedOut;
  private final ByteBuffer sealedIn;
  private final ByteBuffer plainIn;

  /** How many of the caller's bytes {@link #sealedOut} stands for. */
  private int sealed;

  TlsChannel(SocketChannel socket, SSLContext context, boolean dialer) throws IOException {
    this.socket = socket;
    backendComm = context.createSSLEngine();
    backendComm.setUseClientMode(dialer);
    backendComm.setNeedClientAuth(true);
    backendComm.setEnabledProtocols(new String[] {"TLSv1.3"});
    backendComm.setEnabledCipherSuites(new String[] {"TLS_AES_128_GCM_SHA256"});
    sealedOut = ByteBuffer.allocate(backendComm.getSession().getPacketBufferSize()).flip();
    sealedIn = ByteBuffer.allocate(backendComm.getSession().getPacketBufferSize()).flip();
    plainIn = ByteBuffer.allocate(backendComm.getSession().getApplicationBufferSize()).flip();
    backendComm.beginHandshake();
  }

  @Override
  public synchronized int write(ByteBuffer from) throws IOException {
    int start = from.position();
    while (from.hasRemaining() && flush()) {
      if (sealed > 0) {
        from.position(from.position() + sealed);
        sealed = 0;
      } else if (negotiate()) {
        sealed = seal(from.duplicate());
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
        if (!plainIn.hasRemaining() && !open()) {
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
      HandshakeStatus status = backendComm.getHandshakeStatus();
      if (status == HandshakeStatus.NOT_HANDSHAKING) {
        return flush();
      } else if (status == HandshakeStatus.NEED_TASK) {
        backendComm.getDelegatedTask().run();
      } else if (!flush()) {
        return false;
      } else if (status == HandshakeStatus.NEED_WRAP) {
        seal(NOTHING);
      } else if (plainIn.hasRemaining() || !open()) {
        return false;
      }
    }
  }

  private int seal(ByteBuffer plain) throws IOException {
    SSLEngineResult result = backendComm.wrap(plain, sealedOut.clear());
    sealedOut.flip();
    if (result.getStatus() != SSLEngineResult.Status.OK) {
      throw new EOFException("TLS ended: " + result.getStatus());
    }
    return result.bytesConsumed();
  }

  /** Opens one record, if a whole one has arrived. */
  private boolean open() throws IOException {
    while (true) {
      SSLEngineResult result = backendComm.unwrap(sealedIn, plainIn.clear());
      plainIn.flip();
      if (result.getStatus() == SSLEngineResult.Status.OK) {
        return result.bytesConsumed() > 0;
      }
      if (sealedIn.remaining() == sealedIn.capacity()) {
        // The JDK would wait for up to twice the standard's limit, and the socket stay ready for
        // ever.
        throw new ProtocolException("an oversized TLS record arrived");
      }
      int read =
          result.getStatus() == SSLEngineResult.Status.BUFFER_UNDERFLOW
              ? socket.read(sealedIn.compact())
              : -1;
      sealedIn.flip();
      if (read < 0) {
        throw new EOFException("the other end hung up");
      } else if (read == 0) {
        return false;
      }
    }
  }

  private boolean flush() throws IOException {
    if (sealedOut.hasRemaining()) {
      socket.write(sealedOut);
    }
    return !sealedOut.hasRemaining();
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
