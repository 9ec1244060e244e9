// Adds to a counter in a file, under a lock. Run as many of these at once as you like.
//
//	go run ./counter FILE TIMES
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"strconv"

	"tenure.example/tenure"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: counter FILE TIMES")
	}
	times, err := strconv.Atoi(os.Args[2])
	if err == nil {
		err = count(context.Background(), os.Args[1], times)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func count(ctx context.Context, file string, times int) error {
	client, err := tenure.Connect(ctx, tenure.Config{})
	if err != nil {
		return err
	}
	defer client.Close()

	for range times {
		err := client.Do(ctx, "counter", func(_ context.Context, lock *tenure.Lock) error {
			text, err := os.ReadFile(file)
			if errors.Is(err, fs.ErrNotExist) {
				text = []byte("0")
			} else if err != nil {
				return err
			}
			value, err := strconv.Atoi(string(text))
			if err != nil {
				return err
			}
			fmt.Printf("%d, with token %d\n", value+1, lock.Token())
			return os.WriteFile(file, []byte(strconv.Itoa(value+1)), 0o644)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
