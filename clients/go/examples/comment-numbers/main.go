// Adds comments to a post, each with the next number. Run as many of these at once as you like.
//
//	DATABASE_URL=postgres://... go run ./comment-numbers POST COUNT
//
// It needs: CREATE TABLE comments (post int, number bigint, body text, PRIMARY KEY (post, number));
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"sync"

	_ "github.com/jackc/pgx/v5/stdlib"

	"tenure.example/tenure"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: comment-numbers POST COUNT")
	}
	post, postErr := strconv.Atoi(os.Args[1])
	count, countErr := strconv.ParseUint(os.Args[2], 10, 16)
	err := errors.Join(postErr, countErr)
	if err == nil {
		err = addComments(context.Background(), post, int(count))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func addComments(ctx context.Context, post, count int) error {
	db, err := sql.Open("pgx", os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(10)
	client, err := tenure.Connect(ctx, tenure.Config{})
	if err != nil {
		return err
	}
	defer client.Close()

	failures := make([]error, count)
	var requests sync.WaitGroup
	for index := range count {
		requests.Go(func() { failures[index] = addComment(ctx, client, db, post, "Hello") })
	}
	requests.Wait()
	return errors.Join(failures...)
}

func addComment(ctx context.Context, client *tenure.Client, db *sql.DB, post int, body string) error {
	numbers := client.Sequence(fmt.Sprintf("post/%d/comments", post), tenure.SequenceOptions{
		Seed: func(ctx context.Context) (highest int64, err error) {
			fmt.Println("seeding from the database")
			err = db.QueryRowContext(ctx, "SELECT coalesce(max(number), 0) FROM comments WHERE post = $1", post).Scan(&highest)
			return highest, err
		},
	})
	number, err := numbers.Next(ctx)
	if err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, "INSERT INTO comments VALUES ($1, $2, $3)", post, number, body); err != nil {
		return err
	}
	fmt.Println("comment", number)
	return nil
}
