package exactjson

import (
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// fitsFloat reports whether a float keeps every digit of the number.
func fitsFloat(number json.Number, bits int) bool {
	value, err := strconv.ParseFloat(string(number), bits)
	digits := significantDigits(string(number))
	keeps := func(precision int) bool {
		return significantDigits(strconv.FormatFloat(value, 'e', precision, bits)) == digits
	}
	// Some writers give the shortest form of a float, and others more digits of it.
	return err == nil && (keeps(-1) || keeps(len(digits)-1))
}

func significantDigits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}

// narrowed is the usual float64, unless that would round the number, or could pass for a neighbouring integer.
func narrowed(number json.Number) any {
	value, _ := number.Float64()
	if !fitsFloat(number, 64) || (math.Abs(value) >= 1<<53 && !strings.ContainsAny(string(number), ".eE")) {
		return number
	}
	return value
}

// narrowNumbers replaces each json.Number that decoding has put in an interface.
func narrowNumbers(v reflect.Value) {
	if !v.IsValid() || readsItself(v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Interface:
		if number, ok := v.Interface().(json.Number); ok {
			v.Set(reflect.ValueOf(narrowed(number)))
		} else {
			narrowNumbers(v.Elem())
		}
	case reflect.Pointer:
		narrowNumbers(v.Elem())
	case reflect.Slice, reflect.Array:
		for index := range v.Len() {
			narrowNumbers(v.Index(index))
		}
	case reflect.Map:
		for key, element := range v.Seq2() {
			copied := reflect.New(element.Type()).Elem()
			copied.Set(element)
			narrowNumbers(copied)
			v.SetMapIndex(key, copied)
		}
	case reflect.Struct:
		for _, f := range fieldsOf(v.Type()) {
			if value, err := v.FieldByIndexErr(f.Index); err == nil && f.hidden == "" {
				narrowNumbers(value)
			}
		}
	}
}
