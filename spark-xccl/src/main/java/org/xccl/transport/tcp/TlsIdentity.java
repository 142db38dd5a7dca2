package org.xccl.transport.tcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.NamedParameterSpec;
import java.util.Arrays;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.xccl.XcclException;

/**
 * Derives the TLS keys from the shared secret. The JDK's TLS takes no pre-shared key, so every rank
 * derives the same Ed25519 key and self-signed certificate, presents it, and trusts that
 * certificate alone.
 */
final class TlsIdentity {
  private static final String ALGORITHM = "Ed25519";
  private static final int SEQUENCE = 0x30;
  private static final char[] NO_PASSWORD = {};

  private TlsIdentity() {}

  static SSLContext contextFor(byte[] seed) {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance(ALGORITHM);
      generator.initialize(NamedParameterSpec.ED25519, new FixedBytes(seed));
      KeyPair keys = generator.generateKeyPair();
      // This store type keeps the key in memory without PKCS12's slow password stretching.
      KeyStore store = KeyStore.getInstance("JKS");
      store.load(null, null);
      store.setKeyEntry(
          "rank", keys.getPrivate(), NO_PASSWORD, new Certificate[] {selfSigned(keys)});
      KeyManagerFactory own = KeyManagerFactory.getInstance("SunX509");
      own.init(store, NO_PASSWORD);
      TrustManagerFactory trusted = TrustManagerFactory.getInstance("PKIX");
      trusted.init(store);
      SSLContext context = SSLContext.getInstance("TLSv1.3");
      context.init(own.getKeyManagers(), trusted.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw new XcclException("This JVM cannot set up TLS 1.3 with " + ALGORITHM + " keys", e);
    }
  }

  /** The smallest X.509 certificate, in DER: the JDK can parse one but has no API to make one. */
  private static Certificate selfSigned(KeyPair keys) throws GeneralSecurityException {
    byte[] algorithm = der(SEQUENCE, der(0x06, new byte[] {43, 101, 112}));
    byte[] commonName =
        der(SEQUENCE, der(0x06, new byte[] {85, 4, 3}), der(0x0c, "spark-xccl".getBytes(UTF_8)));
    byte[] name = der(SEQUENCE, der(0x31, commonName));
    byte[] always =
        der(
            SEQUENCE,
            der(0x17, "700101000000Z".getBytes(UTF_8)),
            der(0x18, "99991231235959Z".getBytes(UTF_8)));
    byte[] body =
        der(
            SEQUENCE,
            der(0x02, new byte[] {1}),
            algorithm,
            name,
            always,
            name,
            keys.getPublic().getEncoded());
    Signature signer = Signature.getInstance(ALGORITHM);
    signer.initSign(keys.getPrivate());
    signer.update(body);
    byte[] certificate = der(SEQUENCE, body, algorithm, der(0x03, new byte[1], signer.sign()));
    return CertificateFactory.getInstance("X.509")
        .generateCertificate(new ByteArrayInputStream(certificate));
  }

  /** One DER value of under 256 bytes. */
  private static byte[] der(int tag, byte[]... parts) {
    int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(tag);
    if (length >= 0x80) {
      out.write(0x81);
    }
    out.write(length);
    Arrays.stream(parts).forEach(out::writeBytes);
    return out.toByteArray();
  }

  /** An Ed25519 private key is its 32 random bytes; this hands the generator ours. */
  private static final class FixedBytes extends SecureRandom {
    private static final long serialVersionUID = 1;
    private final byte[] seed;

    FixedBytes(byte[] seed) {
      this.seed = seed;
    }

    @Override
    public void nextBytes(byte[] bytes) {
      System.arraycopy(seed, 0, bytes, 0, bytes.length);
    }
  }
}
