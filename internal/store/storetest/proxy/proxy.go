// Package proxy is an HTTP proxy on loopback that makes a local object store
// behave like a distant and unreliable one.
package proxy

import (
	"context"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"
)

// Fault is what goes wrong with one request.
type Fault int

const (
	// None passes the request and its reply on.
	None Fault = iota
	// Unavailable answers 503 without asking the server.
	Unavailable
	// Throttled answers 429 without asking the server.
	Throttled
	// Reset breaks the connection: halfway through the reply to a GET, and
	// before the server is asked for any other request.
	Reset
	// Stall is a Reset that follows a silence.
	Stall
	// LostReply lets the server do the work, then breaks the connection.
	LostReply
)

// Config says how a proxy behaves. The zero Config passes everything on.
type Config struct {
	// Latency is added to each request.
	Latency time.Duration
	// BytesPerSecond caps each connection in each direction, unless it is 0.
	BytesPerSecond int64

	// Chances gives the share of requests, from 0 to 1, that meet each fault.
	Chances map[Fault]float64
	// Seed fixes the sequence of faults, which requests take in order of arrival.
	Seed uint64
	// Choose, if set, takes the place of Chances. Calls do not overlap.
	Choose func(*http.Request) Fault
	// StallFor ends a Stall. With 0, it lasts until the client hangs up.
	StallFor time.Duration
}

// Counts is what a proxy has seen.
type Counts struct {
	Requests, Faults, Connections int
	// MostAtOnce is the largest number of requests that were in flight together.
	MostAtOnce int
	ByMethod   map[string]int
}

// Proxy is a running proxy.
type Proxy struct {
	// URL is the endpoint to use in place of the server's.
	URL string

	server    *http.Server
	transport *http.Transport
	forward   *httputil.ReverseProxy

	mu       sync.Mutex
	config   Config
	random   *rand.Rand
	counts   Counts
	inFlight int
}

// Start starts a proxy for the server at target, a URL. It keeps the Host
// header, so that signatures hold.
func Start(target string, config Config) (*Proxy, error) {
	server, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}

	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{URL: "http://" + listener.Addr().String()}
	p.transport = &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 256}
	p.forward = &httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = server.Scheme, server.Host },
		Transport:  p.transport,
		BufferPool: new(buffers),
		ErrorLog:   quiet,
	}
	p.server = &http.Server{Handler: http.HandlerFunc(p.serve), ConnState: p.countConnection, ErrorLog: quiet, ReadHeaderTimeout: time.Minute}
	p.Configure(config)
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

// Configure changes the behaviour for requests to come, and zeroes the counts.
func (p *Proxy) Configure(config Config) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.config, p.random = config, rand.New(rand.NewPCG(config.Seed, 0))
	p.counts = Counts{ByMethod: map[string]int{}}
}

// Counts returns what the proxy has seen since it was last configured.
func (p *Proxy) Counts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts := p.counts
	counts.ByMethod = maps.Clone(counts.ByMethod)
	return counts
}

// Close stops the proxy and breaks its connections.
func (p *Proxy) Close() {
	_ = p.server.Close()
	p.transport.CloseIdleConnections()
}

func (p *Proxy) countConnection(_ net.Conn, state http.ConnState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if state == http.StateNew {
		p.counts.Connections++
	}
}

func (p *Proxy) admit(r *http.Request) (Config, Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fault := p.choose(r)
	if fault != None {
		p.counts.Faults++
	}
	p.inFlight++
	p.counts.Requests++
	p.counts.ByMethod[r.Method]++
	p.counts.MostAtOnce = max(p.counts.MostAtOnce, p.inFlight)
	return p.config, fault
}

func (p *Proxy) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inFlight--
}

func (p *Proxy) choose(r *http.Request) Fault {
	if p.config.Choose != nil {
		return p.config.Choose(r)
	}
	draw := p.random.Float64()
	for fault := Unavailable; fault <= LostReply; fault++ {
		if draw -= p.config.Chances[fault]; draw < 0 {
			return fault
		}
	}
	return None
}
