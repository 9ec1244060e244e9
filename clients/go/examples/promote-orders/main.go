// Every two hours one node lists the orders to promote, and all nodes share the list in batches of 10.
// Start several of these. To see a run now: tenure jobs trigger promote-orders --wait
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"tenure.example/tenure"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := work(ctx); err != nil {
		log.Fatal(err)
	}
}

func work(ctx context.Context) error {
	client, err := tenure.Connect(ctx, tenure.Config{})
	if err != nil {
		return err
	}
	defer client.Close()

	job, err := tenure.OpenJob(ctx, client, "promote-orders", tenure.JobOptions[int]{
		Schedule:  "0 0 */2 * * ?",
		BatchSize: 10,
		Produce:   listOrders,
		Consume:   promote,
	})
	if err != nil {
		return err
	}
	fmt.Println("waiting for runs")
	<-ctx.Done()
	return job.Close(context.Background())
}

// A database cursor would do as well: the list is streamed, and never held in memory.
func listOrders(_ context.Context, claim tenure.Claim, emit func(int) error) error {
	fmt.Println("listing orders for", claim.RunID)
	for order := 1; order <= 100; order++ {
		if err := emit(order); err != nil {
			return err
		}
	}
	return nil
}

func promote(ctx context.Context, order int, _ tenure.Claim) error {
	select {
	case <-time.After(20 * time.Millisecond):
		fmt.Println("promoted order", order)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
