package dev.sheaf.api.access;

import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Checks another instance's certificate as a browser would, unless it is this instance's own. Who
 * shows that one holds the same private key, whatever its address, so one certificate serves a
 * cluster whose addresses come and go.
 */
final class InstanceTrust extends X509ExtendedTrustManager {
  private final Certificate own;
  private final X509ExtendedTrustManager usual;

  InstanceTrust(Certificate own, List<Certificate> authorities)
      throws GeneralSecurityException, IOException {
    KeyStore store = Tls.emptyStore();
    for (Certificate each : authorities) store.setCertificateEntry("ca" + store.size(), each);
    this.own = own;
    this.usual = trusting(store);
  }

  /** Trusts Java's authorities, and those that follow its own certificate in its chain. */
  static InstanceTrust byDefault(List<Certificate> chain)
      throws GeneralSecurityException, IOException {
    List<Certificate> authorities = new ArrayList<>(chain.subList(1, chain.size()));
    authorities.addAll(List.of(trusting(null).getAcceptedIssuers()));
    return new InstanceTrust(chain.get(0), authorities);
  }

  private static X509ExtendedTrustManager trusting(@Nullable KeyStore authorities)
      throws GeneralSecurityException {
    TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
    factory.init(authorities);
    return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
      throws CertificateException {
    if (!chain[0].equals(own)) usual.checkServerTrusted(chain, type, socket);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine)
      throws CertificateException {
    usual.checkServerTrusted(chain, type, engine);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
    usual.checkServerTrusted(chain, type);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
      throws CertificateException {
    usual.checkClientTrusted(chain, type, socket);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
      throws CertificateException {
    usual.checkClientTrusted(chain, type, engine);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
    usual.checkClientTrusted(chain, type);
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return usual.getAcceptedIssuers();
  }
}
