package proxy

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"slices"
	"strings"
	"sync"
	"time"
)

// MySQL's own clients up to 5.7.27 take TLS wherever it is offered, and have only TLS 1.1 with RSA. Through a
// proxy that has neither, they would fail with the settings that work directly. So they get both, but only
// in front of a server of their age, and not where the operator requires TLS.

// clientTLS is the configuration for this session's client.
func (s *session) clientTLS() *tls.Config {
	config := s.options.ClientTLS
	if s.options.RequireTLS || s.info.MariaDB || !strings.HasPrefix(s.info.ServerVersion, "5.") {
		return config
	}
	return &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if slices.ContainsFunc(hello.SupportedVersions, func(v uint16) bool { return v >= tls.VersionTLS12 }) {
			return config, nil
		}
		return forOldClient(config)
	}}
}

func forOldClient(current *tls.Config) (*tls.Config, error) {
	config := current.Clone()
	config.MinVersion = tls.VersionTLS11
	config.CipherSuites = serverSuites()
	if _, isRSA := config.Certificates[0].PrivateKey.(*rsa.PrivateKey); isRSA {
		return config, nil
	}
	certificate, err := selfSignedRSA()
	config.Certificates = []tls.Certificate{certificate}
	return config, err
}

// selfSignedRSA serves the clients that verify nothing, as they do by default. Theirs cannot read the generated CA.
var selfSignedRSA = sync.OnceValues(func() (tls.Certificate, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "sqlgloss"},
		NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().AddDate(10, 0, 0),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
})
