package testserver

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certificate is one that a test made, with its key.
type Certificate struct {
	*x509.Certificate
	Key    crypto.Signer
	Issuer *Certificate // nil if it signed itself
}

// Request says what certificate to make.
type Request struct {
	Hosts  []string // names and addresses
	Issuer *Certificate
	CA     bool
	RSA    bool
}

// Issue makes a key and its certificate.
func Issue(t testing.TB, r Request) *Certificate {
	t.Helper()
	c := &Certificate{Issuer: r.Issuer}
	var err error
	if r.RSA {
		c.Key, err = rsa.GenerateKey(rand.Reader, 2048)
	} else {
		c.Key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	must(t, err)
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "test server"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IsCA: r.CA, BasicConstraintsValid: r.CA,
	}
	if r.CA {
		template.Subject.CommonName = "test CA"
	}
	for _, host := range r.Hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	signer := r.Issuer
	if signer == nil {
		signer = &Certificate{Certificate: template, Key: c.Key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Certificate, c.Key.Public(), signer.Key)
	must(t, err)
	c.Certificate, err = x509.ParseCertificate(der)
	must(t, err)
	return c
}

// Chain returns the certificate, and then its issuers.
func (c *Certificate) Chain() (chain []*x509.Certificate) {
	for ; c != nil; c = c.Issuer {
		chain = append(chain, c.Certificate)
	}
	return chain
}

// Write puts the chain and the key in dir. In a Server's Dir they replace its own, from its next start.
func (c *Certificate) Write(t testing.TB, dir string) (certFile, keyFile string) {
	t.Helper()
	var chain []byte
	for _, link := range c.Chain() {
		chain = append(chain, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: link.Raw})...)
	}
	secret, err := x509.MarshalPKCS8PrivateKey(c.Key)
	must(t, err)
	key := &pem.Block{Type: "PRIVATE KEY", Bytes: secret}
	if old, isRSA := c.Key.(*rsa.PrivateKey); isRSA { // MySQL 5.7 reads no other form
		key = &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(old)}
	}
	certFile = filepath.Join(dir, "cert.pem")
	keyFile = filepath.Join(dir, "key.pem")
	must(t, os.WriteFile(certFile, chain, 0o600))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(key), 0o600))
	return certFile, keyFile
}
