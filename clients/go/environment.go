package tenure

import (
	"math"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc"
)

// A fixed window spares the pings that gRPC sends to size one.
const flowWindowBytes = 1 << 20

// environment is what a lease and its link take from outside. Tests pass in their own.
type environment struct {
	clock  clock
	random random
	// transport makes a connection, without waiting for it to be established.
	transport func(address string, security *security) (connection, error)
}

var system = environment{clock: systemClock{}, random: rand.Int64N, transport: dialGRPC}

// random returns a number from 0 up to, but not including, n.
type random func(n int64) int64

// jitter returns from half of d to all of it.
func (r random) jitter(d time.Duration) time.Duration { return d/2 + time.Duration(r(int64(d/2+1))) }

type connection interface {
	grpc.ClientConnInterface
	Close() error
}

func dialGRPC(address string, security *security) (connection, error) {
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(security.credentials()),
		grpc.WithNoProxy(),
		grpc.WithDisableRetry(),
		grpc.WithDisableServiceConfig(),
		grpc.WithStaticStreamWindowSize(flowWindowBytes),
		grpc.WithStaticConnWindowSize(16*flowWindowBytes),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
	)
}
