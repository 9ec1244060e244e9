package tenure

import (
	"bufio"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

type server struct {
	address string
	process *os.Process
	stop    func()
}

var (
	// sharedServer starts on first use, so that tests on a stepped clock need no coordinator.
	sharedServer = sync.OnceValue(func() *server {
		s := startServer()
		stopShared = s.stop
		return s
	})
	stopShared    = func() {}
	lastNamespace atomic.Int64
)

func TestMain(m *testing.M) {
	// A developer's own settings must not point the tests at real locks.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TENURE_") {
			os.Unsetenv(name)
		}
	}
	m.Run()
	stopShared()
}

// startServer uses a private Redis, unless the flags name another store.
func startServer(store ...string) *server {
	directory := must(os.MkdirTemp("", "tenure-go"))
	if len(store) == 0 {
		store = []string{"--data-dir", directory}
	}
	command := exec.Command("node", append([]string{"../../dist/src/cli/main.js", "serve", "--listen", "127.0.0.1:0"}, store...)...)
	output := must(command.StdoutPipe())
	command.Stderr = command.Stdout
	if err := command.Start(); err != nil {
		log.Fatal(err)
	}
	stop := func() {
		command.Process.Signal(syscall.SIGCONT)
		command.Process.Signal(syscall.SIGTERM)
		command.Wait()
		os.RemoveAll(directory)
	}
	var seen []string
	for lines := bufio.NewScanner(output); lines.Scan(); seen = append(seen, lines.Text()) {
		if _, rest, found := strings.Cut(lines.Text(), "listening on "); found {
			return &server{strings.Fields(rest)[0], command.Process, stop}
		}
	}
	panic(fmt.Sprint("the coordinator did not start: ", seen))
}

// startRedis returns the address of a Redis that keeps nothing on disk.
func startRedis(t *testing.T) string {
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	free.Close()
	port := fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
	program, err := exec.LookPath("redis-server")
	if err != nil {
		program = "valkey-server"
	}
	command := exec.CommandContext(t.Context(), program, "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", t.TempDir())
	output := must(command.StdoutPipe())
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { command.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "Ready to accept") {
			return free.Addr().String()
		}
	}
	panic("Redis did not start")
}

// connect gives each call a namespace of its own, unless the configuration names one.
func connect(t *testing.T, config Config) *Client {
	if config.Address == "" {
		config.Address = sharedServer().address
	}
	if config.Namespace == "" {
		config.Namespace = fmt.Sprint("test-", lastNamespace.Add(1))
	}
	client := must(Connect(t.Context(), config))
	t.Cleanup(func() { client.Close() })
	return client
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func expectError(t *testing.T, err error, kinds ...error) {
	t.Helper()
	for _, kind := range kinds {
		if !errors.Is(err, kind) {
			t.Errorf("got %v, which is not %q", err, kind)
		}
	}
}
