package exactjson

import (
	"bytes"
	"encoding"
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"unicode/utf8"
)

const mostDepth = 2000

// Encode refuses a value that JSON would change or drop a part of, and names that part.
func Encode[T any](value T) (string, error) {
	// By pointer, or a MarshalJSON with a pointer receiver would be passed over.
	if flaw := checkValue(reflect.ValueOf(&value).Elem(), false, 0); flaw != nil {
		return "", flaw
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	// Escapes would count against the item's size.
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(&value)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// checkValue takes untyped to mean that v is in an interface, where no type will tell the reader what it was.
func checkValue(v reflect.Value, untyped bool, depth int) *flaw {
	if depth > mostDepth {
		return flawed("contains itself, or is nested too deeply")
	}
	if v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
		if v.IsNil() {
			return nil
		}
		return checkValue(v.Elem(), untyped || v.Kind() == reflect.Interface, depth+1)
	}
	if own := marshalerOf(v); own != nil {
		return checkMarshaler(v, own)
	}
	switch v.Kind() {
	case reflect.String:
		return checkText(v.String())
	case reflect.Float32, reflect.Float64:
		if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			return flawed("is %v, which JSON does not have", v.Float())
		}
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		return flawed("is a %v, which JSON does not have", v.Type())
	case reflect.Slice, reflect.Array:
		return checkList(v, untyped, depth)
	case reflect.Map:
		return checkMap(v, untyped, depth)
	case reflect.Struct:
		return checkStruct(v, depth)
	}
	return nil
}

func checkText(text string) *flaw {
	if !utf8.ValidString(text) {
		return flawed("is not valid UTF-8")
	}
	return nil
}

func checkList(v reflect.Value, untyped bool, depth int) *flaw {
	if v.Kind() == reflect.Slice && v.Type().Elem() == reflect.TypeFor[byte]() {
		if untyped {
			return flawed("is a %v in an interface, and would arrive as base64 text", v.Type())
		}
		return nil
	}
	for index := range v.Len() {
		if flaw := checkValue(v.Index(index), untyped, depth+1); flaw != nil {
			return flaw.under("[%d]", index)
		}
	}
	return nil
}

func checkMap(v reflect.Value, untyped bool, depth int) *flaw {
	if untyped && v.Type().Key().Kind() != reflect.String {
		return flawed("is a %v in an interface, and its keys would arrive as strings", v.Type())
	}
	for key, element := range v.Seq2() {
		if flaw := checkValue(key, false, depth+1); flaw != nil {
			return flawed("has a key that %s", flaw.problem)
		}
		if flaw := checkValue(element, untyped, depth+1); flaw != nil {
			return flaw.under("[%#v]", key)
		}
	}
	return nil
}

func checkStruct(v reflect.Value, depth int) *flaw {
	for _, f := range fieldsOf(v.Type()) {
		value, err := v.FieldByIndexErr(f.Index)
		// A zero field arrives as it is, even if it is left out.
		if err != nil || value.IsZero() {
			continue
		}
		if f.hidden != "" {
			return flawed("%s, so JSON would drop it (the tag `json:\"-\"` allows that)", f.hidden).under(".%s", f.Name)
		}
		if flaw := checkValue(value, false, depth+1); flaw != nil {
			return flaw.under(".%s", f.Name)
		}
	}
	return nil
}

// marshalerOf returns what encoding/json asks to write v, or nil.
func marshalerOf(v reflect.Value) any {
	if v.Kind() != reflect.Pointer && v.CanAddr() {
		v = v.Addr()
	}
	if v.CanInterface() && (is[json.Marshaler](v.Type()) || is[encoding.TextMarshaler](v.Type())) {
		return v.Interface()
	}
	return nil
}

// checkMarshaler trusts a type to write itself, unless it only inherits the method, as by embedding a time.Time.
func checkMarshaler(v reflect.Value, own any) *flaw {
	if text, ok := own.(encoding.TextMarshaler); ok && !is[json.Marshaler](reflect.TypeOf(own)) {
		// Encoding reports the error.
		written, _ := text.MarshalText()
		if flaw := checkText(string(written)); flaw != nil {
			return flaw
		}
	}
	if v.Kind() != reflect.Struct {
		return nil
	}
	for embedded, value := range v.Fields() {
		if !embedded.Anonymous || !writeAlike(own, marshalerOf(value)) {
			continue
		}
		for other, value := range v.Fields() {
			if other.Name != embedded.Name && other.IsExported() && other.Tag.Get("json") != "-" && !value.IsZero() {
				return flawed("would be dropped, since the embedded %s writes the whole struct", embedded.Name).under(".%s", other.Name)
			}
		}
	}
	return nil
}

func writeAlike(outer, inner any) bool {
	if inner == nil {
		return false
	}
	whole, _ := json.Marshal(outer)
	part, err := json.Marshal(inner)
	return err == nil && bytes.Equal(whole, part)
}
