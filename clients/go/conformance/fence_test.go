// These need databases. test/conformance/examples/go.test.mjs starts them, and runs these tests.
package conformance

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"sync"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"

	"tenure.example/tenure"
	"tenure.example/tenure/fence"
)

func nothing(context.Context, *sql.Tx) error { return nil }

func expect(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func onEach(t *testing.T, test func(*testing.T, context.Context, fence.Guard, *sql.DB)) {
	for driver, variable := range map[string]string{"pgx": "DATABASE_URL", "mysql": "MYSQL_DSN"} {
		t.Run(driver, func(t *testing.T) {
			if os.Getenv(variable) == "" {
				t.Fatal("set ", variable)
			}
			db, err := sql.Open(driver, os.Getenv(variable))
			expect(t, err, nil)
			defer db.Close()
			guard := map[string]fence.Guard{"pgx": fence.Postgres, "mysql": fence.MySQL}[driver]
			expect(t, guard.Install(t.Context(), db), nil)
			test(t, t.Context(), guard, db)
		})
	}
}

func TestWorkThatLeavesItsTransactionIsReported(t *testing.T) {
	onEach(t, func(t *testing.T, ctx context.Context, guard fence.Guard, db *sql.DB) {
		grant := fence.Named(t.Name(), 5)
		expect(t, guard.Do(ctx, db, grant, func(_ context.Context, tx *sql.Tx) error { return tx.Commit() }), fence.ErrEndedEarly)
		expect(t, guard.Do(ctx, db, grant, func(_ context.Context, tx *sql.Tx) error {
			_, err := tx.Exec("COMMIT")
			return err
		}), fence.ErrEndedEarly)
	})
}

func TestNestingIsRefusedInsteadOfWaitingForEver(t *testing.T) {
	onEach(t, func(t *testing.T, ctx context.Context, guard fence.Guard, db *sql.DB) {
		grant := fence.Named(t.Name(), 5)
		expect(t, guard.Do(ctx, db, grant, func(ctx context.Context, _ *sql.Tx) error {
			return guard.Do(ctx, db, grant, nothing)
		}), tenure.ErrInvalid)
	})
}

func TestFenceGuardsTheCallersTransaction(t *testing.T) {
	onEach(t, func(t *testing.T, ctx context.Context, guard fence.Guard, db *sql.DB) {
		begin := func() *sql.Tx {
			tx, err := db.BeginTx(ctx, nil)
			expect(t, err, nil)
			return tx
		}
		tx := begin()
		expect(t, guard.Fence(ctx, tx, fence.Named(t.Name(), 5)), nil)
		if guard == fence.MySQL {
			expect(t, guard.Fence(ctx, tx, fence.Named("second", 5)), tenure.ErrInvalid)
		}
		expect(t, tx.Commit(), nil)

		tx = begin()
		defer tx.Rollback()
		err := guard.Fence(ctx, tx, fence.Named(t.Name(), 4))
		if stale, ok := errors.AsType[*fence.StaleTokenError](err); !ok || stale.Highest != 5 {
			t.Fatalf("got %v", err)
		}
		_, err = tx.Exec("ROLLBACK")
		expect(t, err, nil)
		if guard.Fence(ctx, tx, fence.Named(t.Name(), 6)) == nil {
			t.Fatal("it fenced outside a transaction")
		}
	})
}

func TestRacersForANewRowAllGetAnAnswer(t *testing.T) {
	onEach(t, func(t *testing.T, ctx context.Context, guard fence.Guard, db *sql.DB) {
		mine := errors.New("mine")
		var racers sync.WaitGroup
		for index := range 6 {
			racers.Go(func() {
				// A rollback of the first insert is what makes MySQL deadlock the others.
				want := []error{mine, nil}[index%2]
				err := guard.Do(ctx, db, fence.Named(t.Name(), 5), func(context.Context, *sql.Tx) error { return want })
				if err != want {
					t.Errorf("got %v, want %v", err, want)
				}
			})
		}
		racers.Wait()
	})
}

func TestAColumnThatRoundsTokensIsRefused(t *testing.T) {
	onEach(t, func(t *testing.T, ctx context.Context, guard fence.Guard, db *sql.DB) {
		for _, statement := range []string{"CREATE TABLE narrow (id int, fence_token float4)", "INSERT INTO narrow VALUES (1, 0)"} {
			_, err := db.Exec(statement)
			expect(t, err, nil)
		}
		guard = guard.InRow(fence.Row{Table: "narrow", Where: map[string]any{"id": 1}})
		expect(t, guard.Do(ctx, db, fence.Named("a", 1798674041000213), nothing), tenure.ErrInvalid)
	})
}
