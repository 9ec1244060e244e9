package exactjson

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
)

type (
	object = map[string]any
	base   struct{ ID int }
	other  struct{ ID int }
	order  struct {
		base
		Price float64 `json:"price,omitempty"`
		Note  *string `json:",omitempty"`
		Extra any     `json:",omitempty"`
		Cache int     `json:"-"`
		state int
	}
	clash struct {
		base
		other
	}
	stamped struct {
		time.Time
		ID int
	}
	label struct{ text string }
)

func (l label) MarshalText() ([]byte, error) { return []byte(l.text), nil }

func encodeError[T any](value T) error {
	_, err := Encode(value)
	return err
}

func decodeError[T any](text string) error {
	_, err := Decode[T](text)
	return err
}

func expectRefusals(t *testing.T, refusals map[string]error) {
	t.Helper()
	for want, err := range refusals {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func roundTrip[T any](t *testing.T, value T) {
	t.Helper()
	text, err := Encode(value)
	back, backErr := Decode[T](text)
	if err != nil || backErr != nil || !reflect.DeepEqual(value, back) {
		t.Errorf("%#v came back from %s as %#v (%v, %v)", value, text, back, err, backErr)
	}
}

func TestEncodeRefusesWhatWouldChange(t *testing.T) {
	loop := object{}
	loop["me"] = loop
	expectRefusals(t, map[string]error{
		"item[1].state is not exported":                encodeError([]order{{}, {state: 1}}),
		`item["cause"].s is not exported`:              encodeError(object{"cause": errors.New("x")}),
		"item.ID has the same key":                     encodeError(clash{other: other{1}}),
		"item.ID would be dropped":                     encodeError(stamped{time.Now(), 1}),
		"item.Note is not valid UTF-8":                 encodeError(order{Note: new("caf\xe9")}),
		"item[0] is not valid UTF-8":                   encodeError([]label{{"\xff"}}),
		"item has a key that is not valid UTF-8":       encodeError(object{"\xff": 1}),
		"item.Price is NaN":                            encodeError(order{Price: math.NaN()}),
		"item.Extra[0] is -Inf":                        encodeError(order{Extra: []any{math.Inf(-1)}}),
		"item.Extra is a func()":                       encodeError(order{Extra: func() {}}),
		"item.Extra is a map[int]bool in an interface": encodeError(order{Extra: map[int]bool{1: true}}),
		`item["raw"] is a []uint8 in an interface`:     encodeError(object{"raw": []byte{1}}),
		`item["n"].abs is not exported`:                encodeError(map[string]big.Int{"n": *big.NewInt(1)}),
		"contains itself":                              encodeError(loop),
	})
}

func TestDecodeRefusesWhatDoesNotFit(t *testing.T) {
	expectRefusals(t, map[string]error{
		"item.price is 1234567890123456789, which a float64": decodeError[order](`{"price": 1234567890123456789}`),
		"item[0] is 16777217, which a float32":               decodeError[[]float32](`[16777217]`),
		"item is 0.12345678901234567890123":                  decodeError[*float64](`0.12345678901234567890123`),
		"item is 1e-400":                                     decodeError[float64](`1e-400`),
		"cannot unmarshal number 1.5":                        decodeError[int](`1.5`),
		"cannot unmarshal number 300":                        decodeError[uint8](`300`),
		"item.ID is null":                                    decodeError[order](`{"ID": null}`),
		"item is null, which a exactjson.order":              decodeError[order](`null`),
		`item["at"] is null, which a time.Time`:              decodeError[map[string]time.Time](`{"at": null}`),
		"item.state has no exported field":                   decodeError[order](`{"state": 1}`),
		"item.user_id has no exported field":                 decodeError[struct{ UserID int }](`{"user_id": 1}`),
		`item has both "ID" and "id"`:                        decodeError[order](`{"ID": 1, "id": 2}`),
		"item has 3 elements":                                decodeError[[2]int](`[1, 2, 3]`),
		"item[1] has half of a surrogate pair":               decodeError[any](`["a", "\ud83d"]`),
		"item has a key that has half":                       decodeError[object](`{"\uDE00": 1}`),
		"item is not JSON":                                   decodeError[int](`1 2`),
	})
}

func TestAConsumerMayReadAPartOfAnItem(t *testing.T) {
	if got, err := Decode[struct{ ID int }](`{"id": 1, "added_later": 2}`); err != nil || got.ID != 1 {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestOrdinaryValuesArriveWhole(t *testing.T) {
	huge, _ := new(big.Int).SetString("123456789012345678901234567890", 10)
	roundTrip(t, order{base: base{math.MaxInt}, Price: 0.1, Note: new("<é😀\uFFFD \\ud800>"), Extra: object{"n": []any{1.5, nil}}})
	roundTrip(t, map[int][]byte{1: {0xff}, 2: nil})
	roundTrip(t, map[string]order{"a": {Extra: 2.0}})
	roundTrip(t, struct{ N big.Int }{*huge})
	roundTrip(t, struct {
		N int64 `json:",string"`
	}{math.MaxInt64})
	roundTrip(t, stamped{Time: time.Unix(1, 2).UTC()})
	roundTrip(t, json.RawMessage(`{"a":"\ud800","b":1e999}`))
	roundTrip(t, struct{}{})

	message := durationpb.New(time.Second)
	proto.Size(message)
	if err := errors.Join(encodeError(order{Cache: 1}), encodeError(message), decodeError[order](`{"id": 1, "Note": null}`),
		decodeError[float64](`0.10000000000000001`), decodeError[string](`"\ud83d\ude00\ufffd"`)); err != nil {
		t.Error(err)
	}
}

func TestEveryFloatFitsItsOwnType(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		roundTrip(t, math.Ldexp(random.NormFloat64(), random.IntN(2070)-1070))
		roundTrip(t, float32(math.Ldexp(random.NormFloat64(), random.IntN(260)-140)))
	}
}

func TestANumberInAnInterfaceStaysExact(t *testing.T) {
	got, err := Decode[any](`[1, 0.1, 1e30, 9007199254740991, -9007199254740993, 1234567890123456800, 0.12345678901234567890123, 1e999]`)
	want := []any{
		1.0, 0.1, 1e30, 9007199254740991.0, json.Number("-9007199254740993"), json.Number("1234567890123456800"),
		json.Number("0.12345678901234567890123"), json.Number("1e999"),
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}
