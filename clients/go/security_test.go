package tenure

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestPEMBlocksMayBeJoinedWithNoNewline(t *testing.T) {
	key, want := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), x509.NewCertPool()
	block := func(kind string, der []byte) []byte {
		return bytes.TrimSpace(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	certificate := func() []byte {
		template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
		der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
		want.AddCert(must(x509.ParseCertificate(der)))
		return block("CERTIFICATE", der)
	}
	path := filepath.Join(t.TempDir(), "all.pem")
	joined := slices.Concat(certificate(), certificate(), block("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))))
	expectError(t, os.WriteFile(path, joined, 0o600), nil)

	loaded := must(newSecurity(Config{TLS: &TLSConfig{CAFile: path, CertFile: path, KeyFile: path}})).lastGood.Load()
	if !loaded.RootCAs.Equal(want) || len(loaded.Certificates[0].Certificate) != 2 {
		t.Error("a certificate is missing")
	}
}
