package tenure

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"google.golang.org/grpc/metadata"

	"tenure.example/tenure/internal/gen"
)

const (
	maxPatience = 1500 * time.Millisecond
	minPatience = 150 * time.Millisecond
	// Silence is counted in steps, so that a stall of this process uses up one step and not all the patience.
	patienceSteps = 3
	// frameEntries keeps a frame's new commands within a quarter of the lowest size limit. An entry is a release, a
	// name, or as much of a value as the longest name.
	frameEntries = 128
)

// stream is one Lease call. It sends its own keepalives, and notices when answers stop.
//
// Only its two goroutines, read and write, touch the network. All else runs under the lease's mutex.
type stream struct {
	link      *link
	endpoint  *endpoint
	number    uint32
	opened    bool
	detached  bool
	cancelled bool
	endCall   context.CancelFunc
	// idle says that it has answered no request since the lease was last idle, so its failure is no news to the user.
	idle bool

	outbox  []*gen.LeaseRequest
	hasMail chan struct{}
	// gathered counts the entries of the last frame posted.
	gathered int

	openSentAt  moment
	keepAlives  uint32
	unanswered  []moment // When the last keepalives were sent, oldest first.
	answersOwed int
	patience    time.Duration
	silentSteps int

	keepAliveTimer, silenceTimer, closeTimer timer
}

// openStream takes over one use of the endpoint.
func openStream(link *link, endpoint *endpoint, open *gen.LeaseRequest_Open, patience time.Duration) *stream {
	ctx, cancel := context.WithCancel(endpoint.all.outgoing(context.Background()))
	s := &stream{
		link: link, endpoint: endpoint, number: open.Stream, endCall: cancel, hasMail: make(chan struct{}, 1),
		openSentAt: link.lease.now(), answersOwed: 1, patience: patience,
	}
	s.silenceTimer = link.lease.newTimer(s.countSilence)
	s.restartSilence()
	s.post(&gen.LeaseRequest{Open: open})
	go s.read(ctx)
	return s
}

func (s *stream) read(ctx context.Context) {
	trailer, err := s.converse(ctx)
	s.link.lease.mu.Lock()
	defer s.link.lease.mu.Unlock()
	if !s.detached {
		s.link.ended(s, s.endpoint.failure(err, trailer))
	} else if err == io.EOF && !s.cancelled {
		s.link.closedCleanly(s)
	}
	s.cancel()
}

func (s *stream) converse(ctx context.Context) (metadata.MD, error) {
	connection, err := s.endpoint.connection()
	if err != nil {
		return nil, err
	}
	call, err := gen.NewLockServiceClient(connection).Lease(ctx)
	if err != nil {
		return nil, err
	}
	go s.write(ctx, call)
	for {
		frame, err := call.Recv()
		if err != nil {
			return call.Trailer(), err
		}
		s.receive(frame)
	}
}

func (s *stream) write(ctx context.Context, call gen.LockService_LeaseClient) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.hasMail:
		}
		// One at a time, so that a keepalive can still join the next.
		for frame := s.takeFrame(); frame != nil; frame = s.takeFrame() {
			// Recv reports why it failed.
			if call.Send(frame) != nil {
				return
			}
		}
	}
}

func (s *stream) takeFrame() *gen.LeaseRequest {
	s.link.lease.mu.Lock()
	defer s.link.lease.mu.Unlock()
	if len(s.outbox) == 0 {
		return nil
	}
	frame := s.outbox[0]
	s.outbox = slices.Delete(s.outbox, 0, 1)
	return frame
}

func (s *stream) post(frame *gen.LeaseRequest) {
	s.outbox, s.gathered = append(s.outbox, frame), 0
	select {
	case s.hasMail <- struct{}{}:
	default:
	}
}

