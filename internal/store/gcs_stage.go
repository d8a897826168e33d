package store

import (
	"context"
	"crypto/rand"
)

// stage puts an empty object at the ticket, which the data may only replace.
// So a writer whose ticket is revoked cannot finish.
func (g *gcsBackend) stage(ctx context.Context, _, ticket Location, memory int64) (draft, error) {
	placeholder := &gcsSession{backend: g, file: ticket, proof: rand.Text(), replaces: noVersion}
	err := placeholder.send(ctx, numberedPart{part: new(memoryPart), number: 1, last: true})
	var found entry
	if err == nil {
		found, err = g.expect(ctx, ticket, placeholder.proof)
	}
	if err != nil {
		if ctx.Err() != nil {
			cleanUp(ctx, placeholder.discard)
		}
		return nil, revokedIfGone(err)
	}
	return g.upload(ctx, &gcsSession{backend: g, file: ticket, proof: rand.Text(), replaces: found.Version}, memory), nil
}

func (g *gcsBackend) publish(ctx context.Context, staged Staged) error {
	ticket, err := g.expect(ctx, staged.Ticket, staged.Proof)
	if err == nil {
		err = g.rewrite(ctx, ticket, staged.Final)
	}
	if isGone(err) {
		_, err = g.expect(ctx, staged.Final, staged.Proof)
	}
	if err != nil {
		return err
	}
	return g.removeTicket(ctx, staged.Ticket)
}

// rewrite copies on the server.
func (g *gcsBackend) rewrite(ctx context.Context, from entry, to Location) error {
	source, err := g.object(from.Location.Key, from.Version)
	if err != nil {
		return err
	}
	// One copier for all tries keeps the progress of a rewrite that takes many requests.
	copier := g.handle.Object(to.Key).CopierFrom(source)
	copier.ContentType, copier.Metadata = contentType, map[string]string{proofField: from.proof}
	copier.DestinationKMSKeyName = g.kmsKey
	return g.retry(ctx, to, func(ctx context.Context) error {
		_, err := copier.Run(ctx)
		return err
	})
}

func (g *gcsBackend) revoke(ctx context.Context, ticket Location) error {
	return g.removeTicket(ctx, ticket)
}
