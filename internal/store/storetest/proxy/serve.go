package proxy

import (
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"
)

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	config, fault := p.admit(r)
	defer p.leave()
	time.Sleep(config.Latency)
	if rate := config.BytesPerSecond; rate > 0 {
		r.Body, w = &pacedBody{r.Body, pace{rate: rate}}, &pacedReply{w, pace{rate: rate}}
	}

	switch fault {
	case None:
		p.forward.ServeHTTP(w, r)
	case Unavailable:
		refuse(w, r, http.StatusServiceUnavailable)
	case Throttled:
		refuse(w, r, http.StatusTooManyRequests)
	case LostReply:
		p.forward.ServeHTTP(discardedReply{http.Header{}}, r)
		panic(http.ErrAbortHandler)
	case Reset, Stall:
		if r.Method == http.MethodGet {
			p.forward.ServeHTTP(&halvedReply{ResponseWriter: w}, r)
		}
		if fault == Stall {
			stall(r, config.StallFor)
		}
		panic(http.ErrAbortHandler)
	}
}

func refuse(w http.ResponseWriter, r *http.Request, status int) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.WriteHeader(status)
}

func stall(r *http.Request, limit time.Duration) {
	// The server notices a hang-up only once the body has been read.
	_, _ = io.Copy(io.Discard, r.Body)
	var over <-chan time.Time
	if limit > 0 {
		over = time.After(limit)
	}
	select {
	case <-over:
	case <-r.Context().Done():
	}
}

type discardedReply struct{ header http.Header }

func (d discardedReply) Header() http.Header       { return d.header }
func (discardedReply) WriteHeader(int)             {}
func (discardedReply) Write(p []byte) (int, error) { return len(p), nil }

// halvedReply passes on the first half of a body whose length is known.
type halvedReply struct {
	http.ResponseWriter
	sent int
}

func (h *halvedReply) Write(p []byte) (int, error) {
	length, _ := strconv.Atoi(h.Header().Get("Content-Length"))
	n, _ := h.ResponseWriter.Write(p[:min(len(p), length/2-h.sent)])
	h.sent += n
	_ = http.NewResponseController(h.ResponseWriter).Flush()
	return len(p), nil
}

// pace holds one body to a rate. A connection carries one body at a time.
type pace struct {
	rate int64
	due  time.Time
}

// burst is the lost time that a body may make up, since sleeps overshoot.
const burst = 5 * time.Millisecond

func (p *pace) wait(bytes int) {
	if now := time.Now(); p.due.IsZero() {
		p.due = now
	} else if now.Sub(p.due) > burst {
		p.due = now.Add(-burst)
	}
	p.due = p.due.Add(time.Duration(int64(bytes) * int64(time.Second) / p.rate))
	time.Sleep(time.Until(p.due))
}

type pacedBody struct {
	io.ReadCloser
	pace pace
}

func (b *pacedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.pace.wait(n)
	return n, err
}

type pacedReply struct {
	http.ResponseWriter
	pace pace
}

func (r *pacedReply) Write(p []byte) (int, error) {
	r.pace.wait(len(p))
	return r.ResponseWriter.Write(p)
}

func (r *pacedReply) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// buffers are larger than the default, to leave the CPU to what is being measured.
type buffers struct{ pool sync.Pool }

const bufferSize = 256 << 10

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
