package tenure

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// TestTraces replays the cases that all SDKs share. test/traces/README.md defines their format.
func TestTraces(t *testing.T) {
	paths := must(filepath.Glob("../../test/traces/*.trace"))
	if len(paths) == 0 {
		t.Fatal("there are no traces")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			for _, each := range readTrace(t, path) {
				t.Run(each.title, func(t *testing.T) {
					onReplay(t, func(r *replay) {
						for _, step := range each.steps {
							r.step(filepath.Base(path)+":"+strconv.Itoa(step.number), step.text)
						}
					})
				})
			}
		})
	}
}

type traceCase struct {
	title string
	steps []traceLine
}

type traceLine struct {
	number int
	text   string
}

func readTrace(t *testing.T, path string) (cases []traceCase) {
	for index, line := range strings.Split(string(must(os.ReadFile(path))), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if title, found := strings.CutPrefix(line, "== "); found {
			cases = append(cases, traceCase{title: title})
		} else if line = strings.TrimSpace(line); line != "" {
			if len(cases) == 0 {
				t.Fatalf("line %d is outside a case", index+1)
			}
			last := &cases[len(cases)-1]
			last.steps = append(last.steps, traceLine{index + 1, line})
		}
	}
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	return cases
}
