package org.xccl.mesh;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;

/**
 * What a rank needs to reach the {@link BootstrapServer} and prove that it belongs there. It has no
 * {@code toString}, so that the secret stays out of logs.
 */
public final class BootstrapAddress {
  public static final int BYTES = 16 + Short.BYTES + Long.BYTES + 1 + BootstrapAddress.SECRET_BYTES;

  private static final int SECRET_BYTES = 32;
  private static final SecureRandom RANDOM = new SecureRandom();

  /** Tells this process from every other, as a process id cannot across hosts. */
  static final long THIS_PROCESS = RANDOM.nextLong();

  private final InetSocketAddress hub;
  private final long hubProcess;
  private final Secret secret;

  BootstrapAddress(InetSocketAddress hub, long hubProcess, Secret secret) {
    this.hub = hub;
    this.hubProcess = hubProcess;
    this.secret = secret;
  }

  static Secret newSecret(boolean encrypts) {
    byte[] key = new byte[SECRET_BYTES];
    RANDOM.nextBytes(key);
    return new Secret(key, encrypts);
  }

  public static BootstrapAddress read(ByteBuffer from) {
    byte[] address = new byte[16];
    int port = from.get(address).getChar();
    long process = from.getLong();
    boolean encrypts = from.get() != 0;
    byte[] key = new byte[SECRET_BYTES];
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
    byte[] address = hub.getAddress().getAddress();
    if (address.length == 4) {
      to.putLong(0).putInt(0xffff); // the IPv4-mapped prefix
    }
    to.put(address).putChar((char) hub.getPort()).putLong(hubProcess);
    to.put((byte) (secret.encrypts() ? 1 : 0));
    secret.write(to);
  }

  InetSocketAddress hub() {
    return hub;
  }

  long hubProcess() {
    return hubProcess;
  }

  Secret secret() {
    return secret;
  }
}
