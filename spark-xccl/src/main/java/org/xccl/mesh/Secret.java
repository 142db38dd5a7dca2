package org.xccl.mesh;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The key that the ranks of one communicator share. It never travels on their connections. */
final class Secret {
  static final int PROOF_BYTES = 32;
  private static final String ALGORITHM = "HmacSHA256";

  private final byte[] key;
  private final boolean encrypts;
  private @Nullable SSLContext tls;

  Secret(byte[] key, boolean encrypts) {
    this.key = key;
    this.encrypts = encrypts;
  }

  /** Whether connections use TLS. */
  boolean encrypts() {
    return encrypts;
  }

  synchronized SSLContext tls() {
    if (tls == null) {
      tls = TlsIdentity.contextFor(prove("tls"));
    }
    return tls;
  }

  void write(ByteBuffer to) {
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