// frameForCommand gathers commands into one frame for as long as the writer has not taken it.
func (s *stream) frameForCommand(entries int) *gen.LeaseRequest {
	s.expectAnswer()
	s.answersOwed++
	if len(s.outbox) == 0 || s.gathered+entries > frameEntries {
		s.post(&gen.LeaseRequest{})
	}
	s.gathered += entries
	return s.outbox[len(s.outbox)-1]
}

func (s *stream) acquire(r *request) {
	frame := s.frameForCommand(r.entries())
	frame.Acquires = append(frame.Acquires, r.toWire())
}

func (s *stream) release(id uint32) {
	frame := s.frameForCommand(1)
	// A frame's releases take effect first, and would miss an acquire beside them.
	frame.Acquires = slices.DeleteFunc(frame.Acquires, func(each *gen.LeaseRequest_Acquire) bool {
		if each.Id == id {
			s.answersOwed--
		}
		return each.Id == id
	})
	frame.Releases = append(frame.Releases, id)
}

func (s *stream) keepAlive() {
	s.expectAnswer()
	s.keepAlives++
	s.unanswered = append(s.unanswered, s.link.lease.now())
	if len(s.outbox) == 0 {
		s.post(&gen.LeaseRequest{})
	}
	s.outbox[0].KeepAlive = s.keepAlives
}

func (s *stream) receive(frame *gen.LeaseResponse) {
	s.link.lease.mu.Lock()
	defer s.link.lease.mu.Unlock()
	if s.detached {
		return
	}
	var renewedAt moment
	if answered := len(s.unanswered) - int(s.keepAlives-frame.Renewed); answered > 0 && frame.Renewed <= s.keepAlives {
		renewedAt, s.unanswered = s.unanswered[answered-1], s.unanswered[answered:]
	}
	answers := len(frame.Queued) + len(frame.Granted) + len(frame.Refused) + len(frame.Released)
	s.idle = s.idle && answers == 0
	s.answersOwed -= answers
	if s.answersOwed < 0 || frame.Opened != nil || frame.Renewed > 0 {
		s.answersOwed = 0
	}
	if frame.Opened != nil {
		renewedAt = s.openSentAt
		s.start(frame.Opened.KeepAliveInterval.AsDuration())
	}
	s.restartSilence()
	s.link.frame(s, frame, renewedAt)
}

func (s *stream) start(interval time.Duration) {
	s.opened = true
	s.patience = min(max(interval/2, minPatience), maxPatience)
	s.keepAliveTimer = s.link.lease.newTimer(func() {
		s.keepAliveTimer.set(interval)
		s.keepAlive()
	})
	// The first one confirms the resume.
	s.keepAliveTimer.run()
}

func (s *stream) awaitsAnswer() bool { return s.answersOwed > 0 || len(s.unanswered) > 0 }

func (s *stream) expectAnswer() {
	if !s.awaitsAnswer() {
		s.restartSilence()
	}
}

func (s *stream) restartSilence() {
	s.silentSteps = 0
	s.silenceTimer.set(s.patience / patienceSteps)
}

func (s *stream) countSilence() {
	if !s.awaitsAnswer() {
		return
	}
	if s.silentSteps++; s.silentSteps < patienceSteps {
		s.silenceTimer.set(s.patience / patienceSteps)
		return
	}
	s.link.silent(s, unreachable(s.endpoint.address, fmt.Sprintf("no answer in %d ms", s.patience.Milliseconds())))
}

// close ends the lease, and gives the coordinator a moment to agree.
func (s *stream) close() {
	s.detach()
	s.post(&gen.LeaseRequest{Close: true})
	s.closeTimer = s.link.lease.newTimer(s.cancel)
	s.closeTimer.set(maxPatience)
}

func (s *stream) cancel() {
	if s.cancelled {
		return
	}
	s.cancelled = true
	s.detach()
	s.closeTimer.stop()
	s.endCall()
	s.endpoint.leave()
}

func (s *stream) detach() {
	s.detached = true
	s.keepAliveTimer.stop()
	s.silenceTimer.stop()
}
