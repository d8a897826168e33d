package task

import (
	"fmt"
	"io"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/overlap"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

const partBuffer = 256 << 10

// Part is an output file being written. A failure to write fails the task.
type Part struct {
	buffer    []byte
	separator []byte
	records   *int64

	attempt *attempt
	name    string
	staging store.StageWriter
	encoder io.WriteCloser
	sink    *overlap.Writer
}

// Write adds a line of key, the output separator, and value.
func (p *Part) Write(key, value []byte) {
	p.buffer = append(append(p.buffer, key...), p.separator...)
	p.Line(value)
}

// Line adds a line as it is.
func (p *Part) Line(line []byte) {
	p.buffer = append(append(p.buffer, line...), '\n')
	*p.records++
	if len(p.buffer) >= partBuffer {
		p.attempt.Fail(p.flush())
	}
}

func (p *Part) flush() (err error) {
	if p.sink == nil {
		if err := p.open(); err != nil {
			p.buffer = p.buffer[:0]
			return err
		}
	}
	p.buffer, err = p.sink.Swap(p.buffer)
	return err
}

func (p *Part) open() (err error) {
	a := p.attempt
	if a.Context.Err() != nil {
		return a.Context.Err()
	}
	output := protocol.Output{Location: a.Assignment.Output}
	ticket := output.Tickets(a.Plan.ID).Join(protocol.TicketName(a.id, p.name))
	if p.staging, err = a.store.Stage(a.Context, output.Join(p.name), ticket, a.Assignment.Memory/8); err != nil {
		return err
	}
	var sink io.Writer = p.staging
	if codec := a.Options.codec; codec != nil {
		if p.encoder, err = codec.NewWriter(p.staging); err != nil {
			return err
		}
		sink = p.encoder
	}
	p.sink = overlap.NewWriter(sink, a.Assignment.Crowded)
	return nil
}

// writePart stages what fill writes as the part of a given number.
func (a *attempt) writePart(prefix string, number int, records counters.Name, fill func(*Part) error) error {
	p := &Part{attempt: a, name: fmt.Sprintf("%s%05d", prefix, number), separator: a.Options.separator, records: a.Counter(records)}
	if a.Options.codec != nil {
		p.name += a.Options.codec.Extension
	}
	defer p.abort()
	if err := fill(p); err != nil {
		return err
	}
	if a.Options.lazy && p.sink == nil && len(p.buffer) == 0 {
		return nil
	}
	staged, err := p.finish()
	if err != nil {
		return err
	}
	a.result.Parts = append(a.result.Parts, staged)
	*a.Counter(counters.BytesWritten) += staged.Size
	a.countBytes(staged.Final, "written", staged.Size)
	return nil
}

func (p *Part) finish() (staged store.Staged, err error) {
	if err := p.flush(); err != nil {
		return staged, err
	}
	if err := p.sink.Wait(); err != nil {
		return staged, err
	}
	if p.encoder != nil {
		if err := p.encoder.Close(); err != nil {
			return staged, err
		}
	}
	if staged, err = p.staging.Finish(); err == nil {
		p.staging = nil
	}
	return staged, err
}

func (p *Part) abort() {
	if p.sink != nil {
		_ = p.sink.Wait() // the part has failed already, or finish has reported it
	}
	if p.staging != nil {
		p.staging.Abort()
	}
}
