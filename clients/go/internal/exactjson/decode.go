package exactjson

import (
	"encoding"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// escapes matches a surrogate pair, then half of one as its group, then any other escape.
var escapes = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.`)

var separators = strings.NewReplacer("_", "", "-", "")

// Decode refuses text that a T cannot hold whole, and names the part. In an interface, a number that a float64 would
// round is a [json.Number].
func Decode[T any](text string) (T, error) {
	var value, none T
	var tree any
	if !json.Valid([]byte(text)) {
		return none, flawed("is not JSON")
	}
	for _, target := range []any{&value, &tree} {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(target); err != nil {
			return none, err
		}
	}
	halfPair := func(match []string) bool { return match[1] != "" }
	check := fit{slices.ContainsFunc(escapes.FindAllStringSubmatch(text, -1), halfPair)}
	if flaw := check.value(tree, reflect.TypeFor[T]()); flaw != nil {
		return none, flaw
	}
	narrowNumbers(reflect.ValueOf(&value).Elem())
	return value, nil
}

// fit compares JSON with a type that encoding/json has accepted it for.
type fit struct {
	// halfPairs means that the text has half of a surrogate pair, which is decoded as U+FFFD.
	halfPairs bool
}

func (c fit) value(node any, t reflect.Type) *flaw {
	if node == nil {
		return fitNull(t)
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if readsItself(t) {
		return nil
	}
	switch node := node.(type) {
	case string:
		if c.halfPairs && strings.ContainsRune(node, '\uFFFD') {
			return flawed("has half of a surrogate pair, which a Go string cannot hold")
		}
	case json.Number:
		if (t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64) && !fitsFloat(node, t.Bits()) {
			return flawed("is %.100s, which a %v would round", node, t)
		}
	case []any:
		if t.Kind() == reflect.Array && t.Len() != len(node) {
			return flawed("has %d elements, and a %v has %d", len(node), t, t.Len())
		}
		for index, element := range node {
			if flaw := c.value(element, elementOf(t)); flaw != nil {
				return flaw.under("[%d]", index)
			}
		}
	case map[string]any:
		if t.Kind() == reflect.Struct {
			return c.fields(node, t)
		}
		for key, element := range node {
			if flaw := c.value(key, reflect.TypeFor[string]()); flaw != nil {
				return flawed("has a key that %s", flaw.problem)
			}
			if flaw := c.value(element, elementOf(t)); flaw != nil {
				return flaw.under("[%q]", key)
			}
		}
	}
	return nil
}

func (c fit) fields(object map[string]any, t reflect.Type) *flaw {
	fields, taken := fieldsOf(t), map[int]string{}
	for key, node := range object {
		index := slices.IndexFunc(fields, func(f field) bool { return f.hidden == "" && f.key == key })
		if index < 0 {
			index = slices.IndexFunc(fields, func(f field) bool { return f.hidden == "" && strings.EqualFold(f.key, key) })
		}
		if index < 0 {
			// A consumer may read only a part of an item. A near miss is a field that it wants and would not get.
			missed := func(f field) bool { return spelledAlike(f.Name, key) && (f.hidden != "" || object[f.key] == nil) }
			if slices.ContainsFunc(fields, missed) {
				return flawed("has no exported field in %v", t).under(".%s", key)
			}
			continue
		}
		if other, found := taken[index]; found {
			return flawed("has both %q and %q for the field %s", min(key, other), max(key, other), fields[index].Name)
		}
		taken[index] = key
		if text, ok := node.(string); ok && fields[index].quoted && pointee(fields[index].Type).Kind() != reflect.String {
			node = json.Number(text)
		}
		if flaw := c.value(node, fields[index].Type); flaw != nil {
			return flaw.under(".%s", key)
		}
	}
	return nil
}

func spelledAlike(name, key string) bool {
	return strings.EqualFold(separators.Replace(name), separators.Replace(key))
}

func fitNull(t reflect.Type) *flaw {
	switch t.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Map, reflect.Slice:
		return nil
	}
	// A type can hold null if it gives it back.
	if probe := reflect.New(t).Interface(); json.Unmarshal([]byte("null"), probe) == nil {
		if written, _ := json.Marshal(probe); string(written) == "null" {
			return nil
		}
	}
	return flawed("is null, which a %v cannot be", t)
}

func readsItself(t reflect.Type) bool {
	return is[json.Unmarshaler](reflect.PointerTo(t)) || is[encoding.TextUnmarshaler](reflect.PointerTo(t))
}

func elementOf(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Interface {
		return t
	}
	return t.Elem()
}
