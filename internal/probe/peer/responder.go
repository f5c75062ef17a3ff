package peer

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"github.com/prometheus/exporter-toolkit/web"

	"github.com/ib-exporter/ib_exporter/internal/probe"
	"github.com/ib-exporter/ib_exporter/internal/probe/engine"
	"github.com/ib-exporter/ib_exporter/internal/web/lobby"
)

// Host decides what a responder offers. It is called only for authenticated
// callers, and concurrently.
type Host interface {
	// Hello introduces this node. In a session it is called before Admit.
	Hello(caller Hello) Hello
	// Admit finds and reserves a port. Its error should have a probe.Reason.
	Admit(Visit) (Session, error)
}

// OrderTaker is a Host that also serves a command. Both methods return soon after their context ends.
type OrderTaker interface {
	Inventory(context.Context, Question) Inventory
	CarryOut(context.Context, Order) OrderResult
}

// Visit is a caller's request for a session.
type Visit struct {
	Caller    Hello
	From      End
	Kind      probe.Kind
	Transport probe.Transport
	// BurstSize is the size in bytes of the burst that the caller asks for, or 0.
	BurstSize int
	// Sustained asks for a slice of a burn-in. No duty cycle limits those, so a host must refuse them unless it was
	// told to allow them.
	Sustained bool
	// Local is the address at which the connection arrived.
	Local netip.Addr
}

// Session is an admitted visit.
type Session interface {
	Port() engine.Port
	// BurstSize is the size in bytes of the burst that is granted, or 0.
	BurstSize() int
	// End is called exactly once, with the packets that the probe accounts for,
	// or 0 if it broke off.
	End(packets uint64) Interference
	// Outcome is called at most once, after End.
	Outcome(Outcome)
}

// Interference is what other traffic at one end has done to a session.
type Interference struct {
	// Overlapped means that the result must be discarded. Crowded means only that a slow burst is not held
	// against the path.
	Overlapped, Crowded bool
}

// Responder answers other exporters.
type Responder struct {
	credentials *Credentials
	engine      *engine.Engine
	host        Host
	logger      log.Logger
	limits      *limits
}

// NewResponder returns a responder that refuses everyone unless the credentials guard it.
func NewResponder(credentials *Credentials, engine *engine.Engine, host Host, logger log.Logger) *Responder {
	return &Responder{credentials: credentials, engine: engine, host: host, logger: logger, limits: newLimits()}
}

// Serve answers on listener until ctx ends, and then ends all sessions.
// toolkitLogger receives what the exporter toolkit has to say.
func (r *Responder) Serve(ctx context.Context, listener net.Listener, toolkitLogger *slog.Logger) error {
	// Each handler holds a read lock, since a server forgets hijacked connections.
	var handlers sync.RWMutex
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		handlers.Lock()
		defer handlers.Unlock()
	}()
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			handlers.RLock()
			defer handlers.RUnlock()
			r.route(ctx, w, request)
		}),
		ReadTimeout: exchangeTimeout, WriteTimeout: exchangeTimeout, MaxHeaderBytes: 8 << 10,
		ConnState: (&lobby.Lobby{Size: maxWaiting}).Track,
		Protocols: new(http.Protocols),
		// Anyone can cause a handshake error, as often as they like.
		ErrorLog: slog.NewLogLogger(toolkitLogger.Handler(), slog.LevelDebug),
	}
	server.Protocols.SetHTTP1(true)
	server.SetKeepAlivesEnabled(false)
	context.AfterFunc(ctx, func() { server.Close() })
	err := r.listen(server, listener, toolkitLogger)
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// listen puts the layers of TLS between a listener and the server.
func (r *Responder) listen(server *http.Server, listener net.Listener, logger *slog.Logger) error {
	files := r.credentials.files
	if files.Token != "" {
		listener = tokenListener{listener, r}
	}
	if files.WebConfig != "" {
		return web.Serve(listener, server, &web.FlagConfig{WebConfigFile: &files.WebConfig}, logger)
	}
	// The toolkit would log that TLS is disabled.
	logger.Info("Listening on", "address", listener.Addr().String())
	return server.Serve(listener)
}

func (r *Responder) route(ctx context.Context, w http.ResponseWriter, request *http.Request) {
	if err := r.authorize(request); err != nil {
		refuse(w, nil, err)
		return
	}
	holder, takesHolds := r.host.(Holder)
	switch taker, takesOrders := r.host.(OrderTaker); {
	case request.Method == http.MethodPost && request.URL.Path == helloPath:
		r.greet(w, request)
	case request.Method == http.MethodPost && request.URL.Path == sessionPath &&
		request.Header.Get("Upgrade") == upgradeName:
		r.answer(ctx, w, request)
	case request.Method == http.MethodPost && request.URL.Path == inventoryPath && takesOrders:
		giveInventory(w, request, taker)
	case request.Method == http.MethodPost && request.URL.Path == orderPath && takesOrders:
		r.takeOrder(w, request, taker)
	case request.Method == http.MethodPost && request.URL.Path == holdPath && takesHolds:
		takeHold(w, request, holder)
	default:
		respond(w, http.StatusNotFound,
			&frame{Ended: endingOf(probe.Errorf(probe.Protocol, "this exporter speaks version 1 of the peer API"))})
	}
}

// authorize checks a request's credentials without reading its body. Unauthenticated callers have a rate
// limit of their own, so that they cannot use up the peers' limit.
func (r *Responder) authorize(request *http.Request) error {
	err := r.credentials.authenticate(request)
	switch {
	case err == nil && r.limits.peers.Allow():
		return nil
	case err != nil && r.limits.unauthenticated.Allow():
		r.logRefusal(request.RemoteAddr, err)
		return err
	default:
		return probe.Errorf(probe.RateLimited, "too many requests")
	}
}

func (r *Responder) logRefusal(from string, err error) {
	r.limits.warnings.Do(func() {
		_ = level.Warn(r.logger).Log("msg", "Refused a caller; further ones are logged once a minute",
			"from", from, "err", err)
	})
}

func (r *Responder) greet(w http.ResponseWriter, request *http.Request) {
	var caller Hello
	if err := readMessage(request.Body, &caller); err != nil {
		refuse(w, nil, err)
		return
	}
	self := r.host.Hello(caller)
	respond(w, http.StatusOK, &self)
}

func refuse(w http.ResponseWriter, self *Hello, err error) {
	status := http.StatusConflict
	switch probe.ReasonOf(err) {
	case probe.Unauthorized:
		status = http.StatusUnauthorized
	case probe.RateLimited:
		status = http.StatusTooManyRequests
	case probe.Protocol, probe.PeerDown:
		status = http.StatusBadRequest
	}
	respond(w, status, &frame{Hello: self, Ended: endingOf(err)})
}

func respond(w http.ResponseWriter, status int, body message) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // only a caller that has left makes it fail
}
