// Package exactjson is encoding/json without its silent changes: a value arrives whole, or is refused.
package exactjson

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"

	"google.golang.org/protobuf/proto"
)

// flaw is what is wrong with a value, and where. Its path grows as the walk returns.
type flaw struct{ path, problem string }

func flawed(format string, args ...any) *flaw { return &flaw{problem: fmt.Sprintf(format, args...)} }

func (f *flaw) under(format string, step any) *flaw {
	f.path = fmt.Sprintf(format, step) + f.path
	return f
}

func (f *flaw) Error() string { return fmt.Sprintf("item%.200s %s", f.path, f.problem) }

// field is one of a struct's, or of a struct that it embeds.
type field struct {
	reflect.StructField
	key    string
	tagged bool
	quoted bool
	// hidden is why JSON leaves it out, if it does.
	hidden string
}

var fieldCache sync.Map

// fieldsOf follows encoding/json's rules, but also lists the fields that those drop without being asked to.
func fieldsOf(t reflect.Type) []field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	fields := flatten(t, nil, nil)
	visible := slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.hidden != "" })
	for index, f := range fields {
		if f.hidden == "" && slices.ContainsFunc(visible, f.yieldsTo) {
			fields[index].hidden = fmt.Sprintf("has the same key %q as another field", f.key)
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

func (f field) yieldsTo(other field) bool {
	if f.key != other.key || slices.Equal(f.Index, other.Index) {
		return false
	}
	return len(other.Index) < len(f.Index) || (len(other.Index) == len(f.Index) && (other.tagged || !f.tagged))
}

func flatten(t reflect.Type, index []int, around []reflect.Type) (fields []field) {
	around = append(slices.Clip(around), t)
	for each := range t.Fields() {
		tag := each.Tag.Get("json")
		if tag == "-" || isBookkeeping(t, each) {
			continue
		}
		name, options, _ := strings.Cut(tag, ",")
		if strings.ContainsFunc(name, notForKeys) {
			name = ""
		}
		each.Index = slices.Concat(index, each.Index)
		f := field{StructField: each, key: cmp.Or(name, each.Name), tagged: name != ""}
		f.quoted = slices.Contains(strings.Split(options, ","), "string")
		inner := pointee(each.Type)
		embedded := each.Anonymous && inner.Kind() == reflect.Struct
		switch {
		case !embedded && !each.IsExported():
			f.hidden = "is not exported"
		case embedded && !f.tagged && slices.Contains(around, inner):
			f.hidden = "embeds its own type"
		case embedded && !f.tagged:
			fields = append(fields, flatten(inner, each.Index, around)...)
			continue
		}
		fields = append(fields, f)
	}
	return fields
}

// isBookkeeping is true of the fields of a generated protobuf message that hold none of its data.
func isBookkeeping(t reflect.Type, f reflect.StructField) bool {
	return (f.Name == "state" || f.Name == "sizeCache") && is[proto.Message](reflect.PointerTo(t))
}

func notForKeys(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}

func is[Interface any](t reflect.Type) bool { return t.Implements(reflect.TypeFor[Interface]()) }

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
