package org.xccl.bootstrap;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import org.xccl.transport.tcp.Secret;

/**
 * What a rank needs to reach the {@link BootstrapServer} and prove that it belongs there. It has no
 * {@code toString}, so that the secret stays out of logs.
 */
public final class BootstrapAddress {
  public static final int BYTES = 16 + Short.BYTES + Long.BYTES + 1 + Secret.KEY_BYTES;

  /** A random id of this process. A process id would not be unique across hosts. */
  static final long THIS_PROCESS = new SecureRandom().nextLong();

  private final InetSocketAddress server;
  private final long serverProcess;
  private final Secret secret;

  BootstrapAddress(InetSocketAddress server, long serverProcess, Secret secret) {
    this.server = server;
    this.serverProcess = serverProcess;
    this.secret = secret;
  }

  public static BootstrapAddress read(ByteBuffer from) {
    byte[] address = new byte[16];
    int port = from.get(address).getChar();
    long process = from.getLong();
    boolean encrypts = from.get() != 0;
    byte[] key = new byte[Secret.KEY_BYTES];
    from.get(key);
    try {
      return new BootstrapAddress(
          new InetSocketAddress(InetAddress.getByAddress(address), port),
          process,
          new Secret(key, encrypts));
    } catch (UnknownHostException e) {
      throw new AssertionError("Any 16 bytes are an address", e);
    }
  }

  public void write(ByteBuffer to) {
    byte[] address = server.getAddress().getAddress();
    if (address.length == 4) {
      to.putLong(0).putInt(0xffff); // the IPv4-mapped prefix
    }
    to.put(address).putChar((char) server.getPort()).putLong(serverProcess);
    to.put((byte) (secret.encrypts() ? 1 : 0));
    secret.write(to);
  }

  InetSocketAddress server() {
    return server;
  }

  long serverProcess() {
    return serverProcess;
  }

  Secret secret() {
    return secret;
  }
}
