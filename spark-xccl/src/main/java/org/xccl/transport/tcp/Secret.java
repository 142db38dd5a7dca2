package org.xccl.transport.tcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The key that the ranks of one communicator share. It never travels on their connections. */
public final class Secret {
  public static final int KEY_BYTES = 32;
  static final int PROOF_BYTES = 32;
  private static final String ALGORITHM = "HmacSHA256";

  private final byte[] key;
  private final boolean encrypts;
  private @Nullable SSLContext tls;

  public Secret(byte[] key, boolean encrypts) {
    this.key = key;
    this.encrypts = encrypts;
  }

  public static Secret random(boolean encrypts) {
    byte[] key = new byte[KEY_BYTES];
    new SecureRandom().nextBytes(key);
    return new Secret(key, encrypts);
  }

  /** Whether connections use TLS. */
  public boolean encrypts() {
    return encrypts;
  }

  synchronized SSLContext tls() {
    if (tls == null) {
      tls = TlsIdentity.contextFor(prove("tls"));
    }
    return tls;
  }

  public void write(ByteBuffer to) {
    to.put(key);
  }

  /** Bytes that only a holder of the key can compute, different for each purpose. */
  byte[] prove(String purpose, byte[]... parts) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(key, ALGORITHM));
      mac.update(purpose.getBytes(UTF_8));
      for (byte[] part : parts) {
        mac.update(part);
      }
      return mac.doFinal();
    } catch (GeneralSecurityException e) {
      throw new AssertionError("Every JDK has " + ALGORITHM, e);
    }
  }
}
