package peer

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"time"
)

const (
	// keyPurpose is HKDF's info. Exporters that differ in it cannot call each other.
	keyPurpose = "ib_exporter peer token 1"
	// nameBytes is enough to tell apart the tokens of one file.
	nameBytes = 8
	// ticketKeyBytes is what crypto/tls takes.
	ticketKeyBytes = 32
)

// noExpiry is RFC 5280's date for a certificate that has none. crypto/tls resumes no session past that date.
var noExpiry = time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC)

var errNoProof = errors.New("its certificate is not the token's")

// tokenKey is how both ends of a connection prove that they have one token without sending it. Each derives the
// same key pair from the token, and accepts only a TLS handshake that is signed with that pair.
//
// Each probe makes a handshake, so a caller resumes its last session, which saves both signatures. The key that seals
// the tickets comes from the token too: one ticket then serves for every peer, and for no other token. A ticket is of
// no use without its session's secret, and each connection still has a key exchange of its own.
type tokenKey struct {
	// name is the server name that a caller asks for, by which a responder with several tokens picks this one.
	name string
	// config serves both roles.
	config *tls.Config
}

func deriveKey(token string) (*tokenKey, error) {
	derived, err := hkdf.Key(sha256.New, []byte(token), nil, keyPurpose, ed25519.SeedSize+nameBytes+ticketKeyBytes)
	if err != nil {
		return nil, err
	}
	parts := bytes.NewBuffer(derived)
	private := ed25519.NewKeyFromSeed(parts.Next(ed25519.SeedSize))
	name := hex.EncodeToString(parts.Next(nameBytes)) + ".invalid"
	ticketKey := [ticketKeyBytes]byte(parts.Next(ticketKeyBytes))
	public := private.Public().(ed25519.PublicKey)
	// Only the key in the certificate counts, so neither host names nor clocks need be right.
	blank := &x509.Certificate{NotAfter: noExpiry}
	certificate, err := x509.CreateCertificate(rand.Reader, blank, blank, public, private)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{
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
		// This is the cheapest key exchange in Go.
		CurvePreferences:   []tls.CurveID{tls.CurveP256},
		ClientSessionCache: tls.NewLRUClientSessionCache(1),
		// Small first records would slow the start of a TCP probe.
		DynamicRecordSizingDisabled: true,
	}
	config.SetSessionTicketKeys([][ticketKeyBytes]byte{ticketKey})
	return &tokenKey{name: name, config: config}, nil
}
