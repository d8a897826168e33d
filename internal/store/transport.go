package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/kubereduce/kubereduce/internal/failure"
)

var errSilent = errors.New("the connection went silent")

// tuneTransport fits a transport to many long transfers at once.
func tuneTransport(t *http.Transport) {
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 256, 256
	// Objects are read as they are stored.
	t.DisableCompression = true
	// HTTP/2 would put all transfers on one connection, whose rate is capped,
	// and buffer megabytes for each reader.
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
	if t.TLSClientConfig != nil {
		t.TLSClientConfig.NextProtos = nil
	}
}

type idleTimeoutKey struct{}

func withIdleTimeout(ctx context.Context, idle time.Duration) context.Context {
	return context.WithValue(ctx, idleTimeoutKey{}, idle)
}

type brokenKey struct{}

// withoutResuming makes every request after a broken reply fail as that did.
// The GCS SDK would ask for the rest itself, with no pause and no limit.
func withoutResuming(ctx context.Context) context.Context {
	return context.WithValue(ctx, brokenKey{}, new(error))
}

// watchdog sends a bucket's requests, and ends one that makes no progress
// while we wait for it. The time between two reads of a reply is not counted.
type watchdog struct {
	bucket *bucket
	send   func(*http.Request) (*http.Response, error)
}

// Do makes a watchdog an HTTP client of the AWS SDK.
func (w watchdog) Do(request *http.Request) (*http.Response, error) { return w.RoundTrip(request) }

func (w watchdog) RoundTrip(request *http.Request) (*http.Response, error) {
	if broken, ok := request.Context().Value(brokenKey{}).(*error); ok && *broken != nil {
		return nil, *broken
	}
	idle, ok := request.Context().Value(idleTimeoutKey{}).(time.Duration)
	if !ok {
		idle = w.bucket.timing.idle
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	watch := &watch{ctx: ctx, cancel: cancel, idle: idle, timer: time.AfterFunc(idle, func() { cancel(errSilent) })}
	defer watch.timer.Stop()

	request = request.WithContext(ctx)
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = sentBody{request.Body, watch}
	}
	response, err := w.send(request)
	if err != nil {
		defer cancel(nil)
		return nil, watch.blame(err)
	}
	w.bucket.answered.Store(true)
	response.Body = receivedBody{response.Body, watch}
	return response, nil
}

type watch struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	idle   time.Duration
}

// blame keeps a timeout from passing for the caller's cancellation.
func (w *watch) blame(err error) error {
	if errors.Is(context.Cause(w.ctx), errSilent) {
		return errSilent
	}
	return err
}

type sentBody struct {
	io.ReadCloser
	watch *watch
}

func (b sentBody) Read(p []byte) (int, error) {
	defer b.watch.timer.Reset(b.watch.idle)
	return b.ReadCloser.Read(p)
}

type receivedBody struct {
	io.ReadCloser
	watch *watch
}

func (b receivedBody) Read(p []byte) (int, error) {
	b.watch.timer.Reset(b.watch.idle)
	defer b.watch.timer.Stop()
	n, err := b.ReadCloser.Read(p)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	err = b.watch.blame(err)
	if broken, ok := b.watch.ctx.Value(brokenKey{}).(*error); ok {
		*broken = err
	}
	return n, err
}

func (b receivedBody) Close() error {
	defer b.watch.cancel(nil)
	return b.ReadCloser.Close()
}

// explainNetwork explains a request that got no whole reply.
func explainNetwork(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // A URL can hold a token.
	}
	if certErr, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failure.Usage.Errorf("the endpoint's certificate is not trusted: %w", certErr.Err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return failure.Usage.Errorf("the endpoint does not speak HTTPS; try http://")
	}
	if errors.Is(err, errSilent) {
		return transient{error: errSilent, silent: true}
	}
	if opErr, ok := errors.AsType[*net.OpError](err); ok {
		return transient{error: opErr, unreachable: opErr.Op == "dial" || opErr.Op == "proxyconnect"}
	}
	return transient{error: err}
}

// explainStatus explains a refusal by its HTTP status and the server's own words.
func explainStatus(status int, words string) error {
	reply := errors.New(strings.TrimSpace(fmt.Sprintf("HTTP %d %.300s", status, words)))
	switch {
	case status == http.StatusNotFound:
		return ErrNotFound
	case status == http.StatusPreconditionFailed, status == http.StatusRequestedRangeNotSatisfiable:
		return ErrChanged
	case status == http.StatusUnauthorized:
		return errBadCredentials(reply)
	case status == http.StatusForbidden:
		return failure.Usage.Errorf("access denied (%w); check the credentials and their permissions", reply)
	case status == http.StatusInsufficientStorage:
		return failure.Permanent.Errorf("the store is full (%w)", reply)
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests,
		status >= 500 && status != http.StatusNotImplemented:
		return transient{error: reply}
	}
	return failure.Usage.Errorf("the store refused the request (%w)", reply)
}

func errBadCredentials(reply error) error {
	return failure.Usage.Errorf("the credentials are wrong or have expired (%w)", reply)
}
