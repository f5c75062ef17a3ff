package peer

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
)

const (
	// keyPurpose is HKDF's info. Exporters that differ in it cannot call each other.
	keyPurpose = "ib_exporter peer token 1"
	// nameBytes is enough to tell apart the tokens of one file.
	nameBytes = 8
)

var errNoProof = errors.New("its certificate is not the token's")

// tokenKey is how both ends of a connection prove that they have one token without sending it. Each derives the
// same key pair from the token, and accepts only a TLS handshake that is signed with that pair.
type tokenKey struct {
	// name is the server name that a caller asks for, by which a responder with several tokens picks this one.
	name string
	// config serves both roles.
	config *tls.Config
}

func deriveKey(token string) (*tokenKey, error) {
	derived, err := hkdf.Key(sha256.New, []byte(token), nil, keyPurpose, ed25519.SeedSize+nameBytes)
	if err != nil {
		return nil, err
	}
	private := ed25519.NewKeyFromSeed(derived[:ed25519.SeedSize])
	public := private.Public().(ed25519.PublicKey)
	// Only the key in the certificate counts, so neither host names nor clocks need be right.
	blank := &x509.Certificate{}
	certificate, err := x509.CreateCertificate(rand.Reader, blank, blank, public, private)
	if err != nil {
		return nil, err
	}
	name := hex.EncodeToString(derived[ed25519.SeedSize:]) + ".invalid"
	return &tokenKey{name: name, config: &tls.Config{
		MinVersion:         tls.VersionTLS13,
		ServerName:         name,
		Certificates:       []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:         tls.RequireAnyClientCert,
		InsecureSkipVerify: true, // VerifyConnection takes the place of a CA.
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return errNoProof
			}
			return nil
		},
		// Each probe makes a handshake, and this is the cheapest key exchange in Go.
		CurvePreferences:       []tls.CurveID{tls.CurveP256},
		SessionTicketsDisabled: true,
		// Small first records would slow the start of a TCP probe.
		DynamicRecordSizingDisabled: true,
	}}, nil
}
